package treecopy

import (
	"cmp"
	"context"
	"io"
	"path"

	"github.com/howdah-project/howdah/dfs"
)

// bufferSize is the most that is read or written at once. A file that fits is small.
const bufferSize = 64 << 10

// span is a stretch of the source and the file that takes it.
type span struct {
	to             Endpoint
	offset, length int64
}

// writeContent makes staged, from several parts at once where the target can join them.
func (t *transfer) writeContent(ctx context.Context, staged Endpoint) error {
	spans, err := t.split(ctx, staged)
	if err != nil {
		return err
	}
	// One byte too many shows a file that is longer than the NameNode knows,
	// because it is still being written.
	spans[len(spans)-1].length++
	if len(spans) == 1 {
		return t.writeSpan(ctx, spans[0])
	}
	var names []string
	for _, s := range spans[1:] {
		t.parts, names = append(t.parts, s.to), append(names, s.to.Name)
	}
	if err := each(ctx, largeFiles, spans, t.writeSpan); err != nil {
		return err
	}
	return staged.FS.(dfs.Joiner).Join(ctx, staged.Name, names)
}

// split cuts the file at block boundaries, so that the joined file has the
// blocks that a plain copy would.
func (t *transfer) split(ctx context.Context, staged Endpoint) ([]span, error) {
	whole := []span{{staged, 0, t.size}}
	joiner, canJoin := staged.FS.(dfs.Joiner)
	_, canSkip := t.pair.From.FS.(dfs.OffsetOpener)
	if !canJoin || !canSkip || t.size <= bufferSize {
		return whole, nil
	}
	block, err := joiner.PartSize(ctx, path.Dir(staged.Name))
	if err != nil || block == 0 {
		return whole, err
	}
	length := ((t.size-1)/(block*largeFiles) + 1) * block
	spans := []span{{staged, 0, min(length, t.size)}}
	for offset := length; offset < t.size; offset += length {
		spans = append(spans, span{t.pair.tag.stage(staged), offset, min(length, t.size-offset)})
	}
	return spans, nil
}

func (t *transfer) writeSpan(ctx context.Context, s span) error {
	if t.size > bufferSize {
		t.streams <- struct{}{}
		defer func() { <-t.streams }()
	}
	source, err := openAt(ctx, t.from(), s.offset)
	if err != nil {
		return err
	}
	defer source.Close()
	// HDFS joins, and sets the time of, only files that the user may read and write.
	w, err := s.to.FS.Create(ctx, s.to.Name, t.perm|0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(meter{w, t}, io.LimitReader(source, s.length), make([]byte, min(s.length, bufferSize)))
	if syncer, ok := w.(dfs.Syncer); ok && err == nil {
		err = syncer.Sync()
	}
	return cmp.Or(err, w.Close())
}

func openAt(ctx context.Context, e Endpoint, offset int64) (io.ReadCloser, error) {
	if offset == 0 {
		return e.FS.Open(ctx, e.Name)
	}
	return e.FS.(dfs.OffsetOpener).OpenAt(ctx, e.Name, offset)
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
