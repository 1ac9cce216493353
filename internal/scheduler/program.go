package scheduler

import (
	"context"
	"strings"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/calendar"
	"github.com/howdah-project/howdah/workflows/coord"
)

// program is a coordinator's definition, bound. It does not change.
type program struct {
	*app.Coordinator
	// series is the definition's, or for a backfill the same times from another start.
	series  calendar.Series
	cluster *actions.Cluster
}

func (s *Scheduler) open(input *app.ScheduleInput, record *store.Schedule) (*program, error) {
	cluster, err := s.engine.Cluster(input.Site)
	if err != nil {
		return nil, err
	}
	definition, err := app.OpenCoordinator(*input)
	if err != nil {
		return nil, err
	}
	return newProgram(definition, cluster, record)
}

func newProgram(definition *app.Coordinator, cluster *actions.Cluster, record *store.Schedule) (p *program, err error) {
	p = &program{definition, definition.Series, cluster}
	if record.Backfills == "" {
		return p, nil
	}
	if interval, ok := definition.Series.(calendar.Interval); ok {
		p.series = shifted{interval, interval.Ceiling(record.Start)}
	} else {
		p.series, err = calendar.ParseCron(definition.Frequency.Text, record.Start.In(definition.Input.Submission.Site.Zone()))
	}
	return p, err
}

// shifted is an interval's times from the one with the index first, which may be before its start.
type shifted struct {
	interval calendar.Interval
	first    int
}

func (s shifted) Tick(number int) (calendar.Tick, bool) {
	t := s.interval.At(s.first + number - 1).UTC()
	return calendar.Tick{Number: number, Time: t}, t.Year() <= calendar.MaxYear
}

func (s shifted) Next(after calendar.Tick) (calendar.Tick, bool) { return s.Tick(after.Number + 1) }

func (s shifted) Seek(t time.Time) (calendar.Tick, bool) {
	return s.Tick(max(s.interval.Ceiling(t)-s.first, 0) + 1)
}

func (p *program) hide(text string) string { return p.Input.Secrets.Hide(text) }

func (p *program) exists(ctx context.Context, uri string) (bool, error) {
	return p.Exists(ctx, p.cluster)(uri)
}

// qualify gives a path its file system, which for another coordinator may be another.
func (p *program) qualify(uri string) string {
	if strings.HasPrefix(uri, "/") {
		if located, err := p.Locate(p.cluster, uri); err == nil {
			return located.String()
		}
	}
	return uri
}

// protected returns what no run may delete, besides what its workflow protects.
func (p *program) protected() []actions.Protected {
	return []actions.Protected{
		{Path: p.Input.File.Dir(), What: "the coordinator's directory"}, {Path: p.Input.File, What: "the coordinator's definition"},
	}
}

func (p *program) inputs(r *store.Run, exists coord.Exists, now time.Time) (coord.Readiness, error) {
	run, err := p.Materialize(r.Nominal, r.Created)
	if err != nil {
		return coord.Readiness{}, err
	}
	return p.Check(run, exists, coord.CheckOptions{Now: now, All: true})
}

// submission returns the workflow of a run that is ready.
func (p *program) submission(id string, r *store.Run) (workflows.Submission, error) {
	run, err := p.Materialize(r.Nominal, r.Created)
	if err != nil {
		return workflows.Submission{}, err
	}
	submission, err := p.Workflow(run, r.Inputs, coord.Facts{ID: store.RunID(id, r.Number)})
	if err == nil { // A coordinator's configuration cannot choose whom its runs run as.
		submission.Properties.Set(workflows.UserProperty, p.Input.Site.User, "the coordinator's user")
	}
	return submission, err
}

func (p *program) outputs(r *store.Run) ([]coord.Event, error) {
	run, err := p.Materialize(r.Nominal, r.Created)
	if err != nil {
		return nil, err
	}
	return run.Outputs, nil
}

// outputURIs returns what an unfinished run is to write, as far as that can be told.
func (c *coordinator) outputURIs(number int) (uris []string) {
	if r := c.find(number); r != nil {
		outputs, _ := c.program.outputs(&r.Run) // The check of its inputs has reported any error.
		for _, output := range outputs {
			uris = append(uris, output.URIs...)
		}
	}
	return uris
}
