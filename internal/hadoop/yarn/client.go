package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// The classes of a [Client]'s errors.
var (
	// ErrUnavailable means that no active ResourceManager, or not the node in
	// question, answered. The call may have taken effect, and is safe to repeat.
	ErrUnavailable = errors.New("YARN is unavailable")
	// ErrNotFound means that YARN has never known the thing, or has forgotten it.
	ErrNotFound = errors.New("YARN does not know it")
	// ErrRefused means that the call is wrong or forbidden, so repeating it is useless.
	ErrRefused = errors.New("refused")
)

// Client calls the active ResourceManager as one user. Each call tries each
// ResourceManager at most once, starting with the one that answered last: how
// long to wait for a cluster is the caller's choice. It is safe for concurrent use.
type Client struct {
	site     site
	user     string
	rest     *hadoop.REST
	scheme   string
	managers []string     // host:port
	active   atomic.Int64 // the index of the manager that answered last
}

// NewClient returns a client of the cluster that the site files' properties describe. It calls nothing.
func NewClient(conf func(key string) (string, bool), user string) (*Client, error) {
	s := site(conf)
	if user == "" {
		return nil, errors.New("a client of YARN needs a user's name")
	}
	if err := s.checkAuthentication(); err != nil {
		return nil, err
	}
	scheme, port := s.web()
	managers, err := s.addresses(port)
	if err != nil {
		return nil, err
	}
	return &Client{site: s, user: user, rest: hadoop.NewREST(user), scheme: scheme, managers: managers}, nil
}

const clusterPath = "/ws/v1/cluster"

func (c *Client) get(ctx context.Context, path string, query url.Values, reply any) error {
	return c.call(ctx, http.MethodGet, url.URL{Path: clusterPath + path, RawQuery: query.Encode()}, nil, reply)
}

// call finds the active ResourceManager and sends it a request. A redirect only
// changes the order in which the configured ones are tried.
func (c *Client) call(ctx context.Context, method string, target url.URL, request, reply any) error {
	first := int(c.active.Load())
	untried := slices.Concat(c.managers[first:], c.managers[:first])
	var failures []string
	for len(untried) > 0 {
		target.Scheme, target.Host, untried = c.scheme, untried[0], untried[1:]
		err := c.rest.Call(ctx, method, target, request, reply)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if info, ok := reply.(*infoReply); ok && err == nil && !info.isActive() {
			failures = append(failures, target.Host+": it is "+strings.ToLower(info.ClusterInfo.HAState))
			continue
		}
		if answered(err) {
			c.active.Store(int64(slices.Index(c.managers, target.Host)))
			return classify(err)
		}
		why, referral := passedOver(err)
		failures = append(failures, target.Host+": "+why)
		if at := slices.Index(untried, referral); at > 0 {
			untried[0], untried[at] = untried[at], untried[0]
		}
	}
	return fmt.Errorf("%w: no active ResourceManager answered (%s); check that one is running, and its address in yarn-site.xml",
		ErrUnavailable, strings.Join(failures, "; "))
}

// answered reports whether a call's outcome is the verdict of a working server.
func answered(err error) bool {
	return err == nil || slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, hadoop.HTTPStatus(err))
}

func classify(err error) error {
	switch hadoop.HTTPStatus(err) {
	case 0:
		return err
	case http.StatusNotFound:
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	case http.StatusUnauthorized:
		return fmt.Errorf("%w by YARN: %w; Howdah has only simple authentication, not Kerberos", ErrRefused, err)
	default:
		return fmt.Errorf("%w by YARN: %w", ErrRefused, err)
	}
}

// passedOver says why a ResourceManager was of no use, and which it referred to, if any.
func passedOver(err error) (why, referral string) {
	reply, ok := errors.AsType[*hadoop.HTTPError](err)
	if !ok || reply.Status != http.StatusTemporaryRedirect {
		return err.Error(), ""
	}
	if location, err := url.Parse(reply.Location); err == nil && location.Host != "" {
		return "it is a standby, and refers to " + location.Host, location.Host
	}
	return "it is a standby", ""
}

// Active returns the web address of the active ResourceManager, as host:port.
func (c *Client) Active(ctx context.Context) (string, error) {
	if err := c.get(ctx, "/metrics", nil, &struct{}{}); err != nil {
		return "", err
	}
	return c.managers[c.active.Load()], nil
}

// Setting returns the value that a ResourceManager has for a property, be it
// Hadoop's default, or [ErrNotFound]. A site may refuse this to all but admins.
func (c *Client) Setting(ctx context.Context, key string) (string, error) {
	var reply struct{ Property struct{ Value string } }
	err := c.call(ctx, http.MethodGet, settingURL(key), nil, &reply)
	return reply.Property.Value, err
}

func settingURL(key string) url.URL {
	return url.URL{Path: "/conf", RawQuery: url.Values{"name": {key}}.Encode()}
}

// AskMaster reads JSON from the web service of a running application's master,
// through YARN's proxy. It fails with [ErrUnavailable] while no master serves.
func (c *Client) AskMaster(ctx context.Context, id, path string, reply any) error {
	if err := checkID(id); err != nil {
		return err
	}
	through := func(proxy string) error {
		return c.ask(ctx, "the master of "+id, proxy, url.URL{Path: "/proxy/" + id + path, RawQuery: "proxyapproved=true"}, reply)
	}
	if proxy := c.site.get("yarn.web-proxy.address"); hostIn(proxy) != "" {
		return through(proxy)
	}
	// Which ResourceManager is active is asked only after a failure, to spare a request.
	last := c.managers[c.active.Load()]
	failure := through(last)
	if failure == nil || len(c.managers) == 1 {
		return failure
	}
	active, err := c.Active(ctx)
	switch {
	case err != nil:
		return err
	case active == last:
		return failure
	}
	return through(active)
}

// ask reads from a single server, which errors call who.
func (c *Client) ask(ctx context.Context, who, address string, target url.URL, reply any) error {
	target.Scheme, target.Host = c.scheme, address
	err := c.rest.Call(ctx, http.MethodGet, target, nil, reply)
	if answered(err) || ctx.Err() != nil {
		return classify(err)
	}
	return fmt.Errorf("%w: no answer from %s at %s: %w", ErrUnavailable, who, address, err)
}

type infoReply struct{ ClusterInfo struct{ HAState string } }

func (r *infoReply) isActive() bool {
	return r.ClusterInfo.HAState == "ACTIVE" || r.ClusterInfo.HAState == ""
}

// recovered returns nil once the ResourceManager has all its applications back. For
// a moment after it starts, it answers as if there were none.
func (c *Client) recovered(ctx context.Context) error {
	return c.get(ctx, "/info", nil, new(infoReply))
}

// aboutApplication makes a call, and believes a 404 only from a ResourceManager that has recovered.
func (c *Client) aboutApplication(ctx context.Context, call func() error) error {
	if err := call(); !errors.Is(err, ErrNotFound) {
		return err
	}
	if err := c.recovered(ctx); err != nil {
		return err
	}
	return call()
}
