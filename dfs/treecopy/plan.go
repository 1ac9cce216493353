package treecopy

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/howdah-project/howdah/dfs"
)

// plan is all that a job will change.
type plan struct {
	leftovers []Endpoint // of earlier runs
	parents   []Endpoint // of the pairs' targets, where missing
	folders   []folder
	files     []*file
	skipped   dfs.Usage
}

// place is an entry of a pair's source and, at the same relative name, its copy.
type place struct {
	pair     *taggedPair
	relative string
}

type taggedPair struct {
	Pair
	tag tag
}

func (p place) from() Endpoint { return p.pair.From.join(p.relative) }
func (p place) to() Endpoint   { return p.pair.To.join(p.relative) }

func (p place) join(name string) place { return place{p.pair, p.relative + "/" + name} }

// folder is one to make, or one whose permissions an earlier run did not finish.
type folder struct {
	place
	perm   fs.FileMode
	exists bool
}

// workingPerm is what a folder has until its content is in.
func (f folder) workingPerm() fs.FileMode { return f.perm | 0o700 }

func permOf(info dfs.Info) fs.FileMode { return info.Mode & (fs.ModePerm | fs.ModeSticky) }

// file is one to copy.
type file struct {
	place
	version
	perm   fs.FileMode
	target targetState
}

// version tells one state of a file from another.
type version struct {
	id      dfs.ID
	size    int64
	modTime int64 // in nanoseconds
}

func versionOf(info dfs.Info) version { return version{info.ID, info.Size, info.ModTime.UnixNano()} }

func (v version) time() time.Time { return time.Unix(0, v.modTime) }

// targetState is how a target file stands to its source.
type targetState uint8

const (
	absent    targetState = iota
	undecided             // only the content can tell
	same
	different
)

func makePlan(ctx context.Context, job Job) (*plan, error) {
	if err := checkTargets(job.Pairs); err != nil {
		return nil, err
	}
	p, err := survey(ctx, job.Pairs)
	if err != nil {
		return nil, err
	}
	if err := p.refuseDifferences(job); err != nil { // before reading any content
		return nil, err
	}
	if err := p.compareContents(ctx); err != nil {
		return nil, err
	}
	return p, p.refuseDifferences(job)
}

// checkTargets refuses two pairs that could write the same name.
func checkTargets(pairs []Pair) error {
	sources := map[Endpoint]string{}
	for _, pair := range pairs {
		if other, taken := sources[pair.To]; taken {
			return fmt.Errorf("both %s and %s would be copied to %s; give them different targets", other, pair.From.Name, pair.To.Name)
		}
		sources[pair.To] = pair.From.Name
	}
	for _, pair := range pairs {
		for below := pair.To; below != below.parent(); below = below.parent() {
			if _, taken := sources[below.parent()]; taken {
				return fmt.Errorf("the target %s lies in the target %s; copy them one after the other", pair.To.Name, below.parent().Name)
			}
		}
	}
	return nil
}

func (p *plan) refuseDifferences(job Job) error {
	var names []string
	for _, f := range p.files {
		if f.target == different && !job.Overwrite {
			names = append(names, f.to().Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	var others string
	if len(names) > 1 {
		others = fmt.Sprintf(", as do at least %d more", len(names)-1)
	}
	return fmt.Errorf("%s: %w%s; delete it first, or allow overwriting", slices.Min(names), ErrDiffers, others)
}

func (p *plan) stats() Stats {
	stats := Stats{SkippedFiles: p.skipped.Files, SkippedBytes: p.skipped.Bytes}
	for _, f := range p.files {
		stats.Files++
		stats.Bytes += f.size
		if f.target == different {
			stats.ReplacedFiles++
		}
	}
	for _, f := range p.folders {
		if !f.exists {
			stats.Folders++
		}
	}
	stats.TotalFiles, stats.TotalBytes = stats.Files, stats.Bytes
	return stats
}
