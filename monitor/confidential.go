package monitor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/dfs"
)

// Confidential finds a run that touches marked data, though its user is not allowed to.
type Confidential struct {
	Marks []Mark `mapstructure:"marks" json:"marks"`
	// Refuse stops Howdah's own blocks before their first change.
	Refuse bool `mapstructure:"refuse" json:"refuse"`
}

// Mark names confidential data: a path, with all below it, or a table.
type Mark struct {
	// Path is absolute, and holds on every file system. A segment "*" stands for any name.
	Path string `mapstructure:"path" json:"path,omitempty"`
	// Table is "db.table", or "db.*".
	Table string `mapstructure:"table" json:"table,omitempty"`
	// Allow lists the users who may touch it.
	Allow []string `mapstructure:"allow" json:"allow,omitempty"`
}

// Name implements [Rule].
func (Confidential) Name() string { return "confidential" }

// Check implements [Rule]. Each mark fires by itself.
func (c Confidential) Check(run *Run) []Finding {
	findings := refusals(c, run)
	for _, mark := range c.Marks {
		if slices.Contains(mark.Allow, run.User) {
			continue
		}
		if i := slices.IndexFunc(run.Touches, mark.touchedBy); i >= 0 {
			touch, marked := run.Touches[i], cmp.Or(mark.Path, mark.Table)
			touched := cmp.Or(touch.Path, touch.Table)
			findings = append(findings, Finding{
				Key: marked, Severity: Critical,
				Message:  fmt.Sprintf("%s (%s) touches %s, which is confidential and does not allow %s", touched, touch.How, marked, run.User),
				Evidence: Evidence{"marked": marked, "touched": touched, "how": touch.How},
			})
		}
	}
	return findings
}

func (m Mark) touchedBy(touch Touch) bool {
	if m.Table != "" {
		marked, table := strings.ToLower(m.Table), strings.ToLower(touch.Table)
		db, whole := strings.CutSuffix(marked, "*")
		return table == marked || whole && strings.HasPrefix(table, db)
	}
	p, err := dfs.ParsePath(touch.Path)
	if err != nil || !p.IsAbs() {
		return false
	}
	names := []string{p.Name}
	if strings.Contains(p.Name, "{") {
		if glob, err := dfs.ParseGlob(p.Name); err == nil {
			names = append(names, glob.Alternatives()...)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return overlaps(segments(m.Path), segments(name), touch.Shallow) })
}

func segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// overlaps reports whether touched can be the marked path, lie below it or, unless shallow, hold it.
func overlaps(marked, touched []string, shallow bool) bool {
	for i := range min(len(marked), len(touched)) {
		if marked[i] != "*" && marked[i] != touched[i] && !globMatches(touched[i], marked[i]) {
			return false
		}
	}
	return !shallow || len(touched) >= len(marked)
}

func globMatches(pattern, name string) bool {
	if !strings.ContainsAny(pattern, `*?[{\`) {
		return false
	}
	glob, err := dfs.ParseGlob("/" + pattern)
	return err == nil && glob.Match("/"+name)
}

// Shallow reports whether the operation of this name leaves alone what lies below its path.
func Shallow(operation string) bool { return operation == "mkdir" || operation == "touchz" }
