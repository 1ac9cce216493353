// Package treecopy copies files and trees within and between file systems, in
// parallel, so that a copy can be cut off at any point and run again.
//
// A copy is planned whole before its first change. Each file is then written
// under a hidden name, given its source's permissions and time, and renamed, so
// no reader sees a part of it. A second run removes the hidden files of the first
// and passes over what that finished.
package treecopy

import (
	"context"
	"errors"
	"path"

	"github.com/howdah-project/howdah/dfs"
)

// Endpoint is a name on a file system, whose value must be comparable.
type Endpoint struct {
	FS   dfs.FS
	Name string
}

func (e Endpoint) join(name string) Endpoint { return Endpoint{e.FS, path.Join(e.Name, name)} }
func (e Endpoint) parent() Endpoint          { return Endpoint{e.FS, path.Dir(e.Name)} }

// Pair is a file or tree and the name of its copy, which is never a folder to
// nest it in. Missing parents of To are made. A tree is merged into a folder at
// To: what else is there stays, and folders already there keep their permissions.
// The hidden files of an unfinished copy into the source are left out.
//
// Symbolic links in the source are followed; one that dangles or loops is an
// error. Below To, none is followed into a folder, and replacing a link to a file
// replaces the link.
type Pair struct{ From, To Endpoint }

// Job is a set of copies. No target may lie in another, or in a source.
type Job struct {
	Pairs []Pair
	// Overwrite allows replacing a target file that differs from its source. One
	// of the same size is the same if it has the same time, or else the same content.
	Overwrite bool
	// Discard, if set, is called with each such file once its replacement is
	// ready, and may move it away. Calls are concurrent.
	Discard func(ctx context.Context, name string) error
	// Progress, if set, gets the work done so far a few times a second and at the
	// end, one call at a time.
	Progress func(Stats)
}

// Stats count the work of a job.
type Stats struct {
	// Files and Bytes are copied. ReplacedFiles are those of the Files that take another's place.
	Files, Bytes, ReplacedFiles int64
	// SkippedFiles and SkippedBytes are already at the target.
	SkippedFiles, SkippedBytes int64
	// Folders of the source are made at the target.
	Folders int64
	// TotalFiles and TotalBytes are what Files and Bytes will be at the end.
	TotalFiles, TotalBytes int64
}

// Reasons to refuse a job, each found before its first change.
var (
	ErrDiffers    = errors.New("it exists and differs from its source")
	ErrMismatch   = errors.New("one is a folder and the other is not")
	ErrIntoItself = errors.New("a copy cannot go into its own source")
)

// ErrSourceChanged ends a job whose source was written to while it ran.
var ErrSourceChanged = errors.New("it changed while it was being copied")

// Preview changes nothing, and returns what [Run] would do or why it would refuse.
func Preview(ctx context.Context, job Job) (Stats, error) {
	p, err := makePlan(ctx, job)
	if err != nil {
		return Stats{}, err
	}
	return p.stats(), nil
}

// Run copies, and returns what it did even if it then failed. Its memory grows
// with the number of files, by a name and a few numbers each, and not with their size.
func Run(ctx context.Context, job Job) (Stats, error) {
	p, err := makePlan(ctx, job)
	if err != nil {
		return Stats{}, err
	}
	r := &run{job: job, tally: newTally(p.stats()), streams: make(chan struct{}, largeFiles)}
	stop := r.tally.report(job.Progress)
	err = r.execute(ctx, p)
	stop()
	return r.tally.read(), err
}
