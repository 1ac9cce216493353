package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

// Schedule is what a coordinator and a bundle share. In a list it has no Conf.
type Schedule struct {
	Conf        Text            `json:"conf"`
	Status      store.JobStatus `json:"status"`
	TimeUnit    string          `json:"timeUnit"`
	TimeOut     int             `json:"timeOut"`
	CreatedTime Time            `json:"createdTime"`
	StartTime   Time            `json:"startTime"`
	EndTime     Time            `json:"endTime"`
	PauseTime   Time            `json:"pauseTime"`
	KickoffTime Time            `json:"kickoffTime"`
	User        string          `json:"user"`
	Group       Text            `json:"group"`
	ACL         Text            `json:"acl"`
	ConsoleURL  Text            `json:"consoleUrl"`
	ToString    string          `json:"toString"`

	// The rest is Howdah's own.

	// Done says that nothing more is to happen.
	Done   bool          `json:"done"`
	Ending *store.Ending `json:"ending,omitempty"`
}

// Coordinator is a coordinator job. Actions is a page of its runs, of which Total match.
type Coordinator struct {
	ID         string `json:"coordJobId"`
	Name       string `json:"coordJobName"`
	Path       string `json:"coordJobPath"`
	ExternalID Text   `json:"coordExternalId"`
	BundleID   Text   `json:"bundleId"`
	Schedule
	Execution   string `json:"executionPolicy"`
	Frequency   string `json:"frequency"`
	TimeZone    string `json:"timeZone"`
	Concurrency int    `json:"concurrency"`
	Throttle    int    `json:"mat_throttling"`
	LastAction  Time   `json:"lastAction"`
	Next        Time   `json:"nextMaterializedTime"`
	Total       int    `json:"total"`
	Actions     []Run  `json:"actions"`

	// The rest is Howdah's own.

	Runs      map[store.RunStatus]int `json:"runCounts,omitempty"`
	Backfills string                  `json:"backfills,omitempty"`
	// Waiting says what keeps the next run from being made.
	Waiting string `json:"waiting,omitempty"`
}

// Run is one nominal time of a coordinator, which Oozie calls an action.
type Run struct {
	ID               string          `json:"id"`
	Coordinator      string          `json:"coordJobId"`
	Type             Text            `json:"type"`
	Number           int             `json:"actionNumber"`
	CreatedConf      Text            `json:"createdConf"`
	RunConf          Text            `json:"runConf"`
	CreatedTime      Time            `json:"createdTime"`
	NominalTime      Time            `json:"nominalTime"`
	LastModifiedTime Time            `json:"lastModifiedTime"`
	Status           store.RunStatus `json:"status"`
	ExternalID       Text            `json:"externalId"`
	ExternalStatus   Text            `json:"externalStatus"`
	TrackerURI       Text            `json:"trackerUri"`
	ConsoleURL       Text            `json:"consoleUrl"`
	ErrorCode        Text            `json:"errorCode"`
	ErrorMessage     Text            `json:"errorMessage"`
	// These two join what is missing with #: files, and partitions.
	MissingFiles      string `json:"missingDependencies"`
	MissingPartitions string `json:"pushMissingDependencies"`
	ToString          string `json:"toString"`

	// The rest is Howdah's own.

	// Waiting says what holds the run up, and Missing lists the inputs among that.
	Waiting string   `json:"waiting,omitempty"`
	Missing []string `json:"missing,omitempty"`
	Reruns  int      `json:"reruns,omitempty"`
}

// Bundle is a bundle job. In a list it has no Coordinators.
type Bundle struct {
	ID         string `json:"bundleJobId"`
	Name       string `json:"bundleJobName"`
	Path       string `json:"bundleJobPath"`
	ExternalID Text   `json:"bundleExternalId"`
	Schedule
	Coordinators []Coordinator `json:"bundleCoordJobs"`
}

// Schedules is a page of a list of coordinators, or of bundles. Offset counts from 1.
type Schedules struct {
	Total        int           `json:"total"`
	Offset       int           `json:"offset"`
	Len          int           `json:"len"`
	Coordinators []Coordinator `json:"coordinatorjobs,omitzero"`
	Bundles      []Bundle      `json:"bundlejobs,omitzero"`
}

// Steered is what an order to a coordinator or a bundle has done, or in a dry run would do.
type Steered struct {
	// ID is the job's, or that of the coordinator which a backfill has made.
	ID       string             `json:"id"`
	Runs     []Run              `json:"actions"`
	Deletes  []history.Change   `json:"deletes,omitempty"`
	Diff     string             `json:"diff,omitempty"`
	Warnings workflows.Problems `json:"warnings,omitempty"`
}

func scheduleOf(kind string, s *store.Schedule) Schedule {
	timeout := int(s.Timeout / time.Minute)
	if s.Timeout < 0 {
		timeout = -1
	}
	return Schedule{
		Status: s.Status, TimeUnit: cmp.Or(s.TimeUnit, "NONE"), TimeOut: timeout, CreatedTime: Time{Time: s.Created},
		StartTime: Time{Time: s.Start}, EndTime: Time{Time: s.End}, PauseTime: Time{Time: s.Pause}, KickoffTime: Time{Time: s.Kickoff},
		User: s.User, Group: Text(s.Group), ACL: Text(s.Group), ToString: fmt.Sprintf("%s id[%s] status[%s]", kind, s.ID, s.Status),
		Done: !s.Ended.IsZero(), Ending: s.Ending,
	}
}

// CoordinatorOf returns a coordinator with the given runs.
func CoordinatorOf(s *store.Schedule, runs ...*store.Run) Coordinator {
	c := Coordinator{
		ID: s.ID, Name: s.Name, Path: s.App, BundleID: Text(s.Bundle), Schedule: scheduleOf("Coordinator application", s),
		Execution: string(s.Execution), Frequency: s.Frequency, TimeZone: s.Zone, Concurrency: s.Concurrency, Throttle: s.Throttle,
		LastAction: Time{Time: s.LastTime}, Next: Time{Time: s.Next}, Actions: make([]Run, len(runs)),
		Runs: s.Runs, Backfills: s.Backfills, Waiting: nextWaitsFor(s),
	}
	for i, run := range runs {
		c.Actions[i] = RunOf(s, run)
	}
	return c
}

// Stamp writes a time as a definition has it, in UTC.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04Z") }

func nextWaitsFor(s *store.Schedule) string {
	switch {
	case !s.HasMore():
		return ""
	case s.Suspended:
		return "a resume"
	case s.PausedAt(s.Next):
		return "the pause at " + Stamp(s.Pause) + " to be lifted"
	case s.Kickoff.After(time.Now()):
		return "its bundle's kick-off at " + Stamp(s.Kickoff)
	case s.Next.Before(time.Now()) && s.Throttled():
		return fmt.Sprintf("room: %d runs are WAITING, of a throttle of %d, and %d are READY or SUBMITTED",
			s.Runs[store.RunWaiting], s.Throttle, s.Runs[store.RunReady]+s.Runs[store.RunSubmitted])
	}
	return "its time, " + Stamp(s.Next)
}

// RunOf returns a run of the given coordinator.
func RunOf(s *store.Schedule, r *store.Run) Run {
	var files, partitions []string
	for _, uri := range r.Missing {
		if strings.HasPrefix(uri, "hcat:") {
			partitions = append(partitions, uri)
		} else {
			files = append(files, uri)
		}
	}
	id := store.RunID(s.ID, r.Number)
	return Run{
		ID: id, Coordinator: s.ID, Number: r.Number, Status: r.Status, ExternalID: Text(r.Workflow),
		CreatedTime: Time{Time: r.Created}, NominalTime: Time{Time: r.Nominal}, LastModifiedTime: Time{Time: r.Modified},
		ErrorCode: Text(r.Code), ErrorMessage: Text(r.Message), MissingFiles: strings.Join(files, "#"), MissingPartitions: strings.Join(partitions, "#"),
		ToString: fmt.Sprintf("CoordinatorAction name[%s] status[%s]", id, r.Status), Waiting: runWaitsFor(s, r), Missing: r.Missing, Reruns: r.Reruns,
	}
}

func runWaitsFor(s *store.Schedule, r *store.Run) string {
	switch {
	case r.Status.Ended() || r.Status == store.RunRunning:
		return ""
	case s.Suspended || r.Status == store.RunSuspended:
		return "a resume"
	case r.Message != "":
		return "the end of a fault: " + r.Message
	case r.Status == store.RunSubmitted:
		return "its workflow to start"
	case r.Status == store.RunReady:
		return fmt.Sprintf("its turn, under a concurrency of %d", s.Concurrency)
	}
	limit := "with no timeout"
	if s.Timeout >= 0 {
		limit = "until " + Stamp(s.Deadline(r))
	}
	return strings.Join(append([]string{"its inputs, " + limit}, r.Notes...), "; ")
}

// BundleOf returns a bundle with the given coordinators.
func BundleOf(s *store.Schedule, members ...*store.Schedule) Bundle {
	b := Bundle{ID: s.ID, Name: s.Name, Path: s.App, Schedule: scheduleOf("Bundle", s), Coordinators: make([]Coordinator, len(members))}
	for i, member := range members {
		b.Coordinators[i] = CoordinatorOf(member)
	}
	return b
}

func (s *Schedule) showIn(zone *time.Location) {
	s.CreatedTime.zone, s.StartTime.zone, s.EndTime.zone, s.PauseTime.zone, s.KickoffTime.zone = zone, zone, zone, zone, zone
}

// ShowIn is [Job.ShowIn].
func (c *Coordinator) ShowIn(zone *time.Location) {
	c.showIn(zone)
	c.LastAction.zone, c.Next.zone = zone, zone
	for i := range c.Actions {
		r := &c.Actions[i]
		r.CreatedTime.zone, r.NominalTime.zone, r.LastModifiedTime.zone = zone, zone, zone
	}
}

// ShowIn is [Job.ShowIn].
func (b *Bundle) ShowIn(zone *time.Location) {
	b.showIn(zone)
	for i := range b.Coordinators {
		b.Coordinators[i].ShowIn(zone)
	}
}
