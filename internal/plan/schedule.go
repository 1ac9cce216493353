package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/calendar"
	"github.com/howdah-project/howdah/workflows/coord"
)

// MaxRuns bounds the runs that a plan lists for one coordinator.
const MaxRuns = 10_000

// Schedule is the dry run of a coordinator. It holds no secret.
type Schedule struct {
	AppName   string `json:"appName"`
	AppPath   string `json:"appPath"`
	User      string `json:"user"`
	Workflow  string `json:"workflow"`
	Frequency string `json:"frequency"`
	TimeUnit  string `json:"timeUnit"`
	TimeZone  string `json:"timeZone"`
	// Start and End are in UTC.
	Start      string     `json:"start"`
	End        string     `json:"end"`
	Properties []Property `json:"properties,omitempty"`
	Runs       []Run      `json:"runs"`
	// More says that other runs follow those that are listed.
	More bool `json:"more"`
	// Notes point out where an oddity kept from Oozie changes a result.
	Notes []string `json:"notes,omitempty"`
}

// Run is what a coordinator would do at one nominal time.
type Run struct {
	Number int `json:"number"`
	// NominalTime is in UTC, and LocalTime is the same time in the job's zone.
	NominalTime string `json:"nominalTime"`
	LocalTime   string `json:"localTime"`
	// Inputs and Outputs have the URIs of each event.
	Inputs        map[string][]string `json:"inputs"`
	Outputs       map[string][]string `json:"outputs"`
	Configuration map[string]string   `json:"configuration"`
	Ready         bool                `json:"ready"`
	// Present says for each URI of an input that was looked up whether it is there, done flag included.
	Present map[string]bool `json:"present,omitempty"`
	// Waiting says what else the run would wait for.
	Waiting []string `json:"waiting,omitempty"`
	// Unchecked says why the inputs could not be looked up.
	Unchecked string `json:"unchecked,omitempty"`
	// Error says why the run would fail.
	Error string `json:"error,omitempty"`
}

// Bundle is the dry run of a bundle. It holds no secret.
type Bundle struct {
	AppName string `json:"appName"`
	AppPath string `json:"appPath"`
	User    string `json:"user"`
	// KickOff is in UTC.
	KickOff      string      `json:"kickOff,omitempty"`
	Coordinators []*Schedule `json:"coordinators"`
	Notes        []string    `json:"notes,omitempty"`
}

// Planner makes the plans of coordinators and bundles.
type Planner struct {
	Loader  *app.Loader
	Cluster *actions.Cluster
	Options
	// Runs is how many to list for each coordinator, from the first at or after From.
	Runs      int
	From, Now time.Time
}

func utc(t time.Time) string { return calendar.FormatTime(t, time.UTC) }

// Bundle reads a bundle and plans each of its coordinators. With it come warnings.
func (p Planner) Bundle(ctx context.Context, submission workflows.Submission) (*Bundle, workflows.Problems, error) {
	b, warnings, err := p.Loader.LoadBundle(ctx, p.Cluster, submission)
	if err != nil {
		return nil, nil, err
	}
	hide := b.Input.Secrets.Hide
	planned := &Bundle{AppName: hide(b.Name), AppPath: hide(b.Properties.Get(workflows.BundlePathProperty)), User: b.User}
	if !b.KickOff.IsZero() {
		planned.KickOff = utc(b.KickOff)
	}
	for _, member := range b.Coordinators {
		s, more, err := p.Coordinator(ctx, member.Submission)
		if err != nil {
			return nil, nil, fmt.Errorf("the coordinator %s: %w", hide(member.Name), err)
		}
		if s.AppName = hide(member.Name); member.Critical {
			planned.Notes = append(planned.Notes, s.AppName+" is critical, which as in Oozie does nothing")
		}
		planned.Coordinators, warnings = append(planned.Coordinators, s), append(warnings, more...)
	}
	return planned, warnings, nil
}

// Coordinator reads a coordinator and plans its runs. With it come warnings.
func (p Planner) Coordinator(ctx context.Context, submission workflows.Submission) (*Schedule, workflows.Problems, error) {
	c, warnings, err := p.Loader.LoadCoordinator(ctx, p.Cluster, submission)
	if err != nil {
		return nil, nil, err
	}
	hide := c.Input.Secrets.Hide
	s := &Schedule{
		AppName: hide(c.Name), AppPath: hide(c.Properties.Get(workflows.CoordinatorPathProperty)), User: c.User, Workflow: hide(c.AppPath),
		Frequency: c.Frequency.Text, TimeUnit: c.Frequency.Unit, TimeZone: c.ZoneID, Start: utc(c.Start), End: utc(c.End), Runs: []Run{},
	}
	if p.Origins {
		s.Properties = propertiesOf(c.Properties, c.Input.Secrets)
	}
	w := &walk{c: c, now: p.Now, lookup: c.Exists(ctx, p.Cluster), seen: map[string]bool{}}
	for tick, ok := c.Seek(p.From); ok && tick.Time.Before(c.End) && ctx.Err() == nil; tick, ok = c.Next(tick) {
		if s.More = len(s.Runs) == p.Runs; s.More {
			break
		}
		s.Runs = append(s.Runs, w.run(tick))
	}
	s.Notes = w.notes
	return s, warnings, ctx.Err()
}

// Failures counts the runs that would fail before their workflow starts.
func (s *Schedule) Failures() (count int) {
	for _, run := range s.Runs {
		if run.Error != "" {
			count++
		}
	}
	return count
}

// walk goes through the runs of one coordinator, which share their look-ups.
type walk struct {
	c      *app.Coordinator
	now    time.Time
	lookup coord.Exists
	seen   map[string]bool
	// broken ends the look-ups, since each might take as long to fail.
	broken error
	notes  []string
}

func (w *walk) exists(marker string) (bool, error) {
	there, asked := w.seen[marker]
	if asked {
		return there, nil
	}
	if w.broken == nil {
		if there, w.broken = w.lookup(marker); w.broken == nil {
			w.seen[marker] = there
		}
	}
	return there, w.broken
}

func (w *walk) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

func (w *walk) run(tick coord.Tick) Run {
	c, secrets := w.c, w.c.Input.Secrets
	r := Run{Number: tick.Number, NominalTime: utc(tick.Time), LocalTime: tick.Time.In(c.Zone).Format("Mon 2006-01-02 15:04 MST")}
	run, err := c.Materialize(tick.Time, slices.MaxFunc([]time.Time{tick.Time, w.now}, time.Time.Compare))
	if err != nil {
		r.Error = secrets.Hide(err.Error())
		return r
	}
	w.remark(run)
	inputs := run.Inputs
	readiness, err := c.Check(run, w.exists, coord.CheckOptions{Now: w.now, All: true})
	if r.Ready = readiness.Ready; r.Ready {
		inputs = readiness.Inputs
	} else if err != nil {
		r.Unchecked = secrets.Hide(err.Error())
	}
	own, err := c.Configuration(run, inputs, coord.Facts{})
	if err != nil {
		r.Error = secrets.Hide(err.Error())
	}
	secrets = secrets.With(own.All())
	r.Configuration, r.Waiting = secrets.HideAll(own.All()), hideEach(secrets, readiness.Waiting)
	r.Inputs, r.Outputs, r.Present = urisOf(inputs[:len(run.Inputs)], secrets), urisOf(run.Outputs, secrets), map[string]bool{}
	for _, e := range inputs[:len(run.Inputs)] {
		for _, uri := range e.URIs {
			if there, err := w.exists(e.Marker(uri)); err == nil {
				r.Present[secrets.Hide(uri)] = there
			}
		}
	}
	return r
}

// remark notes the oddities that a run meets.
func (w *walk) remark(run *coord.Run) {
	processing := w.c.Input.Submission.Site.Zone()
	const clock = "15:04"
	if w.c.Frequency.Unit == coord.UnitCron && run.Nominal.In(w.c.Zone).Format(clock) != run.Nominal.In(processing).Format(clock) {
		w.note("as in Oozie, the cron fields are read in UTC%s and not in %s", strings.TrimSuffix(run.Nominal.In(processing).Format("Z07:00"), "Z"), w.c.ZoneID)
	}
	for _, e := range slices.Concat(run.Inputs, run.Outputs) {
		if e.Early {
			w.note("as in Oozie, %s goes without the instances before its dataset's initial-instance", e.Name)
		}
		if slices.ContainsFunc(e.Unresolved, func(call string) bool { return strings.HasPrefix(call, "coord:latest") }) {
			w.note("as in Oozie, latest in %s counts back from when a run is created, not from its nominal time", e.Name)
		}
	}
}

func urisOf(events []coord.Event, secrets secret.Set) map[string][]string {
	uris := make(map[string][]string, len(events))
	for _, e := range events {
		uris[e.Name] = append([]string{}, hideEach(secrets, e.URIs)...)
	}
	return uris
}
