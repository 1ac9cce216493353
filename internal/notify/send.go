package notify

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

// A URL often holds a token, so no error made here has more of one than its host.

// errRefused is for a URL that is not worth trying again.
var errRefused = errors.New("the URL is not called")

const (
	maxRedirects = 5
	// maxReply is how much of a reply is read, so that its connection can be used again.
	maxReply = 16 << 10
)

// sandboxKey marks, in its context, the request of a job in a sandbox.
type sandboxKey struct{}

func newClient(options Options) *http.Client {
	return &http.Client{
		Timeout: options.Timeout,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxResponseHeaderBytes: maxReply, TLSHandshakeTimeout: options.Timeout,
			DialContext:  (&net.Dialer{Timeout: options.Timeout}).DialContext,
			MaxIdleConns: options.Workers, MaxIdleConnsPerHost: options.Workers, IdleConnTimeout: options.Timeout,
		},
		CheckRedirect: func(request *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return http.ErrUseLastResponse
			}
			request.Header.Del("Referer")
			return vet(request.URL, request.Context().Value(sandboxKey{}) == true)
		},
	}
}

// vet keeps a rehearsal from telling a real receiver that a job has run.
func vet(target *url.URL, sandboxed bool) error {
	switch name := target.Hostname(); {
	case target.Scheme != "http" && target.Scheme != "https" || name == "":
		return fmt.Errorf("%w: begin it with http:// or https:// and a host", errRefused)
	case sandboxed && name != "localhost" && !net.ParseIP(name).IsLoopback():
		return fmt.Errorf("%w: a job in a sandbox notifies only localhost", errRefused)
	}
	return nil
}

func (n *Notifier) send(notice notice) error {
	request, err := http.NewRequestWithContext(context.WithValue(n.ctx, sandboxKey{}, notice.sandboxed), http.MethodGet, notice.url(), nil)
	if err != nil {
		return fmt.Errorf("%w: it is malformed; percent-encode its odd characters", errRefused)
	}
	if err := vet(request.URL, notice.sandboxed); err != nil {
		return err
	}
	host := request.URL.Host
	return n.slots.hold(n.ctx, host, func() error {
		response, err := n.client.Do(request)
		if err != nil {
			return fmt.Errorf("call %s: %w", host, Discreet(err))
		}
		defer response.Body.Close()
		_, _ = io.CopyN(io.Discard, response.Body, maxReply)
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answered %d, and not 200", host, response.StatusCode)
		}
		return nil
	})
}

// Discreet returns the cause of a failed request. Other errors may quote the URL, or a reply that repeats it.
func Discreet(err error) error {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failure
	}
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() {
		return errors.New("no answer in time")
	} else if ok && errors.Is(err, errRefused) {
		return fmt.Errorf("it redirects, and %w", failure.Err)
	}
	return errors.New("no valid HTTP reply")
}
