//go:build cluster

package e2e

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// repository makes the folder "repo". Its file "version" holds the name of the branch
// (main, next) or tag (v1) that is checked out.
func (w *world) repository() string {
	git := func(args ...string) {
		tool(w.t, "git", append([]string{"-C", w.path("repo"), "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	}
	commit := func(version string) {
		w.write("repo/version", version)
		git("add", ".")
		git("commit", "-m", version)
	}
	w.write("private", "not for a job")
	w.write("repo/version", "")
	require.NoError(w.t, os.Symlink(w.path("private"), w.path("repo/link")))
	git("init", "-b", "next")
	commit("v1")
	git("tag", "v1")
	commit("next")
	git("checkout", "-b", "main")
	commit("main")
	return w.path("repo")
}

func gitXML(prepare, uri, more, destination string) string {
	return `<git xmlns="uri:oozie:git-action:1.0"><prepare>` + prepare + `</prepare><git-uri>` + uri + `</git-uri>` + more +
		`<destination-uri>` + destination + `</destination-uri></git>`
}

func (w *world) oneAction(body string) {
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", body, "end")))
}

func TestGitChecksOutWhatItIsAskedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository()
	w.write("box/data/code/mine", "stays")
	for branch, want := range map[string]string{"": "main", "<branch>next</branch>": "next", "<branch>v1</branch>": "v1"} {
		w.oneAction(gitXML("", "file://"+repo, branch, "hdfs://cluster/data/code"))
		w.howdah("run", "app", "--sandbox", "box").expect(0)
		assert.Equal(t, want, w.read("box/data/code/version"))
		assert.Equal(t, want, tool(t, "git", "-C", w.path("box/data/code"), "log", "-1", "--format=%s"))
	}
	assert.Equal(t, "stays", w.read("box/data/code/mine"))
	assert.Equal(t, w.path("private"), w.read("box/data/code/link"), "a link out of the clone is not followed")
	assert.Contains(t, w.howdah("history", "last").stdout.String(), `"type":"COPY"`)

	for body, want := range map[string][2]string{
		gitXML("", repo, "<branch>absent</branch>", "/data/new"): {"JA018", "absent not found"},
		gitXML("", repo, "", "/data/${wf:conf('unset')}"):        {"GUARD", "unset"},
	} {
		w.oneAction(body)
		a := actionOf(t, w.howdah("run", "app", "--sandbox", "box", "--json").expect(1).job(), "a")
		assert.EqualValues(t, want[0], a.ErrorCode)
		assert.Contains(t, a.ErrorMessage, want[1])
	}
	assert.NoFileExists(t, w.path("box/data/version"))
}

func TestGitOverSSH(t *testing.T) {
	t.Parallel()
	s := startSSHD(newWorld(t))
	uri := "ssh://" + s.host + s.repository()
	s.write("sshd/authorized_keys", s.newKey("deploy"))
	s.write("data/code/stale", "")
	s.oneAction(gitXML(`<delete path="`+s.path("data/code")+`"/>`, uri, "<key-path>"+s.path("deploy")+"</key-path>", s.path("data/code")))
	s.run().wait().expect(0)
	assert.Equal(t, "main", s.read("data/code/version"))
	assert.NoFileExists(t, s.path("data/code/stale"))

	s.write("keys/known_hosts", "")
	assert.Contains(t, actionOf(t, s.run().wait().expect(1).job(), "a").ErrorMessage, "Host key verification failed")
}

func TestGitCredentialsShowNowhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repository()
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + w.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	var shown sharedBuffer
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		processes, _ := exec.Command("ps", "-eww", "-o", "args").Output()
		_, _ = shown.Write(processes)
		if user, password, _ := request.BasicAuth(); user != "ada" || password != "sesame @pens" {
			reply.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			reply.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(reply, request)
	}))
	defer server.Close()

	for password, status := range map[string]int{"sesame%20%40pens": 0, "sesame-wrong": 1} {
		w.oneAction(gitXML("", strings.Replace(server.URL, "//", "//ada:"+password+"@", 1)+"/repo", "", w.path("data/code")))
		run := w.howdah("run", "app").expect(status)
		for _, c := range []*command{run, w.howdah("plan", "app"), w.howdah("status", "last", "--json"), w.howdah("history", "last"), w.howdah("logs", "last")} {
			assert.NotContains(t, c.stdout.String()+c.stderr.String(), "sesame", c.cmd.Args)
		}
	}
	assert.Contains(t, shown.String(), server.URL+"/repo")
	assert.NotRegexp(t, `git.*ses[a]me`, shown.String())
	assert.Contains(t, w.read("data/code/.git/config"), server.URL+"/repo")
	assertNowhere(t, w.path("data/code"), "sesame")
}
