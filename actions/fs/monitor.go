package fs

import (
	"context"

	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/monitor"
	"github.com/howdah-project/howdah/prepare"
)

// Screen holds those of the monitor's rules that refuse a block before its first change.
type Screen struct {
	Confidential *monitor.Confidential `json:"confidential,omitempty"`
	MassDelete   *monitor.MassDelete   `json:"massDelete,omitempty"`
	// Earlier is the action's history, for MassDelete.
	Earlier []monitor.Sample `json:"earlier,omitempty"`
}

// ScreenOf returns nil if no rule is set to refuse.
func ScreenOf(rules monitor.Builtin) *Screen {
	var screen Screen
	if rules.Confidential.Refuse && rules.On(rules.Confidential) {
		screen.Confidential = &rules.Confidential
	}
	if rules.MassDelete.Refuse && rules.On(rules.MassDelete) {
		screen.MassDelete = &rules.MassDelete
	}
	if screen.Confidential == nil && screen.MassDelete == nil {
		return nil
	}
	return &screen
}

// Screener is a [driver.Reviewer] that applies a Screen to the
// operations of every group. It claims none, and goes last in a driver.
type Screener struct {
	*Screen
	// Files finds the paths.
	Files *Group
	// Table returns the table that a URI names, as "db.table", or "" if it is a file's.
	Table func(uri string) string
}

// Claims implements [driver.Group].
func (Screener) Claims(prepare.Op) bool { return false }

// Check implements [driver.Group].
func (Screener) Check(context.Context, prepare.Op) (driver.Step, error) {
	return nil, driver.ErrUnclaimed
}

// Review implements [driver.Reviewer]. It counts deletes as things stand before the block.
func (s Screener) Review(ctx context.Context, steps []driver.Checked) (int, error) {
	run := &monitor.Run{Subject: monitor.Subject{User: s.Files.User}, Earlier: s.Earlier}
	for i, step := range steps {
		effects, err := s.foresee(ctx, step)
		if err != nil {
			return i, err
		}
		run.Touches = s.touches(step.Op)
		for _, effect := range effects {
			run.Deleted.Add(effect.Path, effect.Files, effect.Bytes)
			if effect.Target != "" { // The folder of a table or a partition.
				run.Touches = append(run.Touches, monitor.Touch{How: string(effect.Op), Path: effect.Target})
			}
		}
		if err := s.judge(run); err != nil {
			return i, err
		}
	}
	return 0, nil
}

// foresee returns what a delete would remove. It spares the calls where no rule needs that.
func (s Screener) foresee(ctx context.Context, step driver.Checked) (changes []driver.Effect, err error) {
	_, isFile := step.Step.(deleteStep)
	if step.Op.Kind() != prepare.KindDelete || isFile && s.MassDelete == nil {
		return nil, nil
	}
	effects, err := step.Step.Preview(ctx)
	for _, effect := range effects {
		if !effect.Unchanged {
			changes = append(changes, effect)
		}
	}
	return changes, err
}

func (s Screener) touches(op prepare.Op) (touches []monitor.Touch) {
	how := string(op.Kind())
	if table := s.Table(op.Subject().Value); table != "" {
		return []monitor.Touch{{How: how, Table: table}}
	}
	add := func(text prepare.Text, shallow bool) {
		touch := monitor.Touch{How: how, Path: text.Value, Shallow: shallow}
		// Another group's path is judged as written, and one behind a mount table under both its names.
		if at, err := s.Files.locate(text); err == nil {
			if touch.Path = at.String(); at.name != at.uri.Name {
				touches = append(touches, monitor.Touch{How: how, Path: at.name, Shallow: shallow})
			}
		}
		touches = append(touches, touch)
	}
	add(op.Subject(), monitor.Shallow(how))
	if target, ok := prepare.Destination(op); ok {
		add(target, false)
	}
	return touches
}

func (s *Screen) judge(run *monitor.Run) error {
	var err error
	if s.Confidential != nil {
		err = refuse(s.Confidential, run, "name other data, or ask the operator to allow the user")
	}
	if err == nil && s.MassDelete != nil {
		err = refuse(s.MassDelete, run, "check the path; if it is right, delete it yourself or ask the operator to raise the limit")
	}
	return err
}

func refuse(rule monitor.Rule, run *monitor.Run, advice string) error {
	if findings := rule.Check(run); len(findings) > 0 {
		return prepare.Refuse(prepare.Rule(rule.Name()), "%s; %s", findings[0].Message, advice)
	}
	return nil
}
