package hadoop

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/colinmarc/hdfs/v2"
)

// Errors of [NameNode.Open] and [NameNode.Create].
var (
	ErrErasureCoded = errors.New("the file is erasure-coded, and only WebHDFS can move its data")
	ErrIsDir        = errors.New("it is a folder, not a file")
)

func (n *NameNode) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	r, err := n.newRelay(ctx)
	if err != nil {
		return nil, err
	}
	const maxTries = 20
	for range maxTries {
		var file *fileReader
		if file, err = r.open(name, offset); err == nil {
			return file, nil
		}
		if !errors.Is(err, errReplaced) {
			break
		}
	}
	r.close()
	return nil, err
}

func (r *relay) open(name string, offset int64) (*fileReader, error) {
	file, err := r.client.Open(name)
	switch {
	case err != nil:
		return nil, r.explain(err)
	case file.Stat().IsDir():
		return nil, ErrIsDir
	case r.status.erasureCoded():
		return nil, ErrErasureCoded
	}
	// An empty read fetches the block locations, and with them the NameNode's permission.
	if _, err = file.Read(nil); err == nil {
		_, err = file.Seek(offset, io.SeekStart)
	}
	if err = r.explain(err); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// The library is slow with reads smaller than a checksum's chunk.
	const chunks = 4096
	return &fileReader{relay: r, file: file, buffer: bufio.NewReaderSize(file, chunks), err: err}, nil
}

type fileReader struct {
	relay  *relay
	file   *hdfs.FileReader
	buffer *bufio.Reader
	err    error // why there is no more to read
}

func (f *fileReader) Read(p []byte) (n int, err error) {
	if f.err = cmp.Or(f.err, f.relay.ctx.Err()); f.err == nil {
		n, err = f.buffer.Read(p)
		f.err = f.relay.explain(err)
	}
	return n, f.err
}

func (f *fileReader) Close() error {
	if !errors.Is(f.err, fs.ErrClosed) {
		f.err = fs.ErrClosed
		f.file.Close()
		f.relay.close()
	}
	return nil
}

// Create leaves nothing behind when it returns [ErrErasureCoded].
func (n *NameNode) Create(ctx context.Context, name string, perm fs.FileMode) (io.WriteCloser, error) {
	defaults, err := n.Defaults(ctx)
	if err != nil {
		return nil, err
	}
	r, err := n.newRelay(ctx)
	if err != nil {
		return nil, err
	}
	r.perm = perm
	file, err := r.client.CreateFile(name, int(cmp.Or(n.site.Replication, defaults.Replication)),
		cmp.Or(n.site.BlockSize, defaults.BlockSize), perm&^n.site.Umask)
	if err = r.explain(err); err == nil && r.status.erasureCoded() {
		_, err = n.Delete(ctx, name, false)
		err = cmp.Or(err, ErrErasureCoded)
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return &fileWriter{relay: r, file: file}, nil
}

type fileWriter struct {
	relay *relay
	file  *hdfs.FileWriter
	err   error // why no more can be written
}

func (f *fileWriter) Write(p []byte) (n int, err error) {
	// The library would start a block even for nothing.
	if f.err = cmp.Or(f.err, f.relay.ctx.Err()); f.err == nil && len(p) > 0 {
		n, err = f.file.Write(p)
		f.err = f.relay.explain(err)
	}
	return n, f.err
}

// Close never completes a file after a failed Write: it would look whole.
func (f *fileWriter) Close() error {
	err := f.err
	if errors.Is(err, fs.ErrClosed) {
		return err
	}
	f.err = fs.ErrClosed
	defer f.relay.close()
	if err != nil {
		f.relay.cancel()
		f.file.Close() // only stops the library's goroutines, now that the relay refuses its calls
		return err
	}
	// The NameNode completes a file once the DataNodes have reported its last block.
	waits := &backoff.ExponentialBackOff{InitialInterval: time.Millisecond, Multiplier: 2, MaxInterval: time.Second}
	_, err = backoff.Retry(f.relay.ctx, func() (struct{}, error) {
		err := f.file.Close()
		if !hdfs.IsErrReplicating(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(f.relay.namenode.site.dataTimeout))
	return f.relay.explain(err)
}
