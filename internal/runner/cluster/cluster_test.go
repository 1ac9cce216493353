package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
)

// rig is a runner whose action directories are on the local disk, and whose
// ResourceManager starts nothing: a test plays the launchers' part.
type rig struct {
	t       *testing.T
	dir     string
	runner  *Runner
	cluster *actions.Cluster
	// slow delays the list of applications.
	slow time.Duration

	mu   sync.Mutex
	ids  int
	apps []*fakeApplication
}

type fakeApplication struct {
	ID, User, Queue, Diagnostics, ApplicationTags string
	State                                         yarn.State
}

// The queue root.me has room for a launcher and one child's master, and no more.
const schedulerReply = `{"scheduler":{"schedulerInfo":{"queues":{"queue":[
	{"queueName":"default","state":"RUNNING","maxEffectiveCapacity":{"memory":65536},"AMResourceLimit":{"memory":32768}},
	{"queueName":"me","state":"RUNNING","maxEffectiveCapacity":{"memory":3072},"AMResourceLimit":{"memory":3072}}]}}}}`

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, dir: t.TempDir()}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.write("conf/yarn-site.xml", string(launcher.MarshalConf(map[string]string{
		"yarn.resourcemanager.webapp.address": server.Listener.Addr().String(), "javax.jdo.option.ConnectionPassword": "sesame",
	})))
	var err error
	r.cluster, err = actions.Connect(actions.Site{User: "me", ConfDir: filepath.Join(r.dir, "conf")})
	require.NoError(t, err)
	r.runner = New(Options{Launcher: r.write("launcher", "binary"), MaxLaunchers: 10, Lease: time.Millisecond})
	return r
}

func (r *rig) write(name, content string) string {
	name = filepath.Join(r.dir, name)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(r.t, os.WriteFile(name+".new", []byte(content), 0o600))
	require.NoError(r.t, os.Rename(name+".new", name))
	return name
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	call := request.Method + " " + strings.TrimPrefix(request.URL.Path, "/ws/v1/cluster")
	if call == "GET /apps" {
		time.Sleep(r.slow)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var reply any
	switch call {
	case "GET /info", "GET /nodes":
		reply = struct{}{}
	case "GET /scheduler":
		reply = json.RawMessage(schedulerReply)
	case "POST /apps/new-application":
		r.ids++
		reply = map[string]string{"application-id": fmt.Sprint("application_1_", r.ids)}
	case "POST /apps":
		var s struct {
			ID   string                 `json:"application-id"`
			Tags struct{ Tag []string } `json:"application-tags"`
		}
		assert.NoError(r.t, json.NewDecoder(request.Body).Decode(&s))
		r.apps = append(r.apps, &fakeApplication{ID: s.ID, User: "me", Queue: "root.default", State: yarn.StateAccepted, ApplicationTags: strings.Join(s.Tags.Tag, ",")})
		reply = struct{}{}
	case "GET /apps":
		var live []*fakeApplication
		for _, app := range r.apps {
			if !(yarn.Application{State: app.State}).Ended() && strings.Contains(app.ApplicationTags, request.URL.Query().Get("applicationTags")) {
				live = append(live, app)
			}
		}
		reply = map[string]any{"apps": map[string]any{"app": live}}
	}
	for _, app := range r.apps {
		switch call {
		case "PUT /apps/" + app.ID + "/state":
			app.State, reply = yarn.StateKilled, struct{}{}
		case "GET /apps/" + app.ID:
			reply = map[string]any{"app": app}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if reply == nil {
		w.WriteHeader(http.StatusNotFound)
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (r *rig) submitted() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.apps)
}

// first waits for the first application, and changes it.
func (r *rig) first(change func(*fakeApplication)) {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return r.submitted() > 0 }, time.Minute, 5*time.Millisecond)
	r.mu.Lock()
	defer r.mu.Unlock()
	change(r.apps[0])
}

// claim has the first application take an action's attempt.
func (r *rig) claim(action string) {
	r.write("claim/holder.json", `{"container":{"application":"application_1_1","id":"container_1_1_01_000001"}}`)
	require.NoError(r.t, os.Rename(filepath.Join(r.dir, "claim"), filepath.Join(r.dir, "state/job", action, "attempt-0.1.0")))
}

// running is an attempt, and its observer.
type running struct {
	t      *testing.T
	cancel context.CancelCauseFunc
	ended  chan struct{}
	result launcher.Result

	mu        sync.Mutex
	reason    string
	placement store.Placement
}

func (r *rig) start(action string, placement store.Placement) *running {
	dir, err := launcher.OpenDir(r.cluster, dfs.Path{Scheme: "file", Name: filepath.Join(r.dir, "state/job", action)})
	require.NoError(r.t, err)
	work := &actions.Work{Container: actions.Container{MemoryMB: 1024}}
	require.NoError(r.t, dir.Write(r.t.Context(), launcher.Spec{Work: *work}))
	ctx, cancel := context.WithCancelCause(context.Background())
	a := &running{t: r.t, cancel: cancel, ended: make(chan struct{})}
	go func() {
		defer close(a.ended)
		a.result, _ = r.runner.Run(ctx, runner.Attempt{
			Root: "job", Cluster: r.cluster, Work: work, Dir: dir, Name: launcher.Attempt{Number: 1},
			Spool: launcher.Spool(filepath.Join(r.dir, "spool", action)), Placement: placement,
		}, a)
	}()
	r.t.Cleanup(func() { a.stop(runner.ErrDetached) })
	return a
}

func (a *running) stop(cause error) {
	a.cancel(cause)
	<-a.ended
}

func (*running) Events([]history.Event)         {}
func (a *running) Progress(p launcher.Progress) { a.Waiting(p.Waiting) }

func (a *running) Waiting(reason string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reason = reason
}

func (a *running) Place(_ context.Context, p store.Placement) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.placement = p
	return nil
}

func (a *running) says(reason string) {
	a.t.Helper()
	require.EventuallyWithT(a.t, func(t *assert.CollectT) {
		a.mu.Lock()
		defer a.mu.Unlock()
		assert.Contains(t, a.reason, reason)
	}, 15*time.Second, 20*time.Millisecond)
}

func TestALauncherThatTakesNothingLosesTheAttemptAndGetsNoCompany(t *testing.T) {
	t.Parallel()
	for state, words := range map[yarn.State][2]string{
		yarn.StateFailed:   {"Exit code: 1\nLast 4096 bytes of stderr :\nhowdah-launcher: no route\n\nMore", "took the attempt: howdah-launcher: no route$"},
		yarn.StateFinished: {"", "it did not find it in .*/inbox-"},
	} {
		t.Run(string(state), func(t *testing.T) {
			r := newRig(t)
			a := r.start("a", store.Placement{})
			r.first(func(app *fakeApplication) { app.State = yarn.StateRunning })
			require.Never(t, func() bool { return r.submitted() > 1 }, 5*crewStall, 20*time.Millisecond)
			r.first(func(app *fakeApplication) { app.State, app.Diagnostics = state, words[0] })
			<-a.ended
			assert.Equal(t, launcher.Lost, a.result.Outcome)
			assert.Regexp(t, words[1], a.result.Message)
			assert.Equal(t, 1, r.submitted())
		})
	}
}

func TestASlowResourceManagerStillGetsALauncher(t *testing.T) {
	r := newRig(t)
	r.slow = viewAge + viewInterval
	r.start("a", store.Placement{}).says("has not answered yet")
	require.Eventually(t, func() bool { return r.submitted() == 1 }, 4*viewAge, 20*time.Millisecond)
}

func TestTheLaunchersOwnReasonForWaitingShows(t *testing.T) {
	r := newRig(t)
	a := r.start("a", store.Placement{})
	r.first(func(app *fakeApplication) { app.State = yarn.StateRunning })
	r.claim("a")
	r.write("state/job/a/attempt-0.1.0/progress.json@0", `{"waiting":"the metastore is away"}`)
	a.says("the metastore is away")
}

func TestAnAttemptWhoseFolderIsDeletedWaitsForItsLauncher(t *testing.T) {
	r := newRig(t)
	a := r.start("a", store.Placement{})
	r.first(func(app *fakeApplication) { app.State = yarn.StateRunning })
	r.claim("a")
	r.write("state/job/a/attempt-0.1.0/progress.json@0", `{"waiting":"claimed"}`)
	a.says("claimed")
	require.NoError(t, os.Rename(filepath.Join(r.dir, "state/job"), filepath.Join(r.dir, "trash")))
	require.Never(t, func() bool { return r.submitted() > 1 }, 5*crewStall, 20*time.Millisecond)
	r.first(func(app *fakeApplication) { app.State = yarn.StateFinished })
	<-a.ended
	assert.Contains(t, a.result.Message, "attempt-0.1.0 was deleted while the attempt ran")
}

func TestALauncherThatNoContainerCanHoldIsRefused(t *testing.T) {
	f, largest := new(fleet), yarn.Resources{MemoryMB: 2048, Cores: 2}
	require.NoError(t, f.checkSize(&crew{container: actions.Container{MemoryMB: 2048, Cores: 2}}, largest))
	require.ErrorContains(t, f.checkSize(&crew{container: actions.Container{MemoryMB: 2048}, task: true}, largest), "2560 MB")
	require.ErrorContains(t, f.checkSize(&crew{container: actions.Container{Cores: 3}}, largest), "oozie.launcher.vcores")
}

func TestEveryAttemptSaysWhyItsCrewsLauncherDoesNotStart(t *testing.T) {
	r := newRig(t)
	a, b := r.start("a", store.Placement{}), r.start("b", store.Placement{})
	r.first(func(app *fakeApplication) { app.Diagnostics = "the queue is full" })
	a.says("the queue is full")
	b.says("the queue is full")
}

func TestRoomIsKeptInTheQueueThatTheSchedulerChose(t *testing.T) {
	r := newRig(t)
	a := r.start("a", store.Placement{})
	r.first(func(app *fakeApplication) { app.Queue, app.Diagnostics = "root.me", "placed" })
	a.says("placed")
	r.first(func(app *fakeApplication) { app.State = yarn.StateRunning })
	r.claim("a")
	r.start("b", store.Placement{}).says("no room for a child job: application masters may hold only 3072 MB of the queue root.me")
}

func TestALauncherLargerThanItsQueueHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	r.apps = []*fakeApplication{{
		ID: "application_0_1", User: "other", Queue: "root.default", State: yarn.StateAccepted,
		ApplicationTags: strings.Join([]string{launcher.Tag, launcherTag, footprint{master: 1 << 20}.tag()}, ","),
	}}
	r.start("a", store.Placement{})
	require.Eventually(t, func() bool { return r.submitted() == 2 }, 15*time.Second, 20*time.Millisecond)
}

func TestAKillEndsTheQueuedLauncherOfAnEarlierProcess(t *testing.T) {
	r := newRig(t)
	a := r.start("a", store.Placement{})
	r.first(func(*fakeApplication) {})
	a.stop(runner.ErrDetached)

	r.runner = New(r.runner.options)
	r.start("a", a.placement).stop(nil)
	r.runner.Release("job")
	r.first(func(app *fakeApplication) { assert.Equal(t, yarn.StateKilled, app.State) })
}

func TestAChildThatCannotGoOnIsExplained(t *testing.T) {
	r := newRig(t)
	own := yarn.Application{Queue: "root.me", AllocatedMB: 1024}
	for want, child := range map[string]yarn.Application{
		"maximum-am-resource-percent$": {State: yarn.StateAccepted, Diagnostics: "(Resource request: <memory:2048> exceeds maximum AM resource allowed)."},
		"is ACCEPTED: no node$":        {State: yarn.StateAccepted, Diagnostics: "no node"},
		"no room for a task of 1024":   {State: yarn.StateRunning, AllocatedMB: 2048},
		"^$":                           {State: yarn.StateRunning, AllocatedMB: 1024},
	} {
		child.Queue = own.Queue
		assert.Regexp(t, want, r.runner.fleet(r.cluster).childObstacle(t.Context(), own, child))
	}
}

func TestTheUploadedSiteFilesHoldNoPassword(t *testing.T) {
	r := newRig(t)
	file, err := r.runner.fleet(r.cluster).uploads()[launcher.SiteLink].open()
	require.NoError(t, err)
	site, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Contains(t, string(site), "yarn.resourcemanager.webapp.address")
	assert.NotContains(t, string(site), "sesame")
}
