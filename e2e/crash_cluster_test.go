//go:build cluster

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// The state folder is a small file system in a mount namespace of the server's own.
func TestAFullDiskIsWaitedOut(t *testing.T) {
	t.Parallel()
	o := newOrdeal(newWorld(t))
	require.NoError(t, os.Mkdir(o.home(), 0o700))
	o.server = &command{t: t, cmd: exec.Command("unshare", "--map-root-user", "--mount", "sh", "-c",
		`mount -t tmpfs -o size=48m none "$HOWDAH_HOME" && exec howdah server --listen 127.0.0.1:0`)}
	o.server.cmd.Env, o.server.cmd.Stderr = o.env, &o.server.stderr
	require.NoError(t, o.server.cmd.Start())
	o.state = home.Home(fmt.Sprintf("/proc/%d/root%s", o.server.cmd.Process.Pid, o.home()))
	o.awaitServer()

	o.underLoad(func() {
		for round := range 5 {
			o.awaitRuns(10)
			filler, err := os.Create(o.state.Path("filler"))
			require.NoError(t, err)
			// Whatever is freed meanwhile is taken too.
			for end := time.Now().Add(time.Second); time.Now().Before(end); {
				if _, err = filler.Write(make([]byte, 4096)); err != nil {
					time.Sleep(time.Millisecond)
				}
			}
			// The store first uses up the room in its own log.
			for submitted := 0; round == 0; submitted++ {
				require.Less(t, submitted, 1000)
				_, _ = filler.Write(make([]byte, 1<<20))
				if _, err := o.submit(t.Context()); err != nil {
					assert.Regexp(t, "disk is full|no space", err.Error())
					break
				}
			}
			require.NoError(t, filler.Close())
			require.NoError(t, os.Remove(filler.Name()))
		}
		o.awaitRuns(10)
	})
	o.verify()
}

// It stops a daemon, so it is not parallel.
func TestANameNodeThatGoesAwayIsWaitedFor(t *testing.T) {
	w := newClusterWorld(t)
	o := newOrdeal(w.world)
	o.properties["nameNode"], o.properties["data"] = w.nameNode, w.root.String()
	o.startServer()
	o.underLoad(func() {
		o.awaitRuns(10)
		testcluster.Control(t, "crash", "namenode")
		defer testcluster.Control(t, "up", "hdfs")
		o.eventually("status says what a job waits for", func() bool {
			running, err := o.Jobs(t.Context(), store.Filter{Statuses: []store.JobStatus{store.JobRunning}}, store.Page{Limit: 10})
			require.NoError(t, err)
			for _, job := range running.Workflows {
				if strings.Contains(o.howdah("status", job.ID).stdout.String(), "no answer from the NameNode") {
					return true
				}
			}
			return false
		})
		o.server.signal(syscall.SIGKILL)
		o.startServer()
	})
	o.verify()
}
