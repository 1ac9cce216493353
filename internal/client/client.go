// Package client is the [service.Service] of a server, over HTTP. Its errors match
// those of [service.Local], and what reads goes on across a restart of the server.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/howdah-project/howdah/internal/api"
)

// ErrUnreachable is for a request that got no whole answer from the server.
var ErrUnreachable = errors.New("cannot reach the server")

// Endpoint is where a request goes, and its credential.
type Endpoint struct {
	// URL is the server's root, without /oozie.
	URL   string
	Token string
}

// Options say how to reach a server.
type Options struct {
	// Locate is called for each request, since a restarted server may have another address.
	Locate func() (Endpoint, error)
	TLS    *tls.Config
	// Direct passes over the environment's proxy.
	Direct bool
	// User is sent, where there is no token, to a server that trusts its callers.
	User string
	// As is the user for whom an admin acts.
	As string
	// Waiting, if set, hears that a read is about to wait for the server to come back.
	Waiting func(cause error)
}

// Client is safe for concurrent use.
type Client struct {
	Options
	http *http.Client
	// answered is set once the server has. Until then its absence is a mistake, not a restart.
	answered atomic.Bool
	// away is set while reads wait for the server.
	away atomic.Bool
}

// New returns a client. It connects at its first call.
func New(options Options) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = options.TLS
	if options.Direct {
		transport.Proxy = nil
	}
	return &Client{Options: options, http: &http.Client{
		Transport: transport,
		// The token goes to the one address that it is meant for.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

type request struct {
	method, path string
	query        url.Values
	contentType  string
	body         io.Reader
}

func get(path string, query url.Values) request {
	return request{method: http.MethodGet, path: path, query: query}
}

func post(path string, value any) request {
	data, _ := json.Marshal(value) // The API's own types always can be.
	return request{method: http.MethodPost, path: path, contentType: api.TypeJSON, body: bytes.NewReader(data)}
}

// send returns the body of a successful reply. An error in reading it is [ErrUnreachable].
func (c *Client) send(ctx context.Context, r request) (io.ReadCloser, error) {
	endpoint, err := c.Locate()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	out, err := http.NewRequestWithContext(ctx, r.method, endpoint.URL+r.path, r.body)
	if err != nil {
		return nil, err
	}
	query, _ := url.ParseQuery(r.query.Encode()) // A copy.
	if endpoint.Token != "" {
		out.Header.Set("Authorization", "Bearer "+endpoint.Token)
	} else if c.User != "" {
		query.Set("user.name", c.User)
	}
	if c.As != "" {
		query.Set("doAs", c.As)
	}
	if r.contentType != "" {
		out.Header.Set("Content-Type", r.contentType)
	}
	out.URL.RawQuery = query.Encode()
	reply, err := c.http.Do(out)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), unreachable(endpoint, r, errors.Unwrap(err)))
	}
	if reply.StatusCode >= http.StatusMultipleChoices {
		defer reply.Body.Close()
		return nil, refusal(endpoint, reply)
	}
	c.answered.Store(true)
	c.away.Store(false)
	return body{reply.Body}, nil
}

func unreachable(endpoint Endpoint, r request, cause error) error {
	advice := "start one with howdah server, or check HOWDAH_URL"
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		advice = "name its certificate's authority in the setting tls-ca"
	} else if op, ok := errors.AsType[*net.OpError](cause); r.method != http.MethodGet && (!ok || op.Op != "dial") {
		advice = "the request may have been carried out, so look at howdah jobs before you repeat it"
	}
	return fmt.Errorf("%w at %s: %w; %s", ErrUnreachable, endpoint.URL, cause, advice)
}

// maxRefusal bounds what is read of a reply that may not be Howdah's.
const maxRefusal = 4 << 20

func refusal(endpoint Endpoint, reply *http.Response) error {
	failure := &api.Error{Status: reply.StatusCode}
	switch {
	case json.NewDecoder(io.LimitReader(reply.Body, maxRefusal)).Decode(failure) == nil && failure.Reason != "":
		return failure
	case reply.StatusCode >= http.StatusBadGateway:
		return fmt.Errorf("%w behind %s, which answers %s", ErrUnreachable, endpoint.URL, reply.Status)
	}
	return fmt.Errorf("%s answers %s, and not as a Howdah server does; check the address, and whether it is http or https", endpoint.URL, reply.Status)
}

type body struct{ io.ReadCloser }

func (b body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: its reply broke off: %w", ErrUnreachable, err)
	}
	return n, err
}

// call sends r once, and decodes the reply into result unless that is nil.
func (c *Client) call(ctx context.Context, r request, result any) error {
	reply, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	defer reply.Close()
	data, err := io.ReadAll(reply)
	if err != nil || result == nil {
		return err
	}
	if err := json.Unmarshal(data, result); err != nil {
		return fmt.Errorf("the reply is not a Howdah server's; check the address: %w", err)
	}
	return nil
}

// patience is how long a read waits for a server that has gone away.
const patience = 10 * time.Minute

// persist repeats a read for as long as the server is away. Nothing that changes a job is ever repeated.
func (c *Client) persist(ctx context.Context, read func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, MaxInterval: 2 * time.Second, Multiplier: 1.5}
	_, err := backoff.Retry(ctx, func() (none struct{}, _ error) {
		switch err := read(); {
		case err == nil:
			return none, nil
		case ctx.Err() == nil && (errors.Is(err, api.ErrStopping) || errors.Is(err, ErrUnreachable) && c.answered.Load()):
			if c.answered.Store(true); !c.away.Swap(true) && c.Waiting != nil {
				c.Waiting(err)
			}
			return none, err
		default:
			return none, backoff.Permanent(err)
		}
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience))
	return err
}
