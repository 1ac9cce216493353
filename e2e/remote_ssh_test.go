//go:build cluster

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/proc"
	"github.com/howdah-project/howdah/internal/store"
)

func TestSSHArgumentsAndOutput(t *testing.T) {
	t.Parallel()
	s := startSSHD(newWorld(t))
	s.write(".bashrc", "echo banner=yes")
	s.write("show", `printf 'words='; printf '[%s]' "$@"; echo reporter:counter:far,words,$# >&2`)
	s.write("app/workflow.xml", workflowXML("whole",
		actionXML("whole", sshXML(s.host, "sh ~/show", `<arg>a  b</arg><arg>it's $HOME; *</arg><arg></arg><arg>"c d"</arg><arg>#</arg><capture-output/>`), "split"),
		actionXML("split", sshXML(s.host, "sh", `<args>~/show a  b</args><args>"c d" $HOME</args><capture-output/>`), "k"),
		`<kill name="k"><message>${toJsonStr(wf:actionData('whole'))}|${wf:actionData('split')['words']}</message></kill>`))
	job := s.run().wait().expect(1).job()
	assert.Equal(t, `{"words":"[a  b][it's $HOME; *][][c d][#]"}|[a][b][c][d][`+s.dir+`]`, job.Ending.Message)
	assert.EqualValues(t, 5, actionOf(t, job, "whole").Counters["far"]["words"])
}

func TestSSHFailures(t *testing.T) {
	t.Parallel()
	s := startSSHD(newWorld(t))
	fails := func(code, says string) {
		t.Helper()
		a := actionOf(t, s.run().wait().expect(1).job(), "a")
		assert.EqualValues(t, code, a.ErrorCode)
		assert.Contains(t, a.ErrorMessage, says)
	}
	s.script("setsid sleep 600 & echo $! >daemon; echo no luck >&2; exit 255")
	fails("E1111", "exit code 255: no luck")
	assert.False(t, s.alive("daemon"), "a failed command leaves nothing running")

	s.script("touch ran")
	s.write("sshd/authorized_keys", s.newKey("other"))
	fails("AUTH_FAILED", "authorized_keys")
	s.write("sshd/authorized_keys", s.read("keys/id_ed25519.pub"))
	for _, known := range []string{"", fmt.Sprintf("[127.0.0.1]:%d %s", s.port, s.read("other.pub"))} {
		s.write("keys/config", "StrictHostKeyChecking no")
		s.write("keys/known_hosts", known)
		fails("AUTH_FAILED", "the host's key is unknown or has changed")
	}
	assert.NoFileExists(t, s.path("ran"))

	s.host = fmt.Sprint("127.0.0.1:", freePort(t))
	s.script("true")
	fails("COULD_NOT_CONNECT", "Connection refused")
	assert.Equal(t, 4, strings.Count(s.howdah("logs", "last").stdout.String(), "Connection refused"))
	s.env = append(s.env, "PATH="+t.TempDir())
	fails("UNKNOWN_ERROR", "install the OpenSSH client")
}

// alive is for a process whose id is in a file, and which may be gone.
func (s *sshd) alive(file string) bool {
	pid, err := strconv.Atoi(strings.TrimSpace(s.read(file)))
	require.NoError(s.t, err)
	id, _ := proc.Identify(pid)
	return id.Alive()
}

// client returns the ssh process that is connected to the server, and its parent.
func (s *sshd) client() (ssh, launcher proc.ID) {
	pid := tool(s.t, "pgrep", "-f", fmt.Sprintf("ssh -F .* -p %d ", s.port))
	s.write("client", pid+"\n")
	s.write("launcher", tool(s.t, "ps", "-o", "ppid=", "-p", pid)+"\n")
	return s.awaitProcess("client"), s.awaitProcess("launcher")
}

func TestSSHWithTheCallersOwnSettings(t *testing.T) {
	t.Parallel()
	s := startSSHD(newWorld(t))
	// ssh finds ~/.ssh by the account's entry, so a wrapper stands in for that folder.
	program, err := exec.LookPath("ssh")
	require.NoError(t, err)
	s.write("own", fmt.Sprintf("HostName 127.0.0.1\nPort %d\nIdentityFile %s/id_ed25519\nUserKnownHostsFile %[2]s/known_hosts\nIdentityAgent none\n", s.port, s.path("keys")))
	s.write("bin/ssh", fmt.Sprintf("#!/bin/sh\nexec %s -F %s \"$@\"", program, s.path("own")))
	require.NoError(t, os.Chmod(s.path("bin/ssh"), 0o755))
	s.env, s.host = append(s.env, "PATH="+s.path("bin")+":"+os.Getenv("PATH")), "localhost"
	s.script("echo >>runs")
	s.howdah("run", "app").expect(0)
	assert.Contains(t, s.howdah("run", "app", "-D", "user.name=someone-else").expect(1).stdout.String(), "may not use this account's keys")
	assert.Equal(t, "\n", s.read("runs"))
}

func TestSSHSurvivesTheEngineAndLeavesItsDaemon(t *testing.T) {
	t.Parallel()
	s := startSSHD(newWorld(t))
	s.script(fmt.Sprintf("echo $$ >>runs; %s; (%s; seq 99999 && seq 99999 >&2 && touch spoke) &", until("go"), until("speak")))
	run := s.run()
	s.awaitProcess("runs")
	run.signal(syscall.SIGKILL)
	s.write("go", "")
	s.howdah("resume", "last").expect(0)
	assert.Equal(t, 1, strings.Count(s.read("runs"), "\n"))
	s.write("speak", "")
	s.eventually("the daemon has written to its output", func() bool { _, err := os.Stat(s.path("spoke")); return err == nil })
}

// stubborn starts processes that ignore SIGTERM, leave the session or forget their
// environment. A later run notes any of them that is still alive, and succeeds.
const stubborn = `if [ -e main ]; then ps -o stat= -p "$(cat main daemon bare | xargs)" | grep -v Z >beside; exit 0; fi
	trap '' TERM; (setsid sleep 600 & echo $! >daemon); (env -i sleep 600 & echo $! >bare); echo $$ >main; sleep 600`

func (s *sshd) stubbornIsDead() bool {
	return !s.alive("main") && !s.alive("daemon") && !s.alive("bare")
}

func TestSSHKill(t *testing.T) {
	t.Parallel()
	s := startSSHD(newWorld(t))
	s.script(stubborn)
	run := s.run()
	s.awaitProcess("main")
	assert.Equal(t, store.ActionKilled, actionOf(t, run.signal(os.Interrupt).expect(1).job(), "a").Status)
	s.eventually("the remote processes are dead", s.stubbornIsDead)
}

func TestSSHRetryNeverRunsBesideALostAttempt(t *testing.T) {
	t.Parallel()
	s := startSSHD(newWorld(t))
	s.script(stubborn)
	run := s.run()
	s.awaitProcess("main")
	_, launcher := s.client()
	launcher.Signal(syscall.SIGKILL)
	assert.Equal(t, []string{"LOST", "SUCCEEDED"}, attemptStatuses(actionOf(t, run.wait().expect(0).job(), "a")))
	require.FileExists(t, s.path("beside"))
	assert.Empty(t, s.read("beside"))
}

func TestSSHCommandDiesWithItsConnection(t *testing.T) {
	t.Parallel()
	s := startSSHD(newWorld(t))
	s.script(stubborn)
	run := s.run()
	s.awaitProcess("main")
	client, _ := s.client()
	client.Signal(syscall.SIGKILL)
	assert.EqualValues(t, "COULD_NOT_CONNECT", actionOf(t, run.wait().expect(1).job(), "a").ErrorCode)
	assert.True(t, s.stubbornIsDead(), "before the job goes on")
}

func TestSSHCommandDiesWhenItsLauncherFallsSilent(t *testing.T) {
	t.Parallel()
	s := startSSHD(newWorld(t))
	s.script(strings.Replace(stubborn, "echo $$", "trap 'exit 0' TERM; echo $$", 1))
	run := s.run("-D", "oozie.launcher.ssh.silence=4s")
	s.awaitProcess("main")
	client, _ := s.client()
	client.Signal(syscall.SIGSTOP)
	s.eventually("the remote processes are dead", s.stubbornIsDead)
	client.Signal(syscall.SIGCONT)
	assert.Contains(t, actionOf(t, run.wait().expect(1).job(), "a").ErrorMessage, "nothing was heard from the launcher")
}
