package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

func (w *WebHDFS) Open(ctx context.Context, name string, offset int64) (file io.ReadCloser, err error) {
	err = w.call(ctx, webCall{opOpen, name, url.Values{"offset": {strconv.FormatInt(offset, 10)}}}, func(response *http.Response) error {
		if response.StatusCode != http.StatusOK { // HttpFS sends the content itself
			request, err := w.redirect(ctx, response)
			if err != nil {
				return err
			}
			if response, err = w.exchange(request); err != nil {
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

// Create never overwrites, but the loser of a close race for a name learns of it
// only from Write or Close: a DataNode is silent until it has all the content.
func (w *WebHDFS) Create(ctx context.Context, name string, perm fs.FileMode) (io.WriteCloser, error) {
	if _, err := w.Status(ctx, name); err == nil {
		return nil, &RemoteError{Class: "FileAlreadyExistsException", Message: fs.ErrExist.Error()}
	} else if _, answered := errors.AsType[*RemoteError](err); !answered {
		return nil, err
	}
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
	u := w.startUpload(request)
	if err := w.awaitFile(ctx, name, u); err != nil {
		return nil, err
	}
	return u, nil
}

// awaitFile waits for an upload to make its file or be refused. It gives up
// without an error, since a gateway may hold a request back until its body ends.
func (w *WebHDFS) awaitFile(ctx context.Context, name string, u *upload) error {
	const patience = 3 * time.Second
	polls := &backoff.ExponentialBackOff{InitialInterval: 2 * time.Millisecond, Multiplier: 1.5, MaxInterval: patience / 10}
	for start := time.Now(); time.Since(start) < patience; {
		select {
		case <-u.done:
			return u.err
		case <-time.After(polls.NextBackOff()):
		}
		if _, err := w.Status(ctx, name); err == nil {
			break
		}
	}
	return nil
}

// upload is a request whose body is being written.
type upload struct {
	ctx     context.Context
	timeout time.Duration
	abort   context.CancelCauseFunc
	pipe    *io.PipeWriter
	closed  atomic.Bool
	done    chan struct{} // closed when err is the outcome
	err     error
}

func (w *WebHDFS) startUpload(request *http.Request) *upload {
	ctx, abort := context.WithCancelCause(request.Context())
	body, pipe := io.Pipe()
	context.AfterFunc(ctx, func() { body.Close() })
	u := &upload{ctx: request.Context(), timeout: w.site.dataTimeout, abort: abort, pipe: pipe, done: make(chan struct{})}
	request.Body, request.ContentLength = body, -1
	request.Header.Set("Expect", "100-continue") // which sends the headers ahead of the content
	request.Header.Set("Content-Type", "application/octet-stream")
	go func() {
		defer close(u.done)
		defer abort(nil)
		response, err := w.exchange(request.WithContext(ctx))
		if err != nil {
			u.err = dataNodeError(request, err)
			return
		}
		response.Body.Close()
		if response.StatusCode != http.StatusCreated || !u.closed.Load() {
			u.err = errNotWebHDFS
		}
	}()
	return u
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
