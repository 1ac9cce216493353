package monitor

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Builtin holds the settings of Howdah's own rules.
type Builtin struct {
	Confidential Confidential `mapstructure:"confidential"`
	MassDelete   MassDelete   `mapstructure:"mass-delete"`
	Slow         Slow         `mapstructure:"slow"`
	Skew         Skew         `mapstructure:"skew"`
	Stuck        Stuck        `mapstructure:"stuck"`
	// Off names the rules that are not applied.
	Off []string `mapstructure:"off"`
}

// Defaults refuse nothing.
func Defaults() Builtin {
	return Builtin{
		MassDelete: MassDelete{Files: 100_000, Bytes: 1 << 40, Ratio: 10, MinRuns: 5, MinFiles: 1000, MinBytes: 10 << 30},
		Slow:       Slow{MinRuns: 5, Ratio: 2, Excess: 5 * time.Minute, Spreads: 3},
		Skew:       Skew{MinTasks: 3, Ratio: 5, Excess: 5 * time.Minute, InputRatio: 2},
		Stuck:      Stuck{After: 30 * time.Minute},
	}
}

func (b Builtin) all() []Rule {
	return []Rule{b.Confidential, b.MassDelete, b.Slow, b.Skew, SlowNode{b.Skew}, b.Stuck}
}

// On reports whether a rule is applied.
func (b Builtin) On(rule Rule) bool { return !slices.Contains(b.Off, rule.Name()) }

// Rules returns those that are on.
func (b Builtin) Rules() []Rule {
	return slices.DeleteFunc(b.all(), func(rule Rule) bool { return !b.On(rule) })
}

// Validate returns the first mistake, by the name of its setting.
func (b Builtin) Validate() error {
	var names []string
	for _, rule := range b.all() {
		names = append(names, rule.Name())
	}
	for _, name := range b.Off {
		if !slices.Contains(names, name) {
			return fmt.Errorf("off names %q, which is no rule; the rules are %s", name, strings.Join(names, ", "))
		}
	}
	for i, mark := range b.Confidential.Marks {
		if err := mark.validate(); err != nil {
			return fmt.Errorf("mark %d of confidential.marks: %w", i+1, err)
		}
	}
	switch d := b.MassDelete; {
	case min(d.Files, d.MinFiles, int64(d.Bytes), int64(d.MinBytes)) < 0:
		return errors.New("mass-delete has a limit below 0; give 0 or more")
	case min(d.MinRuns, b.Slow.MinRuns) < 1 || max(d.MinRuns, b.Slow.MinRuns) > MaxSamples:
		return fmt.Errorf("a min-runs is out of range; give 1 to %d", MaxSamples)
	case !(min(d.Ratio, b.Slow.Ratio, b.Skew.Ratio, b.Skew.InputRatio) >= 1):
		return errors.New("a ratio is below 1; give 1 or more")
	case b.Slow.Spreads < 0 || b.Skew.MinTasks < 1:
		return errors.New("slow.spreads takes 0 or more, and skew.min-tasks 1 or more")
	case min(b.Slow.Excess, b.Skew.Excess, b.Stuck.After) < time.Millisecond:
		return errors.New("slow.excess, skew.excess and stuck.after each take a time with its unit, such as 5m")
	}
	return nil
}

var tableName = regexp.MustCompile(`^[^.*\s]+\.(\*|[^.*\s]+)$`)

func (m Mark) validate() error {
	wild := func(segment string) bool { return segment != "*" && strings.ContainsAny(segment, "*?[{") }
	switch {
	case (m.Path == "") == (m.Table == ""):
		return errors.New("give it either a path or a table")
	case m.Table != "" && !tableName.MatchString(m.Table):
		return fmt.Errorf("the table is %q; write db.table or db.*", m.Table)
	case m.Path != "" && (!path.IsAbs(m.Path) || !slices.Equal(segments(m.Path), segments(path.Clean(m.Path))) || slices.ContainsFunc(segments(m.Path), wild)):
		return fmt.Errorf("the path is %q; begin it with /, and use no scheme, no dots and no wildcard but * for a whole segment", m.Path)
	}
	return nil
}
