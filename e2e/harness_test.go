// Package e2e tests the two commands as a user runs them. The test binary is both.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/cmd/howdah/cli"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/proc"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/launcher"
)

func TestMain(m *testing.M) {
	syscall.Umask(0o022) // As on HDFS.
	testscript.Main(m, map[string]func(){
		"howdah":          func() { os.Exit(cli.Main(actions.Builtin())) },
		"howdah-launcher": func() { os.Exit(launcher.Main(actions.Builtin())) },
	})
}

// patience is how long a test waits for something that must happen. It measures nothing.
const patience = 90 * time.Second

// world is a folder to work in, with a state folder of its own.
type world struct {
	t   *testing.T
	dir string
	// env is the environment of its commands. It names no cluster and no server.
	env []string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{t: t, dir: t.TempDir()}
	w.env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "HOWDAH_") || strings.HasPrefix(pair, "HADOOP_")
	})
	mark := "E2E_WORLD=" + w.dir
	w.env = append(w.env, "HOWDAH_HOME="+w.home(), "XDG_CONFIG_HOME="+w.path("config"), mark)
	// Launchers outlive what starts them, so a test that fails could leave some.
	t.Cleanup(func() { assert.NoError(t, proc.Family{Mark: mark}.Kill(context.Background(), func(string) {})) })
	return w
}

func (w *world) path(name ...string) string { return filepath.Join(w.dir, filepath.Join(name...)) }
func (w *world) home() string               { return w.path("state") }

func (w *world) write(name, content string) {
	w.t.Helper()
	require.NoError(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	require.NoError(w.t, os.WriteFile(w.path(name), []byte(content), 0o666))
}

// read returns "" for a file that does not exist.
func (w *world) read(name string) string {
	data, _ := os.ReadFile(w.path(name))
	return string(data)
}

func (w *world) eventually(what string, condition func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(5 * time.Millisecond) {
		require.False(w.t, time.Now().After(deadline), "gave up waiting until %s", what)
	}
}

// awaitProcess returns the process whose id a script writes to a file, as a line.
func (w *world) awaitProcess(file string) proc.ID {
	w.t.Helper()
	w.eventually(file+" is written", func() bool { return strings.HasSuffix(w.read(file), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(w.read(file)))
	require.NoError(w.t, err)
	id, err := proc.Identify(pid)
	require.NoError(w.t, err)
	return id
}

// command is a run of howdah.
type command struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr sharedBuffer
	// status is the exit status, once wait has returned.
	status int
}

type sharedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *sharedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *sharedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// start runs howdah in the background.
func (w *world) start(args ...string) *command {
	w.t.Helper()
	c := &command{t: w.t, cmd: exec.Command("howdah", args...)}
	c.cmd.Dir, c.cmd.Env, c.cmd.Stdout, c.cmd.Stderr = w.dir, w.env, &c.stdout, &c.stderr
	require.NoError(w.t, c.cmd.Start())
	return c
}

func (c *command) wait() *command {
	c.t.Helper()
	limit := time.AfterFunc(patience, func() { _ = c.cmd.Process.Signal(syscall.SIGQUIT) })
	err := c.cmd.Wait()
	require.True(c.t, limit.Stop(), "%v did not end:\n%s", c.cmd.Args, &c.stderr)
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(c.t, err)
	}
	c.status = c.cmd.ProcessState.ExitCode()
	return c
}

// signal sends sig, and waits for the command to end.
func (c *command) signal(sig os.Signal) *command {
	c.t.Helper()
	require.NoError(c.t, c.cmd.Process.Signal(sig))
	return c.wait()
}

func (c *command) expect(status int) *command {
	c.t.Helper()
	require.Equal(c.t, status, c.status, "%v\n%s%s", c.cmd.Args, &c.stdout, &c.stderr)
	return c
}

// job reads what --json printed.
func (c *command) job() *view.Job {
	c.t.Helper()
	job := new(view.Job)
	require.NoError(c.t, json.Unmarshal([]byte(c.stdout.String()), job), "%s", &c.stderr)
	return job
}

// howdah runs howdah to its end.
func (w *world) howdah(args ...string) *command {
	w.t.Helper()
	return w.start(args...).wait()
}

func (w *world) status(id string) *view.Job {
	w.t.Helper()
	return w.howdah("status", id, "--json").expect(0).job()
}

// history also checks that the events have no gap.
func (w *world) history(id string) []history.Event {
	w.t.Helper()
	var events []history.Event
	for event, err := range history.All(history.NewJSONReader(strings.NewReader(w.howdah("history", id).expect(0).stdout.String()))) {
		require.NoError(w.t, err)
		events = append(events, event)
		require.EqualValues(w.t, len(events), event.Seq)
	}
	return events
}

func actionOf(t *testing.T, job *view.Job, name string) view.Action {
	t.Helper()
	i := slices.IndexFunc(job.Actions, func(a view.Action) bool { return a.Name == name })
	require.GreaterOrEqual(t, i, 0, "the job has not reached %s", name)
	return job.Actions[i]
}

func attemptStatuses(action view.Action) (statuses []string) {
	for _, attempt := range action.Attempts {
		statuses = append(statuses, string(attempt.Status))
	}
	return statuses
}

// workflowXML returns a definition that starts at first, and has the nodes "fail" and "end".
func workflowXML(first string, nodes ...string) string {
	return fmt.Sprintf(`<workflow-app xmlns="uri:oozie:workflow:1.0" name="test"><start to="%s"/>
%s
<kill name="fail"><message>${wf:errorMessage(wf:lastErrorNode())}</message></kill><end name="end"/></workflow-app>`, first, strings.Join(nodes, "\n"))
}

// actionXML returns an action that goes to "fail" on an error. Attributes may follow the name after a quote.
func actionXML(name, body, next string) string {
	return fmt.Sprintf(`<action name="%s">%s<ok to="%s"/><error to="fail"/></action>`, name, body, next)
}

// shellXML returns a body that runs script, with sh, in the world's folder.
func (w *world) shellXML(prepare, script string) string {
	return fmt.Sprintf(`<shell xmlns="uri:oozie:shell-action:1.0"><prepare>%s</prepare><exec>sh</exec>`+
		`<argument>-c</argument><argument><![CDATA[cd '%s'; %s]]></argument></shell>`, prepare, w.dir, script)
}

// until is a script that waits for a file to exist.
func until(file string) string { return fmt.Sprintf("until [ -e %s ]; do sleep 0.02; done", file) }
