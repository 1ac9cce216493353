//go:build cluster && tools

package e2e

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/dfs/treecopy"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/view"
)

// The tests of this tag run one at a time: each starts several JVMs.

const (
	// testShareLib stays on the test cluster, so that its jars are uploaded once.
	testShareLib = "/tmp/howdah-test-sharelib"
	toolPatience = 6 * time.Minute
	// quickJVM spares the launcher's JVM its optimising compiler.
	quickJVM = "-XX:TieredStopAtLevel=1"
)

// toolWorld is a world whose jobs can use the sharelib.
type toolWorld struct{ *yarnWorld }

func newToolWorld(t *testing.T, runner string) toolWorld {
	t.Helper()
	w := toolWorld{newYARNWorld(t, runner)}
	w.env = append(w.env, "HOWDAH_SHARELIB="+testShareLib)
	w.seed(dfstest.Tree{"input-data/text/data.txt": "b\na a\n", "input-data/table/rows": "1\n21\n"})
	return w
}

// jarsOf downloads a tool, and returns its folder.
func jarsOf(t *testing.T, name string) string {
	return tool(t, "../testdata/cluster/cluster", "jars", name)
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../testdata/tools", name))
	require.NoError(t, err)
	return string(data)
}

// shareLibraries gives each library's pom, the jars taken from it, and a file of settings.
var shareLibraries = map[string]struct{ pom, jars, settings string }{
	"spark":               {"spark", "*.jar", "spark-defaults.conf"},
	"hive":                {"hive", "*.jar", "hive-site.xml"},
	"hive2":               {"beeline", "*.jar", ""},
	"pig":                 {"pig", "*.jar", ""},
	"sqoop":               {"sqoop", "*.jar", ""},
	"distcp":              {"hadoop", "hadoop-distcp-*.jar", ""},
	"mapreduce-streaming": {"hadoop", "hadoop-streaming-*.jar", ""},
}

// share puts a library in the sharelib, unless it is there.
func (w toolWorld) share(name string) {
	library := shareLibraries[name]
	files, err := filepath.Glob(filepath.Join(jarsOf(w.t, library.pom), library.jars))
	require.NoError(w.t, err)
	if library.settings != "" {
		settings, err := filepath.Abs(filepath.Join("../testdata/tools", library.settings))
		require.NoError(w.t, err)
		files = append(files, settings)
	}
	folder := path.Join(testShareLib, "lib_20250101000000", name)
	require.NoError(w.t, w.hdfs.MkdirAll(w.t.Context(), folder, 0o755))
	job := treecopy.Job{Overwrite: true}
	for _, file := range files {
		job.Pairs = append(job.Pairs, treecopy.Pair{
			From: treecopy.Endpoint{FS: dfs.Local(), Name: file}, To: treecopy.Endpoint{FS: w.hdfs, Name: path.Join(folder, filepath.Base(file))},
		})
	}
	_, err = treecopy.Run(w.t.Context(), job)
	require.NoError(w.t, err)
}

// install lays a tool out as its own distribution does, and returns its home.
func (w toolWorld) install(pom, jarFolder, settings string) string {
	w.write(pom+"/conf/"+settings, fixture(w.t, settings))
	require.NoError(w.t, os.Symlink(jarsOf(w.t, pom), w.path(pom, jarFolder)))
	return w.path(pom)
}

// exampleJar compiles classes of testdata/tools against a tool's jars.
func exampleJar(t *testing.T, pom string, classes ...string) string {
	t.Helper()
	dir, bin := t.TempDir(), filepath.Join(os.Getenv("JAVA_HOME"), "bin")
	args := []string{"-proc:none", "-cp", jarsOf(t, pom) + "/*", "-d", dir}
	for _, class := range classes {
		args = append(args, "../testdata/tools/org/apache/oozie/example/"+class+".java")
	}
	tool(t, filepath.Join(bin, "javac"), args...)
	jar, err := exec.Command(filepath.Join(bin, "jar"), "c", "-C", dir, ".").Output()
	require.NoError(t, err)
	return string(jar)
}

// startJob runs howdah run in the background.
func (w toolWorld) startJob(args ...string) *command {
	return w.start(append([]string{"run", "--json", "-D", "oozie.launcher.javaopts=" + quickJVM, "-D", "oozie.launcher.env=SPARK_LOCAL_IP=127.0.0.1"}, args...)...)
}

// finish waits for a job that must end with status. It shows the logs if not.
func (w toolWorld) finish(run *command, status int) *view.Job {
	w.t.Helper()
	w.patiently("the job ends", func() bool { return !running(run) })
	if run.wait().status != status {
		logs := w.howdah("logs", "last").stdout.String()
		w.t.Log(logs[max(0, len(logs)-6000):])
	}
	return run.expect(status).job()
}

func running(c *command) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.cmd.Process.Pid))
	return !strings.Contains(string(status), "State:\tZ")
}

func (w toolWorld) patiently(what string, condition func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(toolPatience); !condition(); time.Sleep(250 * time.Millisecond) {
		require.False(w.t, time.Now().After(deadline), "gave up waiting until %s", what)
	}
}

// startAction runs the local application "app", which has one action, a.
func (w toolWorld) startAction(body string, args ...string) *command {
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", strings.ReplaceAll(body, "@ROOT", w.root.String()), "end")))
	return w.startJob(append(args, "app")...)
}

// output joins the data files below a folder.
func (w toolWorld) output(folder string) (text string) {
	tree := w.dump(folder)
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		if !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, ".") {
			text += tree[name]
		}
	}
	return text
}

// children returns the applications that an action has recorded.
func (w toolWorld) children(action view.Action) (apps []yarn.Application) {
	w.t.Helper()
	for id := range strings.FieldsFuncSeq(string(action.ExternalChildIDs), func(r rune) bool { return r == ',' }) {
		apps = append(apps, w.ended(strings.Replace(id, "job_", "application_", 1)))
	}
	return apps
}

// assertHidden checks all that the commands show of the last job.
func (w toolWorld) assertHidden(password string) {
	w.t.Helper()
	for _, args := range [][]string{{"logs", "last"}, {"history", "last"}, {"status", "last", "--json"}, {"plan", "app", "--json", "--origins"}} {
		assert.NotContains(w.t, w.howdah(args...).expect(0).stdout.String(), password, args)
	}
}

// commandLines samples the command lines that run a class, until the job ends.
func (w toolWorld) commandLines(run *command, class string) (lines string) {
	w.patiently("the job ends", func() bool {
		files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, file := range files {
			if line, _ := os.ReadFile(file); strings.Contains(string(line), class) && !strings.Contains(lines, string(line)) {
				lines += string(line)
			}
		}
		return !running(run)
	})
	require.NotEmpty(w.t, lines, "%s was never seen to run", class)
	return lines
}

// startHiveServer2 runs one on localhost:10000 until the test ends.
func startHiveServer2(t *testing.T, options ...string) {
	t.Helper()
	const address = "localhost:10000"
	free, err := net.Listen("tcp", address)
	require.NoError(t, err, "stop what listens there")
	require.NoError(t, free.Close())
	settings, err := filepath.Abs("../testdata/tools")
	require.NoError(t, err)
	jars, dir := jarsOf(t, "hive"), t.TempDir()
	server := exec.Command(filepath.Join(os.Getenv("JAVA_HOME"), "bin", "java"), quickJVM, "-Xmx1g", "-Djava.io.tmpdir="+dir,
		"-cp", settings+":"+jars+"/hive-exec-4.0.1.jar:"+jars+"/*:"+tool(t, "hadoop", "classpath"), "org.apache.hive.service.server.HiveServer2",
		"--hiveconf", "hive.aux.jars.path=file://"+jars+"/commons-collections-3.2.2.jar")
	server.Args = append(server.Args, options...)
	server.Dir, server.SysProcAttr = dir, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	require.Eventually(t, func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	}, toolPatience, 250*time.Millisecond)
}
