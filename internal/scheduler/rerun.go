package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/prepare"
)

func (o Order) cleansUp() bool { return !o.NoCleanUp && !o.FailedOnly }

// rerun sends a run that has ended back to wait for its inputs. Its workflow was last in the given run.
func (c *coordinator) rerun(r *run, order Order, workflowRun int) {
	c.Revived = true
	c.requeue(r)
	r.Reruns, r.Queued, r.Journal = r.Reruns+1, c.now, driver.Journal{}
	r.CleanUp, r.FailedOnly, r.WorkflowRun = order.cleansUp(), order.FailedOnly && r.Workflow != "", workflowRun+1
	if !r.FailedOnly {
		r.Workflow = ""
	}
	if order.Refresh {
		r.Created, r.Found, r.Inputs = c.now, nil, nil
	}
	c.emitFor(r, history.Event{Type: history.Rerun, Outcome: history.Outcome{By: order.By}})
}

// cleanUpOf returns the block that deletes a run's outputs, and the driver that keeps it off the protected paths.
func (s *Scheduler) cleanUpOf(p *program, r *store.Run, protected []actions.Protected) (prepare.Block, driver.Driver, error) {
	outputs, err := p.outputs(r)
	if err != nil {
		return nil, nil, err
	}
	root, err := p.Locate(p.cluster, "/")
	if err != nil {
		return nil, nil, err
	}
	work := &actions.Work{NameNode: root, Policy: s.engine.Loader.Policy}
	work.Policy.Protected = slices.Concat(work.Policy.Protected, p.protected(), protected)
	for _, output := range outputs {
		if output.NoCleanup {
			continue
		}
		for _, uri := range output.Paths() {
			folder := strings.TrimSuffix(uri.Value, "/") + "/"
			if i := slices.IndexFunc(r.Found, func(input string) bool { return strings.HasPrefix(input+"/", folder) }); i >= 0 {
				return nil, nil, fmt.Errorf("the output %s holds the run's own input %s; rerun with no clean-up", uri.Value, r.Found[i])
			}
			work.Block = append(work.Block, prepare.Delete{Path: literal(uri)})
		}
	}
	return work.Block, s.engine.Loader.Catalog.Driver(p.cluster, work), nil
}

// literal keeps a delete from taking an output's name for a glob.
func literal(uri prepare.Text) prepare.Text {
	if hcat.HasScheme(uri.Value) {
		return uri
	}
	quoted := prepare.Text{Value: dfs.QuoteGlob(uri.Value)}
	for _, hole := range uri.Holes {
		hole.Offset = len(dfs.QuoteGlob(uri.Value[:hole.Offset]))
		quoted.Holes = append(quoted.Holes, hole)
	}
	return quoted
}

// foresee is the dry run of a clean-up.
func (s *Scheduler) foresee(ctx context.Context, p *program, r *store.Run) (deletes []history.Change, _ error) {
	block, groups, err := s.cleanUpOf(p, r, nil)
	if err != nil {
		return nil, &engine.Refusal{Err: err}
	}
	for _, forecast := range groups.Preview(ctx, block, driver.Journal{}) {
		if forecast.Err != nil {
			return nil, &engine.Refusal{Err: fmt.Errorf("the clean-up of run %d: %w", r.Number, forecast.Err)}
		}
		for _, effect := range forecast.Effects {
			deletes = append(deletes, launcher.EventOf(effect).Masked(p.hide))
		}
	}
	return deletes, nil
}

// cleanUp deletes the run's outputs, if its inputs are still there: it may have waited long for its turn.
func (v *visit) cleanUp(ctx context.Context, workflow *app.App) error {
	for _, input := range v.Found {
		if ok, err := v.program.exists(ctx, input); err != nil {
			return err
		} else if !ok {
			return errInputGone
		}
	}
	s := v.coordinator.scheduler
	block, groups, err := s.cleanUpOf(v.program, &v.Run, workflow.Protected)
	if err == nil {
		_, err = groups.Run(s.ctx, block, v.Journal, v)
	}
	if err != nil {
		return &engine.Refusal{Err: fmt.Errorf("clean up the outputs: %w", err)}
	}
	return nil
}

// Done implements [driver.Recorder].
func (v *visit) Done(effect driver.Effect) {
	c, event := v.coordinator, launcher.EventOf(effect)
	event.Change = event.Masked(v.program.hide)
	c.tell(func() { c.emitFor(&run{Run: v.Run}, event) })
}

// Progress implements [driver.Recorder].
func (v *visit) Progress(string) {}

// Save implements [driver.Recorder].
func (v *visit) Save(_ context.Context, journal driver.Journal) error {
	c := v.coordinator
	return c.do(func() error {
		if r := c.find(v.Number); r != nil {
			r.Journal = journal
			c.touch(r)
		}
		return nil
	})
}
