// Package service is what can be asked of Howdah about jobs. The command line is
// written against [Service], and [Local] answers from this machine's state.
package service

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/tasklogs"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

// Service reads and steers jobs. An unknown job is [store.ErrNotFound], and one
// that the caller may not use is [auth.ErrNotYours]. Lists leave those out.
type Service interface {
	Scheduling
	Job(ctx context.Context, id string) (*view.Job, error)
	Jobs(ctx context.Context, filter store.Filter, page store.Page) (*view.Jobs, error)
	// History yields the job's events after the one numbered after, up to the latest.
	// The id may also be that of any job or application on YARN.
	History(ctx context.Context, id string, after int64) iter.Seq2[history.Event, error]
	// Feed is [store.Store.Feed], for the jobs that the caller may use. It includes alerts.
	Feed(ctx context.Context, q *store.FeedQuery) iter.Seq2[history.Event, error]
	// Log reads a log from offset to its present end. One that was never written is empty.
	Log(ctx context.Context, log Log, offset int64) (io.ReadCloser, error)
	// TaskLogs returns the logs of a YARN application, named by its id or its MapReduce job's. Job is
	// the one that started it, or "" if that is not known. An application is open to its user, to
	// admins, and to those who may use its job; to others it is [tasklogs.ErrForeign].
	TaskLogs(ctx context.Context, job, id string) (tasklogs.Source, error)
	// Wait returns once the job has ended, or has no process to run it.
	Wait(ctx context.Context, id string) error

	// Submit returns once the job is durable. One that is not accepted because of what
	// it is gives an [*engine.Refusal]. Its user is the caller, whatever user.name says.
	Submit(ctx context.Context, submission Submission) (Accepted, error)
	// Control returns once the command is durable.
	Control(ctx context.Context, id string, command engine.Command) error
	// Rerun starts the next run of a job that has ended. With the start come warnings.
	Rerun(ctx context.Context, id string, rerun engine.Rerun) (workflows.Problems, error)
	// Restore puts back what a job that has ended sent to the trash: all of it, or
	// what the named action did.
	Restore(ctx context.Context, id, action string) ([]view.Restored, error)
}

// Submission asks for a new job.
type Submission struct {
	// Properties include the application's path.
	Properties workflows.Properties `json:"properties"`
	// Start starts the job; otherwise it waits in PREP.
	Start bool `json:"start"`
}

// Accepted is the receipt for a job.
type Accepted struct {
	ID       string             `json:"id"`
	Warnings workflows.Problems `json:"warnings,omitempty"`
}

// ErrNoLog is for a [Log] that no job could have.
var ErrNoLog = errors.New("no such log")

// Log names one log of one attempt.
type Log struct {
	Job, Action string
	Attempt     int
	Stream      launcher.Stream
}
