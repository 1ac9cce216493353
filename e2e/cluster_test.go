//go:build cluster

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// clusterWorld is a world with a folder of its own on the real HDFS.
type clusterWorld struct {
	*world
	hdfs     dfs.FS
	root     dfs.Path
	nameNode string
}

func newClusterWorld(t *testing.T) *clusterWorld {
	t.Helper()
	w := &clusterWorld{world: newWorld(t), nameNode: testcluster.NameNode(t)}
	w.hdfs, w.root = testcluster.Scratch(t)
	return w
}

// withSiteFiles lets the world's commands see HADOOP_CONF_DIR.
func (w *clusterWorld) withSiteFiles() *clusterWorld {
	w.env = append(w.env, "HADOOP_CONF_DIR="+testcluster.ConfDir(w.t))
	return w
}

func (w *clusterWorld) seed(tree dfstest.Tree) { dfstest.Seed(w.t, w.hdfs, w.root.Name, tree) }

func (w *clusterWorld) dump(folder string) dfstest.Tree {
	return dfstest.Dump(w.t, w.hdfs, w.root.Join(folder).Name)
}

// tool runs a program that must succeed, and returns what it printed.
func tool(t *testing.T, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s %v: %s", name, args, &stderr)
	return strings.TrimSpace(string(out))
}

// javaJar compiles testdata/java.
func javaJar(t *testing.T) string {
	t.Helper()
	dir, bin := t.TempDir(), filepath.Join(os.Getenv("JAVA_HOME"), "bin")
	tool(t, filepath.Join(bin, "javac"), "-proc:none", "-cp", tool(t, "hadoop", "classpath"), "-d", dir,
		"../testdata/java/Probe.java", "../testdata/java/org/apache/oozie/example/DemoJavaMain.java")
	jar := filepath.Join(t.TempDir(), "test.jar")
	tool(t, filepath.Join(bin, "jar"), "cf", jar, "-C", dir, ".")
	data, err := os.ReadFile(jar)
	require.NoError(t, err)
	return string(data)
}

func TestSampleOnHDFS(t *testing.T) {
	t.Parallel()
	w := newClusterWorld(t)
	checkSample(w.world, func(name string) string { return w.dump("")[name] }, "-D", "nameNode="+w.nameNode, "-D", "base="+w.root.String())
}

func TestTheLauncherReadsPrepareFromHDFS(t *testing.T) {
	t.Parallel()
	w := newClusterWorld(t).withSiteFiles()
	w.seed(dfstest.Tree{"out/old": "x", "app/workflow.xml": workflowXML("a",
		actionXML("a", w.shellXML(`<delete path="`+w.root.Name+`/out"/>`, "echo $$ >>runs; "+until("go")), "end"))})
	run := w.start("run", w.root.Join("app").String())
	w.awaitProcess("runs")
	folder := w.hdfs.Home() + "/.howdah/" + w.status("last").ID
	assert.Contains(t, dfstest.Dump(t, w.hdfs, folder)["0-a/prepare.xml"], `<delete path="`+w.root.Name+`/out"/>`)
	assert.NotContains(t, w.dump(""), "out/old")

	run.signal(syscall.SIGKILL)
	w.write("go", "")
	w.howdah("resume", "last").expect(0)
	assert.Equal(t, 1, strings.Count(w.read("runs"), "\n"))
	left, err := dfs.Exists(t.Context(), w.hdfs, folder)
	require.NoError(t, err)
	assert.False(t, left, "the action directory is cleaned up")
}

func TestJavaAction(t *testing.T) {
	t.Parallel()
	w := newClusterWorld(t)
	java := func(class string, args ...string) string {
		return fmt.Sprintf(`<java><name-node>%s</name-node><configuration><property><name>my.key</name><value>a &amp; b</value></property></configuration>
			<main-class>%s</main-class><java-opts>-Dmy.option="two words" -Xmx200m</java-opts><arg>%s</arg><capture-output/></java>`,
			w.nameNode, class, strings.Join(args, "</arg><arg>"))
	}
	w.write("app/lib/test.jar", javaJar(t))
	w.write("app/lib/extra.txt", "")
	for body, want := range map[string][2]string{
		java("Probe", "throw"):      {"JA018", "thrown on purpose"},
		java("Absent", ""):          {"JA018", "Could not find or load main class Absent"},
		java("Probe", "exit", "-1"): {"JA019", "exit code 255"},
		java("Probe", "exit", "1"):  {"1", "exit code 1"},
		java("Probe", "exit", "0"):  {"", ""},
	} {
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", body, "end")))
		a := actionOf(t, w.howdah("run", "app", "--json").job(), "a")
		assert.EqualValues(t, want[0], a.ErrorCode)
		assert.Contains(t, a.ErrorMessage, want[1])
	}

	w.write("app/workflow.xml", workflowXML("a", actionXML("a", java("Probe", "report", w.root.Name+"/made"), "k"),
		`<kill name="k"><message>${toJsonStr(wf:actionData('a'))}</message></kill>`))
	job := w.howdah("run", "app", "--json").expect(1).job()
	assert.JSONEq(t, `{"accent":"café","action":"`+job.ID+`@a","conf":"a & b","option":"two words","resource":"true"}`, job.Ending.Message)
	assert.Contains(t, w.dump(""), "made")
}

func TestTrashAndRestore(t *testing.T) {
	t.Parallel()
	w := newClusterWorld(t).withSiteFiles()
	w.seed(dfstest.Tree{"out/a": "123", "out/b": "45", "taken/c": "old", "final/d": "x"})
	prepare := strings.ReplaceAll(`<delete path="@/out"/><delete path="@/taken"/><delete path="@/final" skip-trash="true"/><mkdir path="@/out"/>`, "@", w.root.Name)
	w.write("app/workflow.xml", workflowXML("a", actionXML(`a" retry-max="1" retry-interval="0`, w.shellXML(prepare, "false"), "end")))
	assert.Contains(t, w.howdah("plan", "app").expect(0).stdout.String(), "/out (2 files, 5 B) to the trash")
	w.howdah("run", "app").expect(1)
	assert.Equal(t, dfstest.Tree{"out/": ""}, w.dump(""))

	w.seed(dfstest.Tree{"taken/c": "new"})
	report := w.howdah("restore", "last").expect(1).stdout.String()
	assert.Equal(t, dfstest.Tree{"out/a": "123", "out/b": "45", "taken/c": "new"}, w.dump(""), report)
	assert.Regexp(t, `NOT restored \S+/taken .*never overwrites.*\n.*NOT restored \S+/final .*for good`, report)

	require.NoError(t, w.hdfs.RemoveAll(t.Context(), w.root.Name+"/taken"))
	report = w.howdah("restore", "last", "a").stdout.String()
	assert.Equal(t, dfstest.Tree{"out/a": "123", "out/b": "45", "taken/c": "old"}, w.dump(""), report)
	assert.Equal(t, 2, strings.Count(w.howdah("history", "last").stdout.String(), `"type":"RESTORED"`))
}

func TestRestoreAccountsForEveryDelete(t *testing.T) {
	t.Parallel()
	w := newClusterWorld(t).withSiteFiles()
	w.seed(dfstest.Tree{"final/a": "gone", "in/old/b": "kept", "hunter22/c": "first", "in2/d": "second"})
	block := func(ops string) string { return "<fs>" + strings.ReplaceAll(ops, "@", w.root.Name) + "</fs>" }
	w.write("app/workflow.xml", workflowXML("a",
		actionXML("a", block(`<delete path="@/final" skip-trash="true"/><move source="@/in" target="@/final"/>
			<delete path="@/${password}"/><move source="@/in2" target="@/${password}"/>`), "b"),
		actionXML("b", block(`<delete path="@/final/old"/><delete path="@/${password}"/>`), "end")))
	w.howdah("run", "app", "-D", "password=hunter22").expect(0)
	report := w.howdah("restore", "last").expect(1).stdout.String()
	assert.Equal(t, dfstest.Tree{"final/old/b": "kept", "hunter22/c": "first"}, w.dump(""), report)
	assert.Regexp(t, `NOT restored \S+/\*{4} .*after a had deleted .*it went to \S+\.Trash`, report)
	assert.NotContains(t, report+w.howdah("history", "last").stdout.String(), "hunter22")
}

func TestRestoreReachesPastARerunThatFailed(t *testing.T) {
	t.Parallel()
	w := newClusterWorld(t).withSiteFiles()
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", w.shellXML(`<delete path="`+w.root.Name+`/out"/>`, "[ -e good ]"), "end")))
	w.seed(dfstest.Tree{"out/part-0": "production"})
	w.howdah("run", "app").expect(1)
	w.seed(dfstest.Tree{"out/part-0": "junk"})
	w.howdah("rerun", "last").expect(1)
	w.howdah("restore", "last").expect(0)
	assert.Equal(t, dfstest.Tree{"part-0": "production"}, w.dump("out"))

	w.write("good", "")
	w.howdah("rerun", "last").expect(0)
	w.seed(dfstest.Tree{"out/part-0": "newer"})
	w.howdah("rerun", "last").expect(0)
	w.howdah("restore", "last").expect(0)
	assert.Equal(t, dfstest.Tree{"part-0": "newer"}, w.dump("out"))
}
