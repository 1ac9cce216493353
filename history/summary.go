package history

import (
	"cmp"
	"time"
)

// Summary is a [Writer] that sums up events. Its memory grows with the jobs and their
// actions, and not with the events. The zero Summary is ready for use.
type Summary struct {
	Events int64 `json:"events"`
	// Jobs are in the order of their first events, and so are their actions.
	Jobs []*JobSummary `json:"jobs"`
	byID map[string]*JobSummary
}

// Span is the state of a job or an action, and the time from its first start to its last end.
type Span struct {
	// Status is that of its last end, or RUNNING after a start. Without either it is empty.
	Status  string    `json:"status,omitempty"`
	Message string    `json:"message,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
}

// JobSummary sums up a workflow job, or a job of Hadoop's.
type JobSummary struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	User string `json:"user,omitempty"`
	Span
	Actions []*ActionSummary `json:"actions,omitempty"`
	Tasks   TaskSummary      `json:"tasks,omitzero"`

	DeletedFiles int64 `json:"deletedFiles,omitempty"`
	DeletedBytes int64 `json:"deletedBytes,omitempty"`
	Alerts       int64 `json:"alerts,omitempty"`
	byName       map[string]*ActionSummary
}

// ActionSummary sums up an action. Control nodes have none.
type ActionSummary struct {
	Name string `json:"name"`
	Span
	Attempts int64 `json:"attempts"`
}

// TaskSummary sums up the tasks that have finished.
type TaskSummary struct {
	Maps           int64  `json:"maps"`
	Reduces        int64  `json:"reduces"`
	Attempts       int64  `json:"attempts"`
	FailedAttempts int64  `json:"failedAttempts"`
	Slowest        string `json:"slowest,omitempty"`
	SlowestMillis  int64  `json:"slowestMillis,omitempty"`
}

func (s *Summary) Write(e Event) error {
	s.Events++
	job := entry(&s.byID, &s.Jobs, e.Job)
	job.ID = e.Job
	switch e.Kind {
	case KindJob:
		job.Name, job.User = cmp.Or(e.Name, job.Name), cmp.Or(e.User, job.User)
		job.add(e)
	case KindAction:
		if e.ActionType != "switch" && (e.ActionType == "" || e.ActionType[0] != ':') {
			job.action(e.Action).add(e)
		}
	case KindAttempt:
		if e.Type == Started {
			job.action(e.Action).Attempts++
		}
	case KindPrepare:
		if e.Type == Deleted {
			job.DeletedFiles, job.DeletedBytes = job.DeletedFiles+e.Files, job.DeletedBytes+e.Bytes
		}
	case KindTask:
		job.Tasks.add(e)
	case KindAlert:
		job.Alerts++
	}
	return nil
}

func (j *JobSummary) action(name string) *ActionSummary {
	action := entry(&j.byName, &j.Actions, name)
	action.Name = name
	return action
}

// entry finds an item by its key, or adds a new one to both the index and the list.
func entry[T any](index *map[string]*T, list *[]*T, key string) *T {
	if *index == nil {
		*index = map[string]*T{}
	}
	item := (*index)[key]
	if item == nil {
		item = new(T)
		(*index)[key], *list = item, append(*list, item)
	}
	return item
}

func (s *Span) add(e Event) {
	switch e.Type {
	case Started, Rerun, Resumed:
		*s = Span{Status: "RUNNING", Started: cmp.Or(s.Started, e.Time)}
	case Suspended:
		s.Status = string(Suspended)
	case Finished:
		s.Status, s.Message, s.Ended = e.Status, e.Message, e.Time
	}
}

func (t *TaskSummary) add(e Event) {
	switch e.Type {
	case AttemptFinished:
		if t.Attempts++; e.Status == "FAILED" {
			t.FailedAttempts++
		}
	case Finished:
		if e.TaskType == "REDUCE" {
			t.Reduces++
		} else {
			t.Maps++
		}
		if e.Millis > t.SlowestMillis {
			t.Slowest, t.SlowestMillis = e.Task, e.Millis
		}
	}
}
