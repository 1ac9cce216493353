//go:build cluster

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/testcluster"
)

const (
	clusterScript = "../testdata/cluster/cluster"
	clientsFolder = "../testdata/clients/"
)

// clientWorld has a server, and on HDFS an application that cleans out/ and then runs the property "script".
type clientWorld struct {
	*clusterWorld
	server apiServer
	app    string
}

func newClientWorld(t *testing.T, flags ...string) *clientWorld {
	t.Helper()
	w := &clientWorld{clusterWorld: newClusterWorld(t).withSiteFiles()}
	w.server, w.app = w.startAPI(flags...), w.root.Join("app").String()
	w.seed(dfstest.Tree{"out/old": "old", "app/workflow.xml": workflowXML("clean",
		actionXML("clean", fmt.Sprintf(`<fs><delete path="%s"/></fs>`, w.root.Join("out")), "work"),
		actionXML("work", `<shell xmlns="uri:oozie:shell-action:1.0"><exec>sh</exec><argument>-c</argument><argument>${script}</argument><capture-output/></shell>`, "end"))})
	w.write("job.properties", "oozie.wf.application.path="+w.app+"\nscript=sleep 600")
	return w
}

// client runs a program with the admin's token at hand.
func (w *clientWorld) client(variables []string, name string, args ...string) *command {
	w.t.Helper()
	c := &command{t: w.t, cmd: exec.Command(name, args...)}
	c.cmd.Env = slices.Concat(w.env, []string{"HOWDAH_TOKEN=" + w.server.token, "OOZIE_URL=" + w.server.url}, variables)
	c.cmd.Stdout, c.cmd.Stderr = &c.stdout, &c.stderr
	require.NoError(w.t, c.cmd.Start())
	return c.wait()
}

// oozieCLI is Oozie's own command line, with one way to send a credential.
type oozieCLI struct {
	w *clientWorld
	// javaOptions go before the sub-command, and flags after the rest.
	javaOptions string
	flags       []string
}

func (o oozieCLI) run(args ...string) *command {
	o.w.t.Helper()
	// It keeps a cookie in the user's home directory.
	options := fmt.Sprintf(`JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -Duser.home=%s %s`, o.w.dir, o.javaOptions)
	return o.w.client([]string{options}, clusterScript, slices.Concat([]string{"oozie"}, args, o.flags)...)
}

func (o oozieCLI) says(args ...string) string {
	o.w.t.Helper()
	return o.run(args...).expect(0).stdout.String()
}

func (o oozieCLI) refused(args ...string) string {
	o.w.t.Helper()
	return o.run(args...).expect(255).stderr.String()
}

func (o oozieCLI) submit(args ...string) string {
	o.w.t.Helper()
	printed := o.says(append([]string{"job", "-config", o.w.path("job.properties")}, args...)...)
	id := regexp.MustCompile(`job: (\S+-W)`).FindStringSubmatch(printed)
	require.NotNil(o.w.t, id, printed)
	return id[1]
}

func (w *clientWorld) expectEnd(id, status string) {
	w.t.Helper()
	w.eventually(id+" has ended", func() bool { return w.status(id).Status.Ended() })
	assert.EqualValues(w.t, status, w.status(id).Status)
}

func TestOoziesCommandLineWithAPassword(t *testing.T) {
	t.Parallel()
	w := newClientWorld(t)
	oozie := oozieCLI{w: w, flags: []string{"-username", "admin", "-password", w.server.token}}
	assert.Contains(t, oozie.says("admin", "-version"), "howdah-")
	assert.Contains(t, oozie.says("job", "-dryrun", "-config", w.path("job.properties")), "OK")
	assert.Equal(t, dfstest.Tree{"old": "old"}, w.dump("out"))

	id := oozie.submit("-submit")
	for _, step := range [][2]string{{"-start", "RUNNING"}, {"-suspend", "SUSPENDED"}, {"-resume", "RUNNING"}} {
		oozie.says("job", step[0], id)
		assert.EqualValues(t, step[1], w.status(id).Status)
	}
	oozie.says("job", "-kill", id)
	w.expectEnd(id, "KILLED")
	assert.Contains(t, oozie.refused("job", "-kill", id), "E1100")
	assert.Contains(t, w.printed("restore", id, "--url", w.server.url), "restored "+w.root.Join("out").String())

	oozie.says("job", "-rerun", id, "-Doozie.wf.rerun.failnodes=true", "-Dscript=exit 1")
	w.expectEnd(id, "KILLED")
	oozie.says("job", "-rerun", id, "-Doozie.wf.rerun.skip.nodes=clean", "-Dscript=echo colour=red")
	w.expectEnd(id, "SUCCEEDED")
	assert.Equal(t, dfstest.Tree{"old": "old"}, w.dump("out"), "neither rerun cleaned again")

	for _, show := range []struct{ args, want string }{
		{"job -info " + id, `(?s)Status +: SUCCEEDED.*Run +: 2.*Started +: \d{4}-.*@work +OK`},
		{"job -verbose -info " + id + "@work", `(?s)Type +: shell.*Status +: OK`},
		{"job -verbose -poll " + id, `SUCCEEDED`},
		{"job -definition " + id, `<workflow-app`},
		{"job -configcontent " + id, `<value>echo colour=red</value>`},
		{"job -log " + id, `@clean\] prepare delete`},
		{"job -errorlog " + id, `@work\] attempt finished .*status=FAILED`},
		{"job -auditlog " + id, `job rerun .*by=` + testcluster.User(t)},
		{"jobs -len 5 -filter name=test;status=SUCCEEDED", id + `\s*test\s+SUCCEEDED`},
	} {
		assert.Regexp(t, show.want, oozie.says(strings.Fields(show.args)...), show.args)
	}
	assert.Contains(t, oozie.refused("job", "-info", "0000000-000000000000000-none-W"), "E0604")
	assert.Contains(t, oozie.says("jobs", "-jobtype", "coordinator"), "No Jobs match")
}

func TestOoziesCommandLineWithAHeader(t *testing.T) {
	t.Parallel()
	w := newClientWorld(t)
	with := func(token string) oozieCLI {
		return oozieCLI{w: w, javaOptions: `"-Dheader:Authorization=Bearer ` + token + `"`}
	}
	oozie := with(w.server.token)
	ids := []string{oozie.submit("-run"), oozie.submit("-run", "-doas", "ada")}
	assert.Contains(t, with(w.printed("token", "add", "ada")).refused("job", "-kill", ids[0]), "E0508")
	assert.Contains(t, oozieCLI{w: w}.refused("jobs"), "E0500")
	assert.Equal(t, "ada", w.status(ids[1]).User)

	// This sub-command has no -username.
	assert.Contains(t, oozie.says("validate", w.app+"/workflow.xml"), "Valid workflow-app")
	w.write("broken.xml", workflowXML("nowhere"))
	assert.Contains(t, oozie.refused("validate", w.path("broken.xml")), "E0708")

	oozie.says("admin", "-systemmode", "SAFEMODE")
	assert.Contains(t, oozie.says("admin", "-status"), "SAFEMODE")
	assert.Contains(t, oozie.refused("job", "-kill", ids[0]), "E0002")
	oozie.says("admin", "-systemmode", "NORMAL")

	assert.Contains(t, oozie.says("jobs", "-kill", "-jobtype", "wf", "-filter", "name=test"), ids[0])
	for _, id := range ids {
		w.expectEnd(id, "KILLED")
	}
}

func TestOoziesCommandLineWhereCallersAreTrusted(t *testing.T) {
	t.Parallel()
	w := newClientWorld(t, "--trust-callers")
	oozie := oozieCLI{w: w, javaOptions: "-Duser.name=ada"}
	id := oozie.submit("-submit")
	oozie.says("job", "-kill", id)
	w.expectEnd(id, "KILLED")
	assert.Equal(t, "ada", w.status(id).User)
	assert.Equal(t, "ada", w.status(id).Ending.By, "a request with no body is named by its cookie")
}

func TestOoziesJavaClient(t *testing.T) {
	t.Parallel()
	w := newClientWorld(t)
	bin, classes := filepath.Join(os.Getenv("JAVA_HOME"), "bin"), t.TempDir()
	classpath := tool(t, clusterScript, "jars", "oozie") + "/*:" + classes
	tool(t, filepath.Join(bin, "javac"), "-proc:none", "-cp", classpath, "-d", classes, clientsFolder+"JavaClient.java")
	assert.Equal(t, `server NORMAL true
dryrun OK
submit PREP true
suspend SUSPENDED
resume RUNNING
kill KILLED
again E1100
rerun test `+testcluster.User(t)+` SUCCEEDED 1 true
action shell OK end colour=red
page clean
list 1 0
texts true true
stranger E0500
`, w.client(nil, filepath.Join(bin, "java"), "-cp", classpath, "JavaClient", w.server.url, w.app).expect(0).stdout.String())
}

// pythonWithClient installs requirements.txt, once for each version of that file.
func pythonWithClient(t *testing.T) string {
	t.Helper()
	requirements, err := os.ReadFile(clientsFolder + "requirements.txt")
	require.NoError(t, err)
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	venv := filepath.Join(cache, "howdah-testbed", fmt.Sprintf("python-%.6x", sha256.Sum256(requirements)))
	python, complete := filepath.Join(venv, "bin", "python"), filepath.Join(venv, "complete")
	if _, err := os.Stat(complete); err != nil {
		tool(t, "python3", "-m", "venv", "--clear", venv)
		tool(t, python, "-m", "pip", "install", "--quiet", "--requirement", clientsFolder+"requirements.txt")
		require.NoError(t, os.WriteFile(complete, nil, 0o666))
	}
	return python
}

func TestAPythonClient(t *testing.T) {
	t.Parallel()
	w := newClientWorld(t)
	assert.Equal(t, `mode NORMAL
job test `+testcluster.User(t)+` SUCCEEDED echo colour=red True
action shell OK end colour=red
job_workflow_start RUNNING
job_workflow_suspend SUSPENDED
job_workflow_resume RUNNING
active True
all KILLED SUCCEEDED
stranger 401
`, w.client(nil, pythonWithClient(t), clientsFolder+"python_client.py", w.server.url, w.app).expect(0).stdout.String())
}
