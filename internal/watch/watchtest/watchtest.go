// Package watchtest replays a cluster for the monitor: two ResourceManagers with their
// proxies, and a history server. Its replies have the form and the size of Hadoop's.
package watchtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Job is a MapReduce job whose maps all start when it is launched.
type Job struct {
	Name, User string
	// Tags has commas between them.
	Tags string
	Conf map[string]string
	Maps []Map
	// Queued is how long it has waited, and Age how long it has run since, when it is started.
	Queued, Age time.Duration
}

// Map is a task. It runs for as long as it Takes, or until the job is finished.
type Map struct {
	Takes   time.Duration
	Records int64
}

// Forever is what a map takes that never ends by itself.
const Forever = 1000 * time.Hour

type job struct {
	Job
	id              string
	launched, ended time.Time
	forgotten       bool
}

// Cluster is safe for concurrent use.
type Cluster struct {
	// ConfDir holds its site files.
	ConfDir string
	// Requests counts all that its servers have had.
	Requests atomic.Int64
	// HistoryDown makes the history server fail, and HistoryHangs never answer. No job can be changed while it hangs.
	HistoryDown, HistoryHangs atomic.Bool

	active atomic.Int64
	mu     sync.RWMutex
	jobs   map[string]*job
}

// Start serves a cluster with no jobs, until the test ends.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{ConfDir: t.TempDir(), jobs: map[string]*job{}}
	serve := func(handler http.Handler) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c.Requests.Add(1)
			c.mu.RLock()
			defer c.mu.RUnlock()
			handler.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	var site strings.Builder
	for key, value := range map[string]string{
		"yarn.resourcemanager.ha.enabled": "true", "yarn.resourcemanager.ha.rm-ids": "a,b",
		"yarn.resourcemanager.webapp.address.a": serve(c.manager(0)), "yarn.resourcemanager.webapp.address.b": serve(c.manager(1)),
		"mapreduce.jobhistory.webapp.address": serve(c.history()),
	} {
		fmt.Fprintf(&site, "<property><name>%s</name><value>%s</value></property>", key, value)
	}
	require.NoError(t, os.WriteFile(filepath.Join(c.ConfDir, "yarn-site.xml"), []byte("<configuration>"+site.String()+"</configuration>"), 0o666))
	return c
}

// Run starts a job, and returns its application's id.
func (c *Cluster) Run(described Job) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	j := &job{Job: described, id: fmt.Sprintf("_1700000000000_%04d", len(c.jobs)+1), launched: time.Now().Add(-described.Age)}
	c.jobs["job"+j.id] = j
	return "application" + j.id
}

func (c *Cluster) change(id string, change func(*job)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(c.jobs[strings.Replace(id, "application", "job", 1)])
}

// Finish makes a job succeed now.
func (c *Cluster) Finish(id string) { c.change(id, func(j *job) { j.ended = time.Now() }) }

// Forget leaves a finished job to the history server alone.
func (c *Cluster) Forget(id string) { c.change(id, func(j *job) { j.forgotten = true }) }

// FailOver makes the standby ResourceManager the active one.
func (c *Cluster) FailOver() { c.active.Store(1 - c.active.Load()) }
