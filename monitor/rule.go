package monitor

import (
	"time"

	"github.com/howdah-project/howdah/history"
)

// Rule judges runs. It is asked again and again while a run lasts, and once it has
// ended; it need not remember what it has said. Its methods may be called
// concurrently, must be quick, and must not change the run.
type Rule interface {
	// Name is the rule's name in alerts and metrics.
	Name() string
	Check(run *Run) []Finding
}

// Inspector is a Rule that needs to know more of some tasks than their times.
type Inspector interface {
	Rule
	// Inspect returns the ids of the tasks whose [Task.Input] it wants.
	// Of those that all rules want, [MaxInspected] are read at a time.
	Inspect(run *Run) []string
}

// MaxInspected bounds the tasks that are inspected in one look at a job.
const MaxInspected = 12

// Run is what is known of an attempt of an action, an application on YARN, or a
// spell of one client's calls to the NameNode. What is not known is zero.
type Run struct {
	Subject
	// Type and Queue are an application's: MAPREDUCE, root.default.
	Type, Queue string
	Ended       bool
	// Elapsed leaves out the wait in a queue.
	Elapsed time.Duration
	// Idle is the time since the last sign of progress. It is 0 for work that gives none.
	Idle time.Duration
	// Progress is in percent.
	Progress float64

	// Conf looks up a property of a MapReduce job, secrets masked. It is nil until they are read.
	Conf           func(key string) string
	Counters       history.Counters
	Tasks          []Task
	FailedAttempts int

	// Touches are paths and tables that the run uses. One may be shown only once.
	Touches []Touch
	// Deleted is the sum so far.
	Deleted Deletion
	// Refusal is the message with which a guard stopped the attempt.
	Refusal string

	// Earlier holds the latest successful runs of the same work.
	Earlier []Sample
}

// Task is one part of a MapReduce job.
type Task struct {
	// Type is MAP or REDUCE.
	ID, Type           string
	Running, Succeeded bool
	// Elapsed leaves out a reduce's wait for the maps.
	Elapsed time.Duration
	// Progress is in percent.
	Progress float64
	// Input is nil unless an [Inspector] has asked for it.
	Input *Input
}

// Input is what a task has read so far, and where.
type Input struct {
	Records, Bytes int64
	// Node is the host of the task's attempt.
	Node string
	// Status is what the attempt last reported, which for many maps names their file.
	Status string
}

// Touch is one use of a path or a table.
type Touch struct {
	// How is "input", "output", or the name of an operation.
	How string
	// Path is a Hadoop path, and may be a glob. Table, instead, is "db.table".
	Path, Table string
	// Shallow says that what lies below Path is left alone, as by a mkdir.
	Shallow bool
}

// Deletion is what has been deleted, or is about to be.
type Deletion struct {
	Files int64 `json:"files,omitempty"`
	Bytes int64 `json:"bytes,omitempty"`
	// Path is the first that was.
	Path string `json:"path,omitempty"`
}

// Add counts one more path.
func (d *Deletion) Add(path string, files, bytes int64) {
	if d.Files, d.Bytes = d.Files+files, d.Bytes+bytes; d.Path == "" {
		d.Path = path
	}
}

// Sample is what is kept of a successful run.
type Sample struct {
	Elapsed time.Duration `json:"elapsed"`
	// Files and Bytes are what it deleted.
	Files int64 `json:"files,omitempty"`
	Bytes int64 `json:"bytes,omitempty"`
}

// MaxSamples is how many runs [Run.Earlier] holds at most.
const MaxSamples = 30

// Sample returns what is kept of the run, should it succeed.
func (r *Run) Sample() Sample { return Sample{r.Elapsed, r.Deleted.Files, r.Deleted.Bytes} }
