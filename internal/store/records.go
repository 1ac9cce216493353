package store

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/secret"
)

// JobStatus is a job's state, by Oozie's names:
//
//	PREP ─▶ RUNNING ─▶ SUCCEEDED │ KILLED │ FAILED ─ rerun ─▶ RUNNING
//	          ▲ ▼
//	       SUSPENDED
//
// A kill also ends a job in PREP or SUSPENDED. A job ends only once nothing of it is running.
type JobStatus string

// The states of a job.
const (
	JobPrep      JobStatus = "PREP"
	JobRunning   JobStatus = "RUNNING"
	JobSuspended JobStatus = "SUSPENDED"
	JobSucceeded JobStatus = "SUCCEEDED"
	JobKilled    JobStatus = "KILLED"
	JobFailed    JobStatus = "FAILED"
)

// JobStatuses lists them all.
var JobStatuses = []JobStatus{JobPrep, JobRunning, JobSuspended, JobSucceeded, JobKilled, JobFailed}

// Ended reports whether the job has reached one of its ends.
func (s JobStatus) Ended() bool { return s == JobSucceeded || s == JobKilled || s == JobFailed }

// Job is the record of a workflow job.
type Job struct {
	// Serial is the store's own key, and Version counts the job's changes. Both
	// are zero until the first commit, and only [Store.Commit] sets them.
	Serial  int64 `json:"-"`
	Version int64 `json:"-"`

	ID         string    `json:"id"`
	Name       string    `json:"name"`
	App        string    `json:"app"`
	User       string    `json:"user"`
	Group      string    `json:"group,omitempty"`
	ExternalID string    `json:"externalId,omitempty"`
	Status     JobStatus `json:"status"`
	Run        int       `json:"run,omitempty"`
	// Parent is the job of a sub-workflow's action, or a coordinator's run. Root is the top workflow of that chain.
	Parent string `json:"parent,omitempty"`
	Root   string `json:"root"`
	// ParentAttempt is the attempt of the parent's action that this run serves.
	ParentAttempt int `json:"parentAttempt,omitempty"`
	// Owner is the one process that may run the job.
	Owner string `json:"owner"`
	// Served marks a server's job, which the next server takes over by itself.
	Served bool `json:"served,omitempty"`

	Created  time.Time `json:"created"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
	Modified time.Time `json:"modified"`

	// Ending is set once the job's end is decided, which may be before it has ended.
	Ending *Ending `json:"ending,omitempty"`
	// LastError names the last action that took its error transition.
	LastError string `json:"lastError,omitempty"`
	// Launched says that the job or a sub-workflow of it may have launchers, and Folders
	// hold its action directories. Both go when it ends.
	Launched bool       `json:"launched,omitempty"`
	Folders  []dfs.Path `json:"folders,omitempty"`
	// These count the job's history events, the nodes it has entered and the commands it has obeyed.
	Commands int   `json:"commands,omitempty"`
	Events   int64 `json:"events"`
	Nodes    int   `json:"nodes,omitempty"`
}

// Ending says how a job ends, and why.
type Ending struct {
	Status JobStatus `json:"status"`
	// Node is the node that ended the job; By, instead, is who killed it.
	Node    string `json:"node,omitempty"`
	By      string `json:"by,omitempty"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}

// ActionStatus is a node's state, by Oozie's names:
//
//	PREP ─▶ RUNNING ─▶ OK │ ERROR │ FAILED │ KILLED
//	          ▲ ▼
//	       USER_RETRY
//
// ERROR takes the error transition; FAILED ends the job.
type ActionStatus string

// The states of a node.
const (
	ActionPrep    ActionStatus = "PREP"
	ActionRunning ActionStatus = "RUNNING"
	ActionRetry   ActionStatus = "USER_RETRY"
	ActionOK      ActionStatus = "OK"
	ActionError   ActionStatus = "ERROR"
	ActionFailed  ActionStatus = "FAILED"
	ActionKilled  ActionStatus = "KILLED"
)

// Ended reports whether the node has reached one of its ends.
func (s ActionStatus) Ended() bool { return s != ActionPrep && s != ActionRunning && s != ActionRetry }

// Action is the record of a node, control nodes included.
type Action struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Run is the last run that entered the node, and Order its place in that run.
	Run   int `json:"run,omitempty"`
	Order int `json:"order"`
	// Skip marks a node whose outcome a rerun keeps.
	Skip   bool         `json:"skip,omitempty"`
	Status ActionStatus `json:"status"`
	// Fork is the fork whose path the node is on. Arrived, on a fork, counts its
	// paths that have reached the join.
	Fork    string `json:"fork,omitempty"`
	Arrived int    `json:"arrived,omitempty"`

	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Waiting says what keeps a node in PREP.
	Waiting string `json:"waiting,omitempty"`

	Transition     string            `json:"transition,omitempty"`
	Code           string            `json:"code,omitempty"`
	Message        string            `json:"message,omitempty"`
	ExternalID     string            `json:"externalId,omitempty"`
	ExternalStatus string            `json:"externalStatus,omitempty"`
	Data           map[string]string `json:"data,omitempty"`
	Counters       history.Counters  `json:"counters,omitempty"`

	// Attempts counts over all runs; Retries and Losses, over this one.
	Attempts      int           `json:"attempts,omitempty"`
	Retries       int           `json:"retries,omitempty"`
	Losses        int           `json:"losses,omitempty"`
	RetryMax      int           `json:"retryMax,omitempty"`
	RetryInterval time.Duration `json:"retryInterval,omitempty"`
	NextTry       time.Time     `json:"nextTry,omitzero"`

	// Child is a sub-workflow's job that the next attempt reruns, rather than start another.
	Child string `json:"child,omitempty"`
	// Former is the sub-workflow's last job, whose journals a new one takes over.
	Former string `json:"former,omitempty"`
	// Task is the evaluated action, in the engine's form, until it has ended.
	Task json.RawMessage `json:"task,omitempty"`
	// Journal is what the last attempt left for the next, in this run or a later one.
	Journal driver.Journal `json:"journal,omitzero"`
}

// In reports whether the record is part of the given run.
func (a *Action) In(run int) bool { return a.Run == run || a.Skip }

// TrackerURI says where the action ran, as Oozie's field of that name does.
func (a *Action) TrackerURI() string {
	if a.ExternalID == "" || a.ExternalID == "-" {
		return a.ExternalID
	}
	if strings.HasPrefix(a.ExternalID, "application_") {
		return "yarn"
	}
	return "local"
}

// AttemptStatus is an attempt's state.
type AttemptStatus string

// The states of an attempt. One is LOST if its launcher died before publishing a result.
const (
	AttemptRunning   AttemptStatus = "RUNNING"
	AttemptSucceeded AttemptStatus = "SUCCEEDED"
	AttemptFailed    AttemptStatus = "FAILED"
	AttemptKilled    AttemptStatus = "KILLED"
	AttemptLost      AttemptStatus = "LOST"
)

// Attempt is the record of one try of an action.
type Attempt struct {
	Action string        `json:"action"`
	Number int           `json:"number"`
	Run    int           `json:"run,omitempty"`
	Status AttemptStatus `json:"status"`

	// An attempt is queued, then a launcher has started it, then main has.
	Queued      time.Time `json:"queued"`
	Started     time.Time `json:"started,omitzero"`
	MainStarted time.Time `json:"mainStarted,omitzero"`
	Ended       time.Time `json:"ended,omitzero"`

	Code       string           `json:"code,omitempty"`
	Message    string           `json:"message,omitempty"`
	ExitCode   *int             `json:"exitCode,omitempty"`
	ExternalID string           `json:"externalId,omitempty"`
	Counters   history.Counters `json:"counters,omitempty"`
	// StatusText is the action's last reporter:status line.
	StatusText string `json:"statusText,omitempty"`
	// Waiting says what holds the attempt up.
	Waiting string `json:"waiting,omitempty"`

	// Restart is how often the cluster had started the engine's attempt again, to make
	// this one. So the engine's own was Number minus Restart.
	Restart   int       `json:"restart,omitempty"`
	Placement Placement `json:"placement,omitzero"`

	// Secrets are masked in the logs of the attempt's applications.
	Secrets secret.Set `json:"secrets,omitempty"`
	// Causes explain why children failed.
	Causes []Cause `json:"causes,omitempty"`

	// Events counts the launcher's events that are in the job's history.
	Events int `json:"events,omitempty"`
	// Untold are the child applications whose events are yet to be, and Told counts the first one's that are.
	Untold []string `json:"untold,omitempty"`
	Told   int      `json:"told,omitempty"`
	// Journal is the progress of a block that the engine runs itself.
	Journal driver.Journal `json:"journal,omitzero"`
}

// Cause is the lines that explain the failure of a child application.
type Cause struct {
	// Source is the task attempt or container that they are about, and the log or report that has them.
	Source string `json:"source"`
	Text   string `json:"text"`
}

// Placement is where on YARN an attempt runs.
type Placement struct {
	// Application is the launcher's. Until there is a Container, it is one that has been
	// asked for, and another launcher of the job may yet take the attempt.
	Application string `json:"application,omitempty"`
	Container   string `json:"container,omitempty"`
	Node        string `json:"node,omitempty"`
	Diagnostics string `json:"diagnostics,omitempty"`
	// Children are the applications that the program has been seen to start.
	Children []string `json:"children,omitempty"`
}
