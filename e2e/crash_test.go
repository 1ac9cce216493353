package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/client"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/proc"
	"github.com/howdah-project/howdah/internal/server"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
)

// ordeal is a server under load, to which a test does harm.
type ordeal struct {
	*world
	*client.Client
	// state is the state folder, as this process reaches it.
	state  home.Home
	server *command
	// properties are given to every job. They name its application and its data's folder.
	properties map[string]string

	mu           sync.Mutex
	acknowledged []string
}

// newOrdeal writes a workflow that uses every kind of step. Each program notes a run
// of itself, and notes a fault if it runs beside itself or prepare has not cleaned
// up after it. The <fs> action would lose the data if it were run again from the top.
func newOrdeal(w *world) *ordeal {
	o := &ordeal{world: w, state: home.Home(w.home()), properties: map[string]string{
		workflows.AppPathProperty: "file://" + w.path("app"), "nameNode": "file:///", "data": w.path("data"),
	}}
	o.Client = client.New(client.Options{Locate: func() (client.Endpoint, error) {
		record, err := server.Find(o.state)
		if err != nil {
			return client.Endpoint{}, err
		}
		token, err := auth.AdminToken(o.state)
		return client.Endpoint{URL: record.URL, Token: token}, err
	}})
	dirt := "file://" + w.path("dirt/${wf:id()}/NAME")
	program := func(name, next string) string {
		return actionXML(name+`" retry-max="50" retry-interval="0`, strings.ReplaceAll(w.shellXML(fmt.Sprintf(`<delete path="%s"/><mkdir path="%[1]s"/>`, dirt), `
			me=$HOWDAH_JOB/$HOWDAH_ACTION; echo $PPID >>launchers; echo $me >>runs
			exec 9>>dirt/$me.lock; flock -n 9 || echo "$me ran beside itself" >>faults
			mkdir dirt/$me/output || echo "$me found old output" >>faults
			sleep 0.0$(($$ % 5))`), "NAME", name), next)
	}
	global := func(xml string) string {
		return strings.Replace(xml, "<start", "<global><name-node>${nameNode}</name-node></global><start", 1)
	}
	w.write("app/workflow.xml", global(workflowXML("make",
		actionXML("make", `<fs><touchz path="${data}/${wf:id()}/source/part-0"/></fs>`, "f"),
		`<fork name="f"><path start="left"/><path start="sub"/></fork><join name="j" to="publish"/>`, program("left", "j"),
		actionXML("sub", `<sub-workflow><app-path>${wf:appPath()}/child.xml</app-path><propagate-configuration/></sub-workflow>`, "j"),
		actionXML("publish", strings.ReplaceAll(`<fs><delete path="@/target"/><move source="@/source" target="@/target"/><chmod path="@/target/part-0" permissions="600"/></fs>`,
			"@", "${data}/${wf:id()}"), "last"),
		program("last", "end"))))
	w.write("app/child.xml", workflowXML("inner", program("inner", "end")))
	return o
}

func (o *ordeal) startServer() {
	o.t.Helper()
	o.server = o.start("server", "--listen", "127.0.0.1:0")
	o.awaitServer()
}

func (o *ordeal) awaitServer() {
	o.t.Helper()
	o.eventually("the server listens", func() bool { return strings.Contains(o.server.stderr.String(), "listening") })
}

func (o *ordeal) submit(ctx context.Context) (string, error) {
	properties := workflows.Properties{}
	for name, value := range o.properties {
		properties.Set(name, value, "the test")
	}
	accepted, err := o.Submit(ctx, service.Submission{Properties: properties, Start: true})
	if err == nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.acknowledged = append(o.acknowledged, accepted.ID)
	}
	return accepted.ID, err
}

// underLoad keeps a few jobs running for as long as harm does.
func (o *ordeal) underLoad(harm func()) {
	ctx, stop := context.WithCancel(o.t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	load.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			// Either call may fail, and a job may be accepted with its reply lost.
			briefly, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
			if running, err := o.Jobs(briefly, store.Filter{Statuses: []store.JobStatus{store.JobRunning}}, store.Page{Limit: 1}); err == nil && running.Total < 8 {
				_, _ = o.submit(ctx)
			}
			cancel()
		}
	})
	harm()
}

func (o *ordeal) runs() []string { return strings.Fields(o.read("runs")) }

// awaitRuns waits until the programs have run n more times.
func (o *ordeal) awaitRuns(n int) {
	o.t.Helper()
	want := len(o.runs()) + n
	o.eventually("more programs have run", func() bool { return len(o.runs()) >= want })
}

// verify waits for every job, and returns how many attempts were lost. A program must
// have run once, and again only after an attempt that did not succeed.
func (o *ordeal) verify() (lost int) {
	t, ctx := o.t, o.t.Context()
	o.eventually("every job has ended", func() bool {
		running, err := o.Jobs(ctx, store.Filter{Statuses: []store.JobStatus{store.JobPrep, store.JobRunning}}, store.Page{Limit: 1})
		return err == nil && running.Total == 0
	})
	runs := map[string]int{}
	for _, name := range o.runs() {
		runs[name]++
	}
	require.NotEmpty(t, o.acknowledged)
	for ids := o.acknowledged; len(ids) > 0; ids = ids[1:] {
		job, err := o.Job(ctx, ids[0])
		require.NoError(t, err)
		require.Equal(t, store.JobSucceeded, job.Status, "%+v", job.Ending)
		attempts := 0
		for _, action := range job.Actions {
			attempts += len(action.Attempts)
			switch ran := runs[job.ID+"/"+action.Name]; action.Type {
			case "shell":
				lost += len(action.Attempts) - 1
				require.True(t, 1 <= ran && ran <= len(action.Attempts), "%s ran %d times in %v", action.ID, ran, attemptStatuses(action))
			case "sub-workflow":
				ids = append(ids, string(action.ExternalID))
			}
		}
		var seq int64
		for event, err := range o.History(ctx, job.ID, 0) {
			require.NoError(t, err)
			seq++
			require.Equal(t, seq, event.Seq)
			if event.Kind == "ATTEMPT" && event.Type == "FINISHED" {
				attempts--
			}
		}
		require.Zero(t, attempts, "history has the end of every attempt of %s once", job.ID)
	}
	assert.Empty(t, o.read("faults"))
	t.Logf("%d jobs, %d runs of programs, %d attempts lost", len(o.acknowledged), len(o.runs()), lost)
	o.server.signal(syscall.SIGTERM).expect(0)
	return lost
}

// seeded takes its seed from HOWDAH_SEED, for trying others.
func seeded(t *testing.T) *rand.Rand {
	seed, _ := strconv.ParseUint(os.Getenv("HOWDAH_SEED"), 10, 64)
	t.Log("seed", seed)
	return rand.New(rand.NewPCG(seed, 1))
}

func TestTheServerIsKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	o, random := newOrdeal(newWorld(t)), seeded(t)
	o.startServer()
	o.underLoad(func() {
		for range 200 {
			time.Sleep(time.Duration(random.Int64N(int64(100 * time.Millisecond))))
			o.server.signal(syscall.SIGKILL)
			o.startServer()
		}
	})
	assert.Zero(t, o.verify(), "so every program ran exactly once")
	o.assertTidy()
}

func TestLaunchersAreKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	o, random := newOrdeal(newWorld(t)), seeded(t)
	o.startServer()
	o.underLoad(func() {
		for i := range 100 {
			o.awaitRuns(1 + random.IntN(3))
			launchers := strings.Fields(o.read("launchers"))
			pid, err := strconv.Atoi(launchers[len(launchers)-1])
			require.NoError(t, err)
			// It may have left, and its id be another's.
			if id, err := proc.Identify(pid); err == nil && o.owns(pid) {
				time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond))))
				id.Signal(syscall.SIGKILL)
			}
			if i%10 == 0 {
				o.server.signal(syscall.SIGKILL)
				o.startServer()
			}
		}
	})
	assert.Positive(t, o.verify())
}

// owns reports whether a process descends from one of the world's commands.
func (w *world) owns(pid int) bool {
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return strings.Contains(string(environment), "E2E_WORLD="+w.dir+"\x00")
}

func TestSIGTERMLeavesLaunchersRunning(t *testing.T) {
	t.Parallel()
	o := newOrdeal(newWorld(t))
	o.slowChain()
	o.startServer()
	id, err := o.submit(t.Context())
	require.NoError(t, err)
	daemon := o.awaitProcess("daemon1")
	o.server.signal(syscall.SIGTERM).expect(0)
	assert.True(t, daemon.Alive())

	o.startServer()
	o.write("go", "")
	require.NoError(t, o.Wait(t.Context(), id))
	assert.Equal(t, store.JobSucceeded, o.status(id).Status)
	assert.Equal(t, "one\ntwo\nthree\n", o.read("runs"))
}

func TestWideForksWithAFailureAlwaysEnd(t *testing.T) {
	t.Parallel()
	o := newOrdeal(newWorld(t))
	o.write("app/workflow.xml", workflowXML("f", forkXML(50, func(i int) string {
		switch {
		case i == 25:
			return `<fs><chmod path="${data}/absent" permissions="700"/></fs>`
		case i%25 == 1:
			return o.shellXML("", "true")
		}
		return "<fs/>"
	})...))
	o.startServer()
	var killed atomic.Int32
	pool, ctx := errgroup.WithContext(t.Context())
	pool.SetLimit(4)
	for range 1000 {
		pool.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			id, err := o.submit(ctx)
			if err == nil {
				err = o.Wait(ctx, id)
			}
			if err != nil {
				return err
			}
			job, err := o.Job(ctx, id)
			if err == nil && job.Status == store.JobKilled && !slices.ContainsFunc(job.Actions, func(a view.Action) bool { return !a.Status.Ended() }) {
				killed.Add(1)
			}
			return err
		})
	}
	require.NoError(t, pool.Wait())
	assert.EqualValues(t, 1000, killed.Load())
	o.server.signal(syscall.SIGTERM).expect(0)
}
