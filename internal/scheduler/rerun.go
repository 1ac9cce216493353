package scheduler

import (
	"context"
	"fmt"
	"path"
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
	r.Reruns, r.Queued, r.Journal, r.Shared, r.Spared = r.Reruns+1, c.now, driver.Journal{}, nil, nil
	r.CleanUp, r.FailedOnly, r.WorkflowRun = order.cleansUp(), order.FailedOnly && r.Workflow != "", workflowRun+1
	if !r.FailedOnly {
		r.Workflow = ""
	}
	if order.Refresh {
		r.Created, r.Found, r.Inputs = c.now, nil, nil
	}
	c.emitFor(r, history.Event{Type: history.Rerun, Outcome: history.Outcome{By: order.By}})
}

// cleaned lists the outputs that a run's clean-up deletes.
func (p *program) cleaned(r *store.Run) (uris []string) {
	outputs, _ := p.outputs(r) // The check of its inputs reports any error.
	for _, output := range outputs {
		if !output.NoCleanup {
			uris = append(uris, output.URIs...)
		}
	}
	return uris
}

// share notes the outputs that several runs of one rerun have, as hourly runs may have a daily folder.
// Oozie deletes every output before any run starts. Here just the first run to start deletes such a one.
func (c *coordinator) share(chosen []*store.Run) {
	writers := map[string][]*run{}
	for _, record := range chosen {
		r := c.find(record.Number)
		for _, uri := range c.program.cleaned(&r.Run) {
			if known := writers[uri]; len(known) == 0 || known[len(known)-1] != r {
				writers[uri] = append(known, r)
			}
		}
	}
	for uri, runs := range writers {
		if len(runs) > 1 {
			for _, r := range runs {
				r.Shared = append(r.Shared, uri)
			}
		}
	}
}

// unnested refuses a rerun in which one run's clean-up could delete what another has just written.
func (c *coordinator) unnested(chosen []*store.Run) error {
	folders := make([][]string, len(chosen))
	for i, r := range chosen {
		for _, uri := range c.program.cleaned(r) {
			folders[i] = append(folders[i], c.program.folder(uri))
		}
	}
	if inner, outer := nested(folders); inner != "" {
		return refuse(c.id, codeRerun, "one run's output %s lies in another's, %s; rerun the outer one first and by itself, or with no clean-up",
			c.program.hide(inner), c.program.hide(outer))
	}
	return nil
}

// nested finds a folder of one run that lies within a folder that only other runs have.
func nested(runs [][]string) (inner, outer string) {
	all := map[string]bool{}
	for _, folder := range slices.Concat(runs...) {
		all[folder] = true
	}
	for _, own := range runs {
		for _, folder := range own {
			for i := range len(folder) - 1 {
				if above := folder[:i+1]; folder[i] == '/' && all[above] && !slices.Contains(own, above) {
					return folder, above
				}
			}
		}
	}
	return "", ""
}

// spare keeps the rest of a rerun off the outputs of a run that has been cleaned up and started.
func (c *coordinator) spare(started *run) {
	for _, uri := range started.Shared {
		for _, r := range c.runs {
			if r != started && r.Queued.Equal(started.Queued) && slices.Contains(r.Shared, uri) {
				r.Shared = slices.DeleteFunc(slices.Clone(r.Shared), func(shared string) bool { return shared == uri })
				r.Spared, r.Journal = append(r.Spared, uri), r.Journal.Rewound()
				c.touch(r)
			}
		}
	}
	started.Shared, started.Spared = nil, nil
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
	inputs := make([]string, len(r.Found))
	for i, input := range r.Found {
		inputs[i] = p.folder(input)
	}
	for _, output := range outputs {
		if output.NoCleanup {
			continue
		}
		for _, uri := range output.Paths() {
			if slices.Contains(r.Spared, uri.Value) {
				continue
			}
			folder := p.folder(uri.Value)
			if i := slices.IndexFunc(inputs, func(input string) bool { return strings.HasPrefix(input, folder) }); i >= 0 {
				return nil, nil, fmt.Errorf("the output %s holds the run's own input %s; rerun with no clean-up", uri.Value, r.Found[i])
			}
			work.Block = append(work.Block, prepare.Delete{Path: literal(uri)})
		}
	}
	return work.Block, s.engine.Loader.Catalog.Driver(p.cluster, work), nil
}

// folder spells a URI so that it is a prefix of those that it holds, however they were written.
// It leaves out the port, which one spelling may have and another not.
func (p *program) folder(uri string) string {
	if hcat.HasScheme(uri) {
		return strings.ReplaceAll(strings.TrimSuffix(uri, "/"), ";", "/") + "/"
	}
	located, _ := p.Locate(p.cluster, uri) // The delete reports a path that makes no sense.
	host, _, _ := strings.Cut(located.Authority, ":")
	return strings.ToLower(located.Scheme+"://"+host) + strings.TrimSuffix(path.Clean(located.Name), "/") + "/"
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
	if v.overruled() {
		return errHeld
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
