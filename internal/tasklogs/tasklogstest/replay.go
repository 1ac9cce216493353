// Package tasklogstest replays a cluster's answers about applications and their
// logs. One server stands for the ResourceManager, the masters, a node and the history server.
package tasklogstest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Phase is how far an application's logs have got.
type Phase int

// The phases, in order.
const (
	Running Phase = iota
	// Aggregating has ended, and its logs are still on the node.
	Aggregating
	Aggregated
	Expired
)

// App is an application. Its containers are numbered as its attempts are, the master first.
type App struct {
	ID, User, Type string
	Tags           string
	Phase          Phase
	// Outcome counts once it has ended. A job that is KILLED leaves no history.
	Outcome string
	// Forgotten says that the ResourceManager no longer knows it.
	Forgotten bool
	Attempts  []Attempt
}

// Attempt is a container.
type Attempt struct {
	// Name is such as m_000001_0, or empty if it runs no task.
	Name, State, Diagnostics string
	Logs                     map[string]string
}

// Container returns the id of an attempt's container.
func (a *App) Container(attempt int) string {
	return fmt.Sprintf("%s_01_%06d", a.named("container"), attempt+1)
}

func (a *App) named(kind string) string { return strings.Replace(a.ID, "application", kind, 1) }

// Cluster serves until its test ends.
type Cluster struct {
	// Site holds the properties that lead to it, and ConfDir the same as site files.
	Site    map[string]string
	ConfDir string
	// Reads counts the requests for a log's contents.
	Reads atomic.Int64
	// Cut, if not 0, is how many bytes of a log are sent before the connection breaks.
	Cut atomic.Int64

	address string
	mu      sync.RWMutex
	apps    map[string]*App
	// tasks holds, by the task's id, the indexes of its attempts.
	tasks map[string][]int
}

// Start returns a cluster with no application.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{ConfDir: t.TempDir(), apps: map[string]*App{}, tasks: map[string][]int{}}
	server := httptest.NewServer(c.routes())
	t.Cleanup(server.Close)
	c.address = server.Listener.Addr().String()
	c.Site = map[string]string{"yarn.resourcemanager.webapp.address": c.address, "mapreduce.jobhistory.webapp.address": c.address}
	var properties strings.Builder
	for name, value := range c.Site {
		fmt.Fprintf(&properties, "<property><name>%s</name><value>%s</value></property>", name, value)
	}
	for file, text := range map[string]string{"core-site.xml": "", "yarn-site.xml": properties.String()} {
		require.NoError(t, os.WriteFile(filepath.Join(c.ConfDir, file), []byte("<configuration>"+text+"</configuration>"), 0o600))
	}
	return c
}

// Put adds an application or, after calling change, takes in what that has changed.
func (c *Cluster) Put(app *App, change ...func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range change {
		f()
	}
	c.apps[app.ID] = app
	tasks := map[string][]int{}
	for i, attempt := range app.Attempts {
		if attempt.Name != "" {
			tasks[app.taskOf(attempt)] = append(tasks[app.taskOf(attempt)], i)
		}
	}
	maps.Copy(c.tasks, tasks)
}

func (a *App) taskOf(attempt Attempt) string {
	return a.named("task") + "_" + attempt.Name[:strings.LastIndexByte(attempt.Name, '_')]
}

// appOf returns the application that an id of any kind belongs to.
func (c *Cluster) appOf(id string) *App {
	if parts := strings.Split(id, "_"); len(parts) >= 3 {
		return c.apps["application_"+parts[1]+"_"+parts[2]]
	}
	return nil
}

func (c *Cluster) locked(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.RLock()
		defer c.mu.RUnlock()
		next.ServeHTTP(w, r)
	})
}
