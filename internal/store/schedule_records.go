package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/coord"
)

// KindOf tells a job's kind from its id, as Oozie's clients do. A run's id gives its coordinator's.
func KindOf(id string) workflows.Kind {
	switch id, _, _ = strings.Cut(id, "@"); {
	case strings.HasSuffix(id, "-C"):
		return workflows.KindCoordinator
	case strings.HasSuffix(id, "-B"):
		return workflows.KindBundle
	}
	return workflows.KindWorkflow
}

// The states that a coordinator or a bundle has besides those of a workflow:
//
//	PREP ─▶ RUNNING ─▶ SUCCEEDED │ KILLED │ FAILED │ DONEWITHERROR ─ rerun, later end ─▶ RUNNING
//	          ▲ ▼                       ▼
//	   SUSPENDED │ PAUSED            IGNORED
const (
	JobPaused        JobStatus = "PAUSED"
	JobDoneWithError JobStatus = "DONEWITHERROR"
	JobIgnored       JobStatus = "IGNORED"
)

// ScheduleStatuses lists all the states of a coordinator or a bundle.
var ScheduleStatuses = slices.Concat(JobStatuses, []JobStatus{JobPaused, JobDoneWithError, JobIgnored})

// Schedule is the record of a coordinator or a bundle.
type Schedule struct {
	// Serial, Version and Events are as a [Job]'s.
	Serial  int64 `json:"-"`
	Version int64 `json:"-"`
	Events  int64 `json:"events"`

	ID     string    `json:"id"`
	Name   string    `json:"name"`
	App    string    `json:"app"`
	User   string    `json:"user"`
	Group  string    `json:"group,omitempty"`
	Status JobStatus `json:"status"`

	Created  time.Time `json:"created"`
	Modified time.Time `json:"modified"`
	// Ended is set exactly while nothing more is to happen.
	Ended time.Time `json:"ended,omitzero"`
	// Kickoff is a bundle's, before which its coordinators make no run.
	Kickoff time.Time `json:"kickoff,omitzero"`
	// No run is made for a nominal time before Start, or at or after End or Pause.
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	Pause time.Time `json:"pause,omitzero"`

	// The rest is a coordinator's.

	Bundle string `json:"bundle,omitempty"`
	// Backfills names the coordinator whose past this one runs.
	Backfills string      `json:"backfills,omitempty"`
	Frequency string      `json:"frequency,omitempty"`
	TimeUnit  string      `json:"timeUnit,omitempty"`
	Zone      string      `json:"zone,omitempty"`
	Execution coord.Order `json:"execution,omitempty"`
	// A Concurrency or a Timeout that is negative sets no limit.
	Concurrency int           `json:"concurrency,omitempty"`
	Throttle    int           `json:"throttle,omitempty"`
	Timeout     time.Duration `json:"timeout,omitempty"`
	// Revision counts the updates of the definition.
	Revision int `json:"revision,omitempty"`

	// Last is the number of the last run that was made, and LastTime its nominal time. They
	// change in the transaction that stores that run, so no nominal time is passed twice or never.
	Last     int       `json:"last,omitempty"`
	LastTime time.Time `json:"lastTime,omitzero"`
	// Next is the nominal time after that, even if it is past End. It is zero if there is none.
	Next time.Time `json:"next,omitzero"`
	// Runs counts the runs by status, those that are no longer stored included.
	Runs map[RunStatus]int `json:"runs,omitempty"`

	Suspended bool `json:"suspended,omitempty"`
	// Ending is set by an operator. No more runs are made.
	Ending *Ending `json:"ending,omitempty"`
	// Revived says that a run has been rerun since the last kill.
	Revived bool `json:"revived,omitempty"`
}

// OpenTo is [Job.OpenTo].
func (s *Schedule) OpenTo(user string) bool { return (&Job{User: s.User, Group: s.Group}).OpenTo(user) }

// HasMore reports whether the coordinator has runs left to make.
func (s *Schedule) HasMore() bool { return s.Ending == nil && !s.Next.IsZero() && s.Next.Before(s.End) }

// PausedAt reports whether the pause has begun at t.
func (s *Schedule) PausedAt(t time.Time) bool { return !s.Pause.IsZero() && !t.Before(s.Pause) }

// maxReady bounds the runs that have their inputs and no workflow, which Oozie lets pile up without limit.
const maxReady = 1000

// Throttled reports whether the coordinator has as many runs pending as it may.
func (s *Schedule) Throttled() bool {
	return s.Runs[RunWaiting] >= s.Throttle || s.Runs[RunReady]+s.Runs[RunSubmitted] >= maxReady
}

// Deadline is when a run stops waiting for its inputs, if there is a timeout. As in Oozie,
// the whole minutes that it has waited must exceed that.
func (s *Schedule) Deadline(r *Run) time.Time { return r.Queued.Add(s.Timeout + time.Minute) }

// RunStatus is the state of a coordinator's run, by Oozie's names:
//
//	WAITING ─▶ READY ─▶ SUBMITTED ─▶ RUNNING ─▶ SUCCEEDED │ KILLED │ FAILED
//	   ▼         ▼                     ▲ ▼
//	TIMEDOUT │ SKIPPED              SUSPENDED
//
// A rerun takes any end back to WAITING. An operator can mark a bad end IGNORED.
type RunStatus string

// The states of a run.
const (
	RunWaiting   RunStatus = "WAITING"
	RunReady     RunStatus = "READY"
	RunSubmitted RunStatus = "SUBMITTED"
	RunRunning   RunStatus = "RUNNING"
	RunSuspended RunStatus = "SUSPENDED"
	RunSucceeded RunStatus = "SUCCEEDED"
	RunKilled    RunStatus = "KILLED"
	RunFailed    RunStatus = "FAILED"
	RunTimedOut  RunStatus = "TIMEDOUT"
	RunSkipped   RunStatus = "SKIPPED"
	RunIgnored   RunStatus = "IGNORED"
)

// UnfinishedRunStatuses lists those before an end, and RunStatuses them all.
var (
	UnfinishedRunStatuses = []RunStatus{RunWaiting, RunReady, RunSubmitted, RunRunning, RunSuspended}
	RunStatuses           = slices.Concat(UnfinishedRunStatuses, []RunStatus{RunSucceeded, RunKilled, RunFailed, RunTimedOut, RunSkipped, RunIgnored})
)

// Pending reports whether the run is yet to be given its workflow.
func (s RunStatus) Pending() bool { return s == RunWaiting || s == RunReady }

// Active reports whether the run has, or is being given, a workflow that has not ended.
func (s RunStatus) Active() bool { return s == RunSubmitted || s == RunRunning || s == RunSuspended }

// Ended reports whether the run has reached one of its ends.
func (s RunStatus) Ended() bool { return !s.Pending() && !s.Active() }

// Run is the record of one nominal time of a coordinator, which Oozie calls an action.
type Run struct {
	Number  int       `json:"number"`
	Nominal time.Time `json:"nominal"`
	Status  RunStatus `json:"status"`
	// Created is what coord:latest counts back from. Queued is that, or the time of the last rerun.
	Created  time.Time `json:"created"`
	Queued   time.Time `json:"queued"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
	Modified time.Time `json:"modified"`

	// Missing holds the inputs that the run waits for, and Notes what else holds it back. Secrets are masked.
	Missing []string `json:"missing,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Inputs are as they were resolved when the run became ready, under the coordinator's
	// Revision, and Found is what then existed. A rerun keeps them.
	Inputs   []coord.Event `json:"inputs,omitempty"`
	Found    []string      `json:"found,omitempty"`
	Revision int           `json:"revision,omitempty"`
	// Message says why a run has failed, or what fault holds up one that has not ended.
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`

	// Workflow and WorkflowRun are stored before that job is started, so after a crash
	// the same one is found, or started if it never was.
	Workflow    string `json:"workflow,omitempty"`
	WorkflowRun int    `json:"workflowRun,omitempty"`
	// Order is a command that is yet to reach the workflow, and By who gave it.
	Order string `json:"order,omitempty"`
	By    string `json:"by,omitempty"`

	// Reruns counts them. The last may ask for the outputs to be deleted, or for just the failed nodes.
	Reruns     int  `json:"reruns,omitempty"`
	CleanUp    bool `json:"cleanUp,omitempty"`
	FailedOnly bool `json:"failedOnly,omitempty"`
	// Shared are the outputs that another run of that rerun has too. Spared are those of
	// them that it has deleted already, and may have written since.
	Shared []string `json:"shared,omitempty"`
	Spared []string `json:"spared,omitempty"`
	// Journal is the progress of that delete.
	Journal driver.Journal `json:"journal,omitzero"`
}

// RunID is the id of a coordinator's run, and the Parent of that run's workflow.
func RunID(coordinator string, number int) string { return fmt.Sprintf("%s@%d", coordinator, number) }

// SplitRunID is the inverse of [RunID].
func SplitRunID(id string) (coordinator string, number int, ok bool) {
	coordinator, written, _ := strings.Cut(id, "@")
	number, err := strconv.Atoi(written)
	return coordinator, number, err == nil && number > 0 && KindOf(coordinator) == workflows.KindCoordinator
}
