package notify

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

// receiver notes each request, and then has answer reply to it.
type receiver struct {
	*httptest.Server
	mu   sync.Mutex
	uris []string
}

func newReceiver(t *testing.T, answer http.HandlerFunc) *receiver {
	r := new(receiver)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		r.uris = append(r.uris, request.RequestURI)
		r.mu.Unlock()
		answer(w, request)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) got() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.uris)
}

func accept(http.ResponseWriter, *http.Request) {}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// newNotifier also returns its log, which may be read after Close.
func newNotifier(options Options) (*Notifier, *bytes.Buffer) {
	log := new(bytes.Buffer)
	options.Logger = slog.New(slog.NewTextHandler(log, nil))
	return New(options), log
}

// update names one URL for both kinds of notice.
func update(job, url string, events ...history.Event) engine.Update {
	properties := workflows.Properties{}
	properties.Set(WorkflowProperty, url, "")
	properties.Set(ActionProperty, url, "")
	return engine.Update{Change: store.Change{Job: &store.Job{ID: job}, Events: events}, App: &app.App{Job: &workflows.Job{Properties: properties}}}
}

var (
	started = history.Event{Kind: history.KindJob, Type: history.Started}
	ended   = history.Event{Kind: history.KindJob, Type: history.Finished, Outcome: history.Outcome{Status: "KILLED"}}
)

func nodeEnded(name, status, transition string) history.Event {
	return history.Event{Kind: history.KindAction, Type: history.Finished, Action: name, Outcome: history.Outcome{Status: status, Transition: transition}}
}

func TestTokensAreEncoded(t *testing.T) {
	r := newReceiver(t, accept)
	n, _ := newNotifier(Options{})
	u := update("a b&c=$status", r.URL+"/$jobId?n=$nodeName&s=$status&p=$parentId",
		history.Event{Kind: history.KindJob, Type: history.Suspended}, history.Event{Kind: history.KindJob, Type: history.Recovered},
		history.Event{Kind: history.KindJob, Type: history.Resumed}, nodeEnded("x/#y", "FAILED", ""))
	u.Job.Parent = "c@1"
	n.Observe(u)
	require.NoError(t, n.Close(t.Context()))
	assert.Equal(t, []string{
		"/a%20b%26c%3D%24status?n=$nodeName&s=SUSPENDED&p=c%401", "/a%20b%26c%3D%24status?n=$nodeName&s=RUNNING&p=c%401",
		"/a%20b%26c%3D%24status?n=x%2F%23y&s=S%3AFAILED&p=$parentId",
	}, r.got())
}

func TestRetriesKeepTheOrder(t *testing.T) {
	var calls atomic.Int32
	done := make(chan struct{})
	r := newReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) < 4 {
			w.WriteHeader(http.StatusNoContent)
		} else if calls.Load() == 5 {
			close(done)
		}
	})
	n, log := newNotifier(Options{Retries: []time.Duration{0, time.Millisecond, 2 * time.Millisecond}})
	n.Observe(update("a", r.URL+"/$status", started))
	n.Observe(update("a", r.URL+"/$status", ended))
	<-done
	require.NoError(t, n.Close(t.Context()))
	assert.Equal(t, []string{"/RUNNING", "/RUNNING", "/RUNNING", "/RUNNING", "/KILLED"}, r.got())
	assert.Empty(t, log.String())
}

func TestFailuresAreLoggedWithoutTheURL(t *testing.T) {
	redirect := func(to string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusFound)
		}
	}
	echo := func(w http.ResponseWriter, r *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
			fmt.Fprintf(conn, "%s\r\n", r.RequestURI)
			conn.Close()
		}
	}
	for name, c := range map[string]struct {
		answer   http.HandlerFunc
		scheme   string
		path     string
		requests int
		cause    string
	}{
		"refused":      {http.NotFound, "http", "", 4, "answered 404"},
		"garbled":      {echo, "http", "", 4, "no valid HTTP reply"},
		"bad redirect": {redirect("%zz/s3cret"), "http", "", 4, "no valid HTTP reply"},
		"to a file":    {redirect("file:///s3cret"), "http", "", 1, "it redirects"},
		"endless":      {redirect("/s3cret"), "http", "", 4 * (1 + maxRedirects), "answered 302"},
		"not HTTP":     {accept, "ftp", "", 0, "begin it with http://"},
		"malformed":    {accept, "http", "%zz", 0, "malformed"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReceiver(t, c.answer)
			n, log := newNotifier(Options{})
			n.Observe(update("a", fmt.Sprintf("%s://s3cret:s3cret@%s/s3cret%s?token=s3cret", c.scheme, r.Listener.Addr(), c.path), ended))
			require.NoError(t, n.Close(t.Context()))
			assert.Len(t, r.got(), c.requests)
			assert.Contains(t, log.String(), c.cause)
			assert.NotContains(t, log.String(), "s3cret")
		})
	}
}

func TestASilentReceiverTimesOut(t *testing.T) {
	n, log := newNotifier(Options{Timeout: time.Millisecond})
	n.Observe(update("a", newReceiver(t, hang).URL+"/s3cret", ended))
	require.NoError(t, n.Close(t.Context()))
	assert.Contains(t, log.String(), "gave up")
	assert.NotContains(t, log.String(), "s3cret")
}

func TestARedirectDoesNotPassTheURLOn(t *testing.T) {
	last := newReceiver(t, func(_ http.ResponseWriter, r *http.Request) { assert.Empty(t, r.Referer()) })
	first := newReceiver(t, http.RedirectHandler(last.URL, http.StatusFound).ServeHTTP)
	n, _ := newNotifier(Options{})
	n.Observe(update("a", first.URL+"/s3cret", ended))
	require.NoError(t, n.Close(t.Context()))
	assert.Equal(t, []string{"/"}, last.got())
}

func TestASandboxReachesOnlyThisMachine(t *testing.T) {
	u := update("a", "unused", ended)
	u.App.Site.Sandbox = "/rehearsal"
	assert.True(t, noticesOf(u)[0].sandboxed)
	for host, allowed := range map[string]bool{"localhost:1": true, "127.0.0.1": true, "[::1]:1": true, "example.invalid": false, "localhost.invalid": false} {
		target := &url.URL{Scheme: "http", Host: host}
		assert.Equal(t, allowed, vet(target, true) == nil, host)
		assert.NoError(t, vet(target, false))
	}
}

func TestASlowReceiverHoldsUpNobodyElse(t *testing.T) {
	arrived := make(chan struct{})
	slow := newReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		hang(w, r)
	})
	quick := newReceiver(t, func(http.ResponseWriter, *http.Request) { close(arrived) })
	n, _ := newNotifier(Options{Workers: 4, Timeout: time.Hour})
	for i := range 10 {
		n.Observe(update(fmt.Sprint(i), slow.URL, ended))
	}
	<-arrived
	n.Observe(update("other", quick.URL, ended))
	<-arrived
	assert.Len(t, slow.got(), 1)
	assert.Len(t, quick.got(), 1)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorContains(t, n.Close(ctx), "notifications were not sent")
	assert.Empty(t, n.slots.hosts)
}

func TestAFullQueueKeepsRoomForTheEndOfAJob(t *testing.T) {
	release := make(chan struct{})
	r := newReceiver(t, func(http.ResponseWriter, *http.Request) { <-release })
	n, log := newNotifier(Options{Queue: 4})
	for i := range 100 {
		n.Observe(update("a", r.URL+"/$status", nodeEnded("node", "OK", fmt.Sprint(i))))
	}
	n.Observe(update("a", r.URL+"/$status", ended, started))
	close(release)
	require.NoError(t, n.Close(t.Context()))
	n.Observe(update("a", r.URL+"/late", started))
	assert.Equal(t, []string{"/T%3A0", "/T%3A1", "/T%3A2", "/KILLED"}, r.got())
	assert.Equal(t, 1, strings.Count(log.String(), "some are dropped"))
	assert.Contains(t, log.String(), "dropped=98")
	assert.Empty(t, n.queues)
}
