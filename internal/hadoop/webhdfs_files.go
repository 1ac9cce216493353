package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

func (w *WebHDFS) Open(ctx context.Context, name string) (file io.ReadCloser, err error) {
	err = w.call(ctx, webCall{op: opOpen, name: name}, func(response *http.Response) error {
		if response.StatusCode != http.StatusOK { // HttpFS sends the content itself
			request, err := w.redirect(ctx, response)
			if err != nil {
				return err
			}
			if response, err = w.exchange(request); err != nil { //nolint:bodyclose // the download closes it
				return dataNodeError(request, err)
			}
		}
		if response.StatusCode != http.StatusOK {
			response.Body.Close()
			return errNotWebHDFS
		}
		file = w.download(response)
		return nil
	})
	if remote, ok := errors.AsType[*RemoteError](err); ok && remote.Message == "Path is not a file: "+name {
		err = ErrIsDir
	}
	return file, err
}

// redirect returns the request to the DataNode that a NameNode's response names.
func (w *WebHDFS) redirect(ctx context.Context, response *http.Response) (*http.Request, error) {
	response.Body.Close()
	location, err := response.Location()
	if err != nil || response.StatusCode != http.StatusTemporaryRedirect {
		return nil, errNotWebHDFS
	}
	if w.scheme == PortHTTPS.urlScheme && location.Scheme != w.scheme {
		return nil, fmt.Errorf("the NameNode sends data to %s without TLS; set dfs.http.policy on the cluster, or use webhdfs://", location.Host)
	}
	request := &http.Request{Method: response.Request.Method, URL: location, Header: http.Header{}}
	return request.WithContext(ctx), nil
}

// dataNodeError keeps a DataNode's silence from being blamed on the NameNode.
func dataNodeError(request *http.Request, err error) error {
	if _, lost := errors.AsType[*networkError](err); lost {
		return transferError(request.Context(), fmt.Errorf("%s: %s", request.URL.Host, describe(err)))
	}
	return err
}

// download is a response's body, on which no read waits long.
type download struct {
	ctx     context.Context
	body    io.ReadCloser
	timeout time.Duration
}

func (w *WebHDFS) download(response *http.Response) download {
	return download{response.Request.Context(), response.Body, w.site.dataTimeout}
}

func (d download) Read(p []byte) (int, error) {
	if err := d.ctx.Err(); err != nil {
		return 0, err
	}
	stall := time.AfterFunc(d.timeout, func() { d.body.Close() })
	n, err := d.body.Read(p)
	if !stall.Stop() {
		err = errStalled
	}
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is the end of the file
		err = transferError(d.ctx, err)
	}
	return n, err
}

func (d download) Close() error { return d.body.Close() }

// Create returns once the DataNode has made the file and asked for its content.
func (w *WebHDFS) Create(ctx context.Context, name string, perm fs.FileMode) (io.WriteCloser, error) {
	params := w.newPermission(perm)
	params.Set("overwrite", "false")
	params.Set("createparent", "false")
	for key, value := range map[string]int64{"replication": w.site.Replication, "blocksize": w.site.BlockSize} {
		if value > 0 {
			params.Set(key, strconv.FormatInt(value, 10))
		}
	}
	var request *http.Request
	if err := w.call(ctx, webCall{opCreate, name, params}, func(response *http.Response) (err error) {
		request, err = w.redirect(ctx, response)
		return err
	}); err != nil {
		return nil, err
	}
	u := &upload{ctx: ctx, timeout: w.site.dataTimeout, wanted: make(chan struct{}), done: make(chan struct{})}
	go u.run(w, request)
	select {
	case <-u.wanted:
		return u, nil
	case <-u.done:
		return nil, u.err
	}
}

// upload is a request whose body is being written.
type upload struct {
	ctx     context.Context
	timeout time.Duration
	abort   context.CancelCauseFunc
	pipe    *io.PipeWriter
	wanted  chan struct{} // closed when the server asks for the body
	done    chan struct{} // closed when err is the outcome
	err     error
	closed  atomic.Bool
}

func (u *upload) run(w *WebHDFS, request *http.Request) {
	ctx, abort := context.WithCancelCause(u.ctx)
	body, pipe := io.Pipe()
	u.abort, u.pipe = abort, pipe
	context.AfterFunc(ctx, func() { body.Close() })
	defer close(u.done)
	defer abort(nil)

	request = request.WithContext(ctx)
	request.Body = &announcedReader{body, sync.OnceFunc(func() { close(u.wanted) })}
	request.ContentLength = -1
	request.Close = true // so that a refusal is not followed by the body
	request.Header.Set("Expect", "100-continue")
	request.Header.Set("Content-Type", "application/octet-stream")
	response, err := w.exchange(request)
	if err != nil {
		u.err = dataNodeError(request.WithContext(u.ctx), err)
		return
	}
	response.Body.Close()
	if response.StatusCode != http.StatusCreated || !u.closed.Load() {
		u.err = errNotWebHDFS
	}
}

func (u *upload) Write(p []byte) (int, error) {
	if u.closed.Load() {
		return 0, fs.ErrClosed
	}
	if err := u.ctx.Err(); err != nil || len(p) == 0 {
		return 0, err
	}
	// The timeout is for a piece, not for all of a large p.
	written := 0
	for piece := range slices.Chunk(p, 1<<20) {
		stall := time.AfterFunc(u.timeout, func() { u.abort(errStalled) })
		n, err := u.pipe.Write(piece)
		stall.Stop()
		if written += n; err != nil {
			<-u.done
			return written, cmp.Or(u.err, err)
		}
	}
	return written, nil
}

func (u *upload) Close() error {
	if u.closed.Swap(true) {
		return fs.ErrClosed
	}
	u.pipe.CloseWithError(u.ctx.Err())
	<-u.done
	return u.err
}

// announcedReader tells when it is first read.
type announcedReader struct {
	io.ReadCloser
	announce func()
}

func (r *announcedReader) Read(p []byte) (int, error) {
	r.announce()
	return r.ReadCloser.Read(p)
}
