// Package driver runs a block: it checks every operation first, then hands each
// to the group that claims it. The same walk, stopped short of any change, is
// the dry run.
package driver

import (
	"context"
	"time"

	"github.com/howdah-project/howdah/prepare"
)

// Group carries out the operations of one kind of storage.
type Group interface {
	// Claims reports whether op is this group's, which its scheme decides.
	Claims(op prepare.Op) bool
	// Check parses op and applies the guards. It may read, and changes nothing.
	// It runs before any operation of the block has, so it must not fail for
	// what an earlier operation may put right, such as a missing source.
	// Check may be called concurrently. A dry run also calls it with the
	// [prepare.Sketch] of a pending op, and heeds only an empty-value refusal.
	Check(ctx context.Context, op prepare.Op) (Step, error)
}

// Reviewer is a Group with guards that look at several operations at once.
type Reviewer interface {
	Group
	// Review sees every checked operation that is still to run, those of other
	// groups too, before the first of them does. To refuse one it returns its
	// index in steps and the reason.
	Review(ctx context.Context, steps []Checked) (int, error)
}

// Restorer is a Group that can undo its deletes.
type Restorer interface {
	Group
	// Restore puts back what a delete sent to the trash at the given time. It
	// never overwrites: if something is in the way, the error matches fs.ErrExist.
	// If the data is no longer in the trash, it matches fs.ErrNotExist.
	Restore(ctx context.Context, deleted Effect, at time.Time) error
}

// Checked is an operation with its step, and what earlier attempts made of it.
type Checked struct {
	Op   prepare.Op
	Step Step
	Past Past

	// key names the operation's note in the journal.
	key string
}

// Past says how far earlier attempts got with an operation. Only one that left a
// note with [Task.Remember] can be Interrupted.
type Past int

// What the journal may say of an operation.
const (
	NoRecord Past = iota
	Interrupted
	Completed
)

// Step is a checked operation.
type Step interface {
	// Preview returns what Apply would do if it ran now. Effects that come with an
	// error are what it would do if nothing were in their way.
	Preview(ctx context.Context) ([]Effect, error)
	// Apply carries the operation out, and tells task of each change as soon as
	// it is made. It may be cut off anywhere and called again, in a new process.
	Apply(ctx context.Context, task Task) error
}

// Confined is a Step that can name all that it touches. In a long run of deletes
// and mkdirs, confined steps that do not overlap are applied side by side.
type Confined interface {
	Step
	// Reach returns a clean absolute path that holds all the step may touch.
	Reach() string
}

// Merger is a Step that can do the work of the steps after it, to save calls.
type Merger interface {
	Step
	// Merge reports whether the step has taken over next, the step right after
	// it (or after the last one it took over), which then is not applied.
	Merge(next Step) bool
}

// Task is a step's link to whoever runs the block. It is safe for concurrent use.
type Task interface {
	// Done records a change that has been made.
	Done(Effect)
	// Progress says how a long step is getting on.
	Progress(text string)
	// Remember durably stores note, as JSON, before the step does something that
	// it could not work out again afterwards. The note lasts until Apply returns
	// nil; a nil note forgets it sooner.
	Remember(ctx context.Context, note any) error
	// Recall reads the note that an unfinished Apply of this operation left, in
	// this attempt or an earlier one, and reports whether there was one.
	Recall(note any) (bool, error)
}

// Effect is one change, made or foreseen.
type Effect struct {
	Op prepare.Kind `json:"op"`
	// Path is the URI of the file, folder, table or partition; for a copy or a
	// move, of the source.
	Path string `json:"path"`
	// Target is where a copy or a move goes, or the folder of a table or partition.
	Target string `json:"target,omitempty"`
	// Trash is the URI that deleted data went to, or would go to.
	Trash      string `json:"trash,omitempty"`
	Files      int64  `json:"files,omitempty"`
	Bytes      int64  `json:"bytes,omitempty"`
	Partitions int64  `json:"partitions,omitempty"`
	// Unchanged marks an operation that found nothing to do.
	Unchanged bool `json:"unchanged,omitempty"`
}
