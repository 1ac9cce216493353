package treecopy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"github.com/howdah-project/howdah/dfs"
)

// stagingTries is how often a file is started. A write to HDFS does not survive
// the loss of a DataNode, but the next one can.
const stagingTries = 3

func (r *run) copyFile(ctx context.Context, f *file) error {
	var staged Endpoint
	err := dfs.ErrUnavailable
	for try := 0; try < stagingTries && errors.Is(err, dfs.ErrUnavailable); try++ {
		staged = f.pair.tag.stage(f.to())
		t := &transfer{run: r, file: f}
		if err = t.stage(ctx, staged); err != nil {
			r.tally.add(func(s *Stats) { s.Bytes -= t.copied.Load() })
			abandon(ctx, append(t.parts, staged)...)
		}
	}
	if err != nil {
		return err
	}
	if err := r.publish(ctx, f, staged); err != nil {
		r.tally.add(func(s *Stats) { s.Bytes -= f.size })
		abandon(ctx, staged)
		return err
	}
	r.tally.add(func(s *Stats) {
		if s.Files++; f.target == different {
			s.ReplacedFiles++
		}
	})
	return nil
}

func (r *run) publish(ctx context.Context, f *file, staged Endpoint) error {
	to := f.to()
	if f.target == absent {
		return to.FS.Rename(ctx, staged.Name, to.Name)
	}
	if r.job.Discard != nil {
		if err := r.job.Discard(ctx, to.Name); err != nil {
			return err
		}
	}
	return to.FS.Replace(ctx, staged.Name, to.Name)
}

// transfer is one try at staging a file.
type transfer struct {
	*run
	*file
	copied atomic.Int64
	parts  []Endpoint // those after the first, if the file is written in parts
}

// stage leaves a finished copy of the planned version of the file at staged.
func (t *transfer) stage(ctx context.Context, staged Endpoint) error {
	if err := t.writeContent(ctx, staged); err != nil {
		return cmp.Or(t.checkSource(ctx), err)
	}
	if err := t.checkSource(ctx); err != nil {
		return err
	}
	if t.copied.Load() != t.size {
		return t.changed()
	}
	if err := staged.FS.SetModTime(ctx, staged.Name, t.time()); err != nil {
		return err
	}
	return t.setPerm(ctx, staged)
}

func (t *transfer) checkSource(ctx context.Context) error {
	now, err := lookUp(ctx, t.from())
	if err == nil && (now == nil || versionOf(*now) != t.version) {
		return t.changed()
	}
	return err
}

func (t *transfer) changed() error {
	return fmt.Errorf("%s: %w; copy it when nothing writes to it", t.from().Name, ErrSourceChanged)
}

// permKey is the permissions of a file in a folder, whose default ACL can replace the umask.
type permKey struct {
	folder Endpoint
	perm   fs.FileMode
}

// setPerm undoes the umask, which for most files takes nothing and so costs no call.
func (t *transfer) setPerm(ctx context.Context, staged Endpoint) error {
	key := permKey{staged.parent(), t.perm}
	if _, known := t.unmasked.Load(key); known {
		return nil
	}
	info, err := staged.FS.Stat(ctx, staged.Name)
	if err != nil {
		return err
	}
	if permOf(info) != t.perm {
		return staged.FS.Chmod(ctx, staged.Name, t.perm)
	}
	t.unmasked.Store(key, true)
	return nil
}
