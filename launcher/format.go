// Package launcher runs one attempt of an action, and owns the format of the
// action directory through which the engine and a launcher talk:
//
//	action.json           what to run: a [Spec]
//	prepare.xml           the evaluated block, if there is one
//	attempt-R.N.C/        run R, the engine's attempt N, the cluster's attempt C
//	    holder.json       the launcher that claimed the attempt
//	    revoked.json          the same, renamed to tell a launcher on a cluster to stop
//	    parent/               there if a local program may have started YARN applications
//	    journal.json      the block's progress, if it needed any recorded
//	    result.json       how the attempt ended: a [Result]
//
// An attempt's folder appears, with its first file, by one rename that does not
// overwrite, and so does its result. So an attempt has at most one holder and one
// result, whoever races for them. A result is published only once every process of
// the attempt is gone.
//
// Logs and live progress go to a [Spool] on the launcher's own disk. A launcher takes
// its attempts from a pipe on the engine's machine, and from an [Inbox] on a cluster.
package launcher

import (
	"cmp"
	"fmt"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/secret"
)

// FormatVersion is the version of the action directory that this package writes.
const FormatVersion = 1

// Spec is what every attempt of an action runs.
type Spec struct {
	Version int    `json:"version"`
	Job     string `json:"job"`
	Action  string `json:"action"`
	actions.Work
	// HasBlock says that Work's block is in prepare.xml, and must be found there.
	HasBlock bool `json:"hasBlock,omitempty"`
	// Journal is what the job's earlier runs left.
	Journal driver.Journal `json:"journal,omitzero"`
	// Secrets are masked in logs and messages.
	Secrets secret.Set `json:"secrets,omitempty"`
}

// Attempt names an attempt, so that no two parties pick the same name.
type Attempt struct {
	Run int `json:"run"`
	// Number is the engine's count, from 1.
	Number int `json:"number"`
	// Restart counts the times that a cluster has started this attempt again.
	Restart int `json:"restart,omitempty"`
}

const attemptFormat = "attempt-%d.%d.%d"

func (a Attempt) String() string { return fmt.Sprintf(attemptFormat, a.Run, a.Number, a.Restart) }

// Restarted returns the name under which a cluster starts the attempt again.
func (a Attempt) Restarted() Attempt {
	a.Restart++
	return a
}

func parseAttempt(name string) (a Attempt, ok bool) {
	_, err := fmt.Sscanf(name, attemptFormat, &a.Run, &a.Number, &a.Restart)
	return a, err == nil && a.String() == name
}

func (a Attempt) compare(b Attempt) int {
	return cmp.Or(a.Run-b.Run, a.Number-b.Number, a.Restart-b.Restart)
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "SUCCEEDED"
	Failed    Outcome = "FAILED"
	// Killed is published by a launcher that was told to stop.
	Killed Outcome = "KILLED"
	// Lost is published by others, for an attempt whose launcher died or never came.
	Lost Outcome = "LOST"
)

// Progress is how far an attempt has got.
type Progress struct {
	Started     time.Time        `json:"started,omitzero"`
	MainStarted time.Time        `json:"mainStarted,omitzero"`
	Counters    history.Counters `json:"counters,omitempty"`
	StatusText  string           `json:"statusText,omitempty"`
	// Children are the YARN applications that the program has been seen to start.
	Children []string `json:"children,omitempty"`
	// Waiting says what holds the attempt up.
	Waiting string `json:"waiting,omitempty"`
}

// Result is the end of an attempt.
type Result struct {
	Outcome Outcome `json:"outcome"`
	actions.Failure
	// Withdrawn marks a lost attempt that no launcher had claimed.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Restarted is set by a runner, for a lost attempt that the cluster has started again.
	Restarted bool `json:"-"`
	Progress
	Ended    time.Time `json:"ended"`
	ExitCode *int      `json:"exitCode,omitempty"`
	// Data is the captured output of an attempt that succeeded.
	Data    map[string]string `json:"data,omitempty"`
	Journal driver.Journal    `json:"journal,omitzero"`
}

// HasJournal reports whether the attempt got far enough for its journal to replace that of the one before.
func (r Result) HasJournal() bool { return r.Journal.Reached > 0 || r.Journal.Notes != nil }
