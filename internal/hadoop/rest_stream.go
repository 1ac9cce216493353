package hadoop

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"
)

// stallLimit is how long a server may leave a streamed read waiting.
const stallLimit = 30 * time.Second

// Open gets a reply of any length, which may take any time as long as it moves. Its
// errors, and those of reading the reply, are those of [REST.Call].
func (r *REST) Open(ctx context.Context, target url.URL) (io.ReadCloser, error) {
	moving, cancel := context.WithCancelCause(ctx)
	s := &stream{ctx: ctx, cancel: cancel}
	call, err := r.newRequest(moving, http.MethodGet, target, nil)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	s.stall = time.AfterFunc(stallLimit, func() { cancel(errors.New("it has stopped answering")) })
	defer s.stall.Stop()
	unlimited := *r.client
	unlimited.Timeout = 0
	response, err := unlimited.Do(call) //nolint:bodyclose // The stream closes it.
	if err != nil {
		cancel(nil)
		return nil, unanswered(ctx, err)
	}
	if s.body = response.Body; response.StatusCode == http.StatusOK {
		return s, nil
	}
	defer s.Close()
	const maxRefusal = 64 << 10
	body, _ := io.ReadAll(io.LimitReader(s.body, maxRefusal)) // The status says enough without it.
	return nil, &HTTPError{Status: response.StatusCode, Reason: reasonIn(body, "HTTP "+response.Status), Location: response.Header.Get("Location")}
}

type stream struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	stall  *time.Timer
	body   io.ReadCloser
}

func (s *stream) Read(p []byte) (int, error) {
	s.stall.Reset(stallLimit)
	defer s.stall.Stop()
	n, err := s.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = unanswered(s.ctx, err)
	}
	return n, err
}

func (s *stream) Close() error {
	defer s.cancel(nil)
	return s.body.Close()
}
