package treecopy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync/atomic"

	"github.com/howdah-project/howdah/dfs"
)

const bufferSize = 128 << 10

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
			abandon(ctx, staged)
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

// writePart makes part out of at most limit bytes of the source, from offset on.
func (t *transfer) writePart(ctx context.Context, part Endpoint, offset, limit int64) error {
	source, err := t.pair.From.FS.Open(ctx, t.from().Name)
	if err != nil {
		return err
	}
	defer source.Close()
	if offset > 0 {
		if _, err := source.(io.Seeker).Seek(offset, io.SeekStart); err != nil {
			return err
		}
	}
	// HDFS sets the time only of a file that the user may write.
	w, err := part.FS.Create(ctx, part.Name, t.perm|0o200)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(meter{w, t}, io.LimitReader(source, limit), make([]byte, min(limit, bufferSize)))
	if syncer, ok := w.(dfs.Syncer); ok && err == nil {
		err = syncer.Sync()
	}
	return cmp.Or(err, w.Close())
}

// writeContent reads one byte too many, to notice a file that is longer than the
// NameNode knows because it is still being written.
func (t *transfer) writeContent(ctx context.Context, staged Endpoint) error {
	return t.writePart(ctx, staged, 0, t.size+1)
}

// meter counts what is written.
type meter struct {
	w io.Writer
	t *transfer
}

func (m meter) Write(p []byte) (int, error) {
	n, err := m.w.Write(p)
	m.t.copied.Add(int64(n))
	m.t.tally.add(func(s *Stats) { s.Bytes += int64(n) })
	return n, err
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
