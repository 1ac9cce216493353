package e2e

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
)

// apiServer is a run of howdah server.
type apiServer struct {
	*command
	// url ends in /oozie.
	url, token string
}

// startAPI runs a server on a free port, and returns once it has logged which.
func (w *world) startAPI(flags ...string) apiServer {
	w.t.Helper()
	s := apiServer{command: w.start(append([]string{"server", "--listen", "127.0.0.1:0"}, flags...)...)}
	w.t.Cleanup(func() {
		if s.cmd.ProcessState == nil {
			s.signal(syscall.SIGTERM).expect(0)
		}
	})
	listening := regexp.MustCompile(`https?://\S+/oozie`)
	w.eventually("the server listens", func() bool {
		require.NotContains(w.t, s.stderr.String(), "howdah: ")
		s.url = listening.FindString(s.stderr.String())
		return s.url != ""
	})
	s.token = strings.TrimSpace(w.read("state/token"))
	return s
}

// withVariables returns the world with more in its commands' environment.
func (w *world) withVariables(pairs ...string) *world {
	return &world{t: w.t, dir: w.dir, env: slices.Concat(w.env, pairs)}
}

// printed returns the stdout of a command that must succeed.
func (w *world) printed(args ...string) string {
	w.t.Helper()
	return strings.TrimSpace(w.howdah(args...).expect(0).stdout.String())
}

// refusal returns the stderr of a command that must be refused.
func (w *world) refusal(args ...string) string {
	w.t.Helper()
	return w.howdah(args...).expect(2).stderr.String()
}

func TestCommandsFindThisFoldersServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.startAPI()
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", "echo hello; "+until("go")+"; exit ${code}"), "end")))
	w.write("app/job.properties", "code=1\nuser.name=hdfs")
	assert.Contains(t, w.refusal("server", "--listen", "127.0.0.1:0"), "is running on "+w.home())

	id := w.printed("submit", "app", "--no-start")
	job := w.status(id)
	assert.Equal(t, store.JobPrep, job.Status)
	assert.Equal(t, "file://"+w.path("app"), job.AppPath, "it is not uploaded")
	assert.NotEqual(t, "hdfs", job.User)

	// Each returns while the action is held, so the server runs it and not the command.
	for _, step := range [][2]string{{"start", "RUNNING"}, {"suspend", "SUSPENDED"}, {"resume", "RUNNING"}, {"kill", "KILLED"}, {"rerun", "RUNNING"}} {
		assert.Contains(t, w.printed(step[0], id), id+" "+step[1])
		assert.False(t, w.status(id).Interrupted)
	}
	assert.Contains(t, w.refusal("resume", id), "which is RUNNING")
	w.write("go", "")
	assert.Contains(t, w.printed("logs", "-f", id), "hello")
	assert.Contains(t, w.printed("status", id), "KILLED by the kill node fail")
	assert.Equal(t, 2, w.howdah("rerun", id, "-D", "code=0", "--wait", "--json").expect(0).job().Run)

	failed := w.howdah("submit", "app", "--wait").expect(1)
	assert.Regexp(t, `^\S+-W\n$`, failed.stdout.String())
	assert.Contains(t, failed.stderr.String(), "a: attempt 1 failed")
	assert.Contains(t, w.refusal("submit", "app", "-D", "code="), "EL_ERROR")
	assert.Contains(t, w.withVariables("HOWDAH_SANDBOX=box").refusal("submit", "app"), "the real cluster")

	beside := w.howdah("run", "app", "-D", "code=0", "--json").expect(0).job()
	assert.False(t, beside.Served)
	assert.True(t, w.howdah("rerun", beside.ID, "--url", s.url, "--wait", "--json").expect(0).job().Served)
	assert.NotContains(t, s.stderr.String(), s.token)
}

func TestAnotherMachineUploadsAndNeedsAToken(t *testing.T) {
	t.Parallel()
	host := newWorld(t)
	s := host.startAPI("--sandbox", "box")
	laptop := newWorld(t).withVariables("HOWDAH_URL=" + s.url)
	laptop.write("app/flow.xml", workflowXML("a", actionXML("a",
		`<shell xmlns="uri:oozie:shell-action:1.0"><exec>sh</exec><argument>say.sh</argument><file>bin/say.sh</file></shell>`, "end")))
	laptop.write("app/bin/say.sh", "echo from the laptop")
	assert.Contains(t, laptop.refusal("submit", "app/flow.xml"), "HOWDAH_TOKEN")

	admin := laptop.withVariables("HOWDAH_TOKEN=" + host.printed("token", "add", "root2", "--admin"))
	job := admin.howdah("submit", "app/flow.xml", "--as", "ada", "--wait", "--json").expect(0).job()
	assert.Equal(t, "ada", job.User)
	assert.Contains(t, job.AppPath, filepath.Join(host.home(), "uploads"))
	assert.Contains(t, admin.refusal("token", "list"), "run it on that server's machine")
	assert.NoDirExists(t, laptop.home())

	ada := laptop.withVariables("HOWDAH_TOKEN=" + host.printed("token", "add", "ada"))
	assert.Equal(t, "from the laptop", ada.printed("logs", "last", "--stream", "stdout"))
	assert.Equal(t, host.history(job.ID), ada.history(job.ID))
	assert.Contains(t, ada.refusal("submit", "app/flow.xml"), "only an admin")
	eve := laptop.withVariables("HOWDAH_TOKEN=" + host.printed("token", "add", "eve"))
	assert.Contains(t, eve.refusal("status", job.ID), "not authorized")
	assert.NotContains(t, eve.printed("jobs"), job.ID)

	assert.Contains(t, ada.withVariables("HOWDAH_URL="+strings.TrimSuffix(s.url, "/oozie")+"/oozie/v2/\r").printed("jobs"), job.ID)

	host.printed("token", "revoke", "ada")
	assert.Contains(t, ada.refusal("jobs"), "revoked")
	assert.Regexp(t, `^ID .*\n\w+ +root2 +admin .*\n\w+ +eve +user [^\n]*$`, host.printed("token", "list"))
}

// listener is a server of the test's own, which notes what it is sent.
type listener struct {
	*httptest.Server
	mu    sync.Mutex
	heard []string
}

func newListener(t *testing.T, note func(*http.Request) string) *listener {
	t.Helper()
	l := new(listener)
	l.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.heard = append(l.heard, note(r))
	}))
	t.Cleanup(l.Close)
	return l
}

func (l *listener) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.heard)
}

func TestTheLocalTokenGoesToNoOtherServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.startAPI()
	w.printed("jobs", "--url", strings.Replace(s.url, "127.0.0.1", "localhost", 1))
	other := newListener(t, func(r *http.Request) string { return r.Header.Get("Authorization") })
	w.refusal("jobs", "--url", other.URL)

	// Something else now has the address that a dead server recorded.
	s.signal(syscall.SIGKILL)
	w.write("state/server.json", strings.Replace(w.read("state/server.json"), strings.TrimSuffix(s.url, "/oozie"), other.URL, 1))
	w.refusal("jobs", "--url", other.URL)
	assert.Equal(t, []string{"", ""}, other.all())
}

func TestFollowersAndLaunchersOutlastTheServer(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			s := w.startAPI()
			w.write("app/workflow.xml", workflowXML("a",
				actionXML("a", w.shellXML("", "echo before; echo $PPID >launcher; "+until("go")+"; echo after"), "b"),
				actionXML("b", w.shellXML("", "echo next"), "end")))
			submit := w.start("submit", "app", "--wait")
			launcher := w.awaitProcess("launcher")
			logs := w.start("logs", "last", "-f", "--stream", "stdout")
			w.eventually("the log is followed", func() bool { return logs.stdout.String() != "" && submit.stdout.String() != "" })

			if s.signal(signal); signal == syscall.SIGTERM {
				s.expect(0)
			}
			assert.True(t, launcher.Alive())
			assert.Contains(t, w.printed("status", "last"), "no server is running it")
			w.startAPI()
			w.write("go", "")
			id := strings.TrimSpace(submit.wait().expect(0).stdout.String())
			assert.Equal(t, "before\nafter\nnext\n", logs.wait().expect(0).stdout.String())
			assert.True(t, slices.ContainsFunc(w.history(id), func(e history.Event) bool { return e.Type == history.Recovered }))
		})
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	w, issuer := newWorld(t), httptest.NewTLSServer(nil)
	issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	w.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	w.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})))
	assert.Contains(t, w.refusal("server", "--listen", ":0"), "in the clear")
	s := w.startAPI("--tls-cert", "cert.pem", "--tls-key", "key.pem")
	require.True(t, strings.HasPrefix(s.url, "https://"))

	w.write("app/workflow.xml", workflowXML("end"))
	id := w.printed("submit", "app", "--upload", "--wait")
	laptop := newWorld(t).withVariables("HOWDAH_URL="+s.url, "HOWDAH_TOKEN="+s.token)
	assert.Contains(t, laptop.refusal("jobs"), "tls-ca")
	assert.Equal(t, store.JobSucceeded, laptop.withVariables("HOWDAH_TLS_CA="+w.path("cert.pem")).status(id).Status)
}

func TestRunAndTheServerNotifyAndTakeASitesDefaults(t *testing.T) {
	t.Parallel()
	w, receiver := newWorld(t), newListener(t, func(r *http.Request) string { return r.URL.RawQuery })
	w.write("oozie-site.xml", `<configuration>
		<property><name>oozie.service.JPAService.jdbc.password</name><value>hunter2</value></property>
		<property><name>oozie.validate.ForkJoin</name><value>false</value></property></configuration>`)
	w.write("app/job.properties", "oozie.wf.workflow.notification.url="+receiver.URL+"/?$jobId=$status")
	w.write("app/workflow.xml", workflowXML("f", `<fork name="f"><path start="a"/><path start="b"/></fork>`,
		actionXML("a", "<fs/>", "end"), actionXML("b", "<fs/>", "end")))
	assert.Contains(t, w.refusal("run", "app"), "E0730")

	w = w.withVariables("HOWDAH_OOZIE_SITE=oozie-site.xml")
	run := w.howdah("run", "app", "--json").expect(0)
	assert.Contains(t, receiver.all(), run.job().ID+"=SUCCEEDED", "it is sent before the command ends")
	s := w.startAPI("--log-format", "json")
	id := w.printed("submit", "app")
	w.eventually("the server notifies", func() bool { return slices.Contains(receiver.all(), id+"=SUCCEEDED") })
	for _, log := range []string{run.stderr.String(), s.stderr.String()} {
		assert.Contains(t, log, "ignored: oozie.service.JPAService.jdbc.password")
		assert.NotContains(t, log, "hunter2")
	}

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, strings.TrimSuffix(s.url, "oozie")+"metrics", nil)
	require.NoError(t, err)
	request.SetBasicAuth("", w.printed("token", "add", "prometheus"))
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	metrics, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	assert.Regexp(t, `(?m)^howdah_jobs\w+\{status="SUCCEEDED"\} 1$`, string(metrics))
	for line := range strings.Lines(s.signal(syscall.SIGTERM).expect(0).stderr.String()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
}

func TestABackupCanBeServed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	assert.Contains(t, w.refusal("backup", "copy.db"), "nothing to back up")
	w.startAPI()
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML("", "true"), "end")))
	id, token := w.printed("submit", "app", "--no-start"), w.printed("token", "add", "ada", "--admin")
	w.printed("backup", "copy.db")
	assert.Contains(t, w.refusal("backup", "copy.db"), "choose a new name")

	restored := newWorld(t)
	require.NoError(t, os.Mkdir(restored.home(), 0o700))
	require.NoError(t, os.Rename(w.path("copy.db"), filepath.Join(restored.home(), "howdah.db")))
	ada := w.withVariables("HOWDAH_URL="+restored.startAPI().url, "HOWDAH_TOKEN="+token)
	ada.printed("start", id, "--wait")
	var list view.Jobs
	require.NoError(t, json.Unmarshal([]byte(ada.printed("jobs", "--status", "succeeded,killed", "--since", "1h", "--json")), &list))
	assert.Equal(t, 1, list.Total)
	assert.Equal(t, store.JobPrep, w.status(id).Status)
}

func TestUsageAndCompletion(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", "<fs/>", "end")))
	id := w.howdah("run", "app", "--home", "other", "--json").expect(0).job().ID
	assert.Contains(t, w.refusal("status", id), "howdah jobs lists those of "+w.home())
	assert.Contains(t, w.refusal("token", "add"), "usage: howdah token add USER")
	assert.Contains(t, w.withVariables("HOWDAH_LAUNCHER=/absent").refusal("server", "--listen", "127.0.0.1:0"), "put howdah-launcher beside howdah")
	assert.Contains(t, w.printed("__complete", "status", "--home", "other", ""), id+"\ttest SUCCEEDED\n")
	assert.Regexp(t, "^a\n:", w.printed("__complete", "logs", "--home", "other", "last", ""))
	assert.Contains(t, w.printed("__complete", "jobs", "--status", ""), "SUSPENDED\n")

	w.write("howdah.yaml", "colour: red")
	assert.Contains(t, w.refusal("token", "list"), `no setting "colour"`)
	assert.Contains(t, w.printed("help", "run"), "--sandbox")
}
