// Package history is the record of what jobs do. An [Event] is made apart from how it
// is kept: a format is a [Writer] and a [Reader], and whatever acts on events as they
// happen is a [Listener]. The usual format is JSON lines, which grep, awk and jq can read.
package history

import (
	"maps"
	"time"
)

// Version is the "v" of the events that this package writes. Adding a field, a
// kind or a type does not change it, so readers must ignore what they do not know.
const Version = 1

// Kind says what an event is about.
type Kind string

// The kinds of event.
const (
	KindJob     Kind = "JOB"
	KindAction  Kind = "ACTION"
	KindAttempt Kind = "ATTEMPT"
	// KindPrepare is one change made by a <prepare> block or an <fs> action. Its
	// type is the operation's name in capitals, or [Restored].
	KindPrepare Kind = "PREPARE"
	// KindChild is an application that an attempt has started on YARN.
	KindChild Kind = "CHILD"
	// KindTask is a task of a MapReduce job, or an attempt of one.
	KindTask  Kind = "TASK"
	KindAlert Kind = "ALERT"
)

// Kinds lists them all.
var Kinds = []Kind{KindJob, KindAction, KindAttempt, KindPrepare, KindChild, KindTask, KindAlert}

// Type says what happened.
type Type string

// The types of event, besides those named after operations.
const (
	Submitted  Type = "SUBMITTED"
	Configured Type = "CONFIGURED"
	Started    Type = "STARTED"
	Suspended  Type = "SUSPENDED"
	Resumed    Type = "RESUMED"
	// Recovered says that a new process took over a job whose own had died.
	Recovered Type = "RECOVERED"
	Rerun     Type = "RERUN"
	Retrying  Type = "RETRYING"
	Finished  Type = "FINISHED"
	Deleted   Type = "DELETE"
	Restored  Type = "RESTORED"
	// AttemptStarted and AttemptFinished are for the attempts of a task.
	AttemptStarted  Type = "ATTEMPT_STARTED"
	AttemptFinished Type = "ATTEMPT_FINISHED"
	// Incomplete says that some of a Hadoop job's events are missing, and why.
	Incomplete Type = "INCOMPLETE"
	// Raised and Escalated are for alerts.
	Raised    Type = "RAISED"
	Escalated Type = "ESCALATED"
)

// Event is one line of history. A field that does not apply is left out.
type Event struct {
	V int `json:"v"`
	// Seq counts a job's events from 1, with no gaps. An alert is not counted, and has 0.
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`
	Type Type      `json:"type"`

	Job    string `json:"job"`
	Action string `json:"action,omitempty"`
	// Attempt counts an action's attempts from 1, and goes on counting in a rerun.
	Attempt int `json:"attempt,omitempty"`
	// Run counts the job's reruns.
	Run int `json:"run,omitempty"`

	Application
	Hadoop
	Outcome
	Change
	// Unmasked is the change as it was, if a path held a secret. It never leaves the store.
	Unmasked *Change `json:"unmasked,omitempty"`

	// ActionType is the element's name for an action ("shell"), and Oozie's name
	// for a control node (":FORK:").
	ActionType string `json:"actionType,omitempty"`
	// ExternalID is what carries out an attempt, such as a sub-workflow's job.
	ExternalID string `json:"externalId,omitempty"`
	// Config holds the job's properties, secrets masked.
	Config map[string]string `json:"config,omitempty"`
	Alert  *Alert            `json:"alert,omitempty"`
	// Cursor is the event's place among those of all jobs. It is set for a listener,
	// and grows from each event to the next, with gaps.
	Cursor int64 `json:"cursor,omitempty"`
}

// Hadoop places an event within a job on YARN.
type Hadoop struct {
	// HadoopJob is a MapReduce job's id, or for any other kind of application that one's.
	HadoopJob string `json:"hadoopJob,omitempty"`
	Queue     string `json:"queue,omitempty"`
	Task      string `json:"task,omitempty"`
	// TaskType is MAP or REDUCE.
	TaskType    string `json:"taskType,omitempty"`
	TaskAttempt string `json:"taskAttempt,omitempty"`
	// Node is the web address of the NodeManager that ran Container.
	Node      string `json:"node,omitempty"`
	Container string `json:"container,omitempty"`
	// Millis is how long the job, task or attempt that has finished ran.
	Millis int64 `json:"millis,omitempty"`
}

// Alert is what a rule of the monitor has found. The event's Message says it in words.
type Alert struct {
	Rule     string            `json:"rule"`
	Severity string            `json:"severity"`
	Evidence map[string]string `json:"evidence,omitempty"`
}

// Application describes a submitted job.
type Application struct {
	Name   string `json:"name,omitempty"`
	App    string `json:"app,omitempty"`
	User   string `json:"user,omitempty"`
	Parent string `json:"parent,omitempty"`
}

// Outcome says how a job, an action or an attempt ended.
type Outcome struct {
	Status     string   `json:"status,omitempty"`
	Transition string   `json:"transition,omitempty"`
	Code       string   `json:"code,omitempty"`
	Message    string   `json:"message,omitempty"`
	ExitCode   *int     `json:"exitCode,omitempty"`
	Counters   Counters `json:"counters,omitempty"`
	// By is who asked for a kill, a suspension, a rerun or a restore.
	By string `json:"by,omitempty"`
}

// Change is what one operation did to a file, folder, table or partition.
type Change struct {
	Path string `json:"path,omitempty"`
	// Target is where a copy or move went, or the folder of a table or partition.
	Target string `json:"target,omitempty"`
	// Trash is where deleted data went. Without it, a delete was final.
	Trash      string `json:"trash,omitempty"`
	Files      int64  `json:"files,omitempty"`
	Bytes      int64  `json:"bytes,omitempty"`
	Partitions int64  `json:"partitions,omitempty"`
	// Unchanged marks an operation that found nothing to do.
	Unchanged bool `json:"unchanged,omitempty"`
}

// Masked returns the change with hide applied to its paths.
func (c Change) Masked(hide func(string) string) Change {
	c.Path, c.Target, c.Trash = hide(c.Path), hide(c.Target), hide(c.Trash)
	return c
}

// Counters holds an attempt's counters by group and name.
type Counters map[string]map[string]int64

// Clone returns a deep copy.
func (c Counters) Clone() Counters {
	if c == nil {
		return nil
	}
	clone := make(Counters, len(c))
	for group, values := range c {
		clone[group] = maps.Clone(values)
	}
	return clone
}
