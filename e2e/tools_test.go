//go:build cluster && tools

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

const (
	useShareLib = "-Doozie.use.system.libpath=true"
	// withoutClashes drops two jars that Maven picks, which clash with hive-exec and with Hadoop's logging.
	withoutClashes = "-Doozie.action.sharelib.for.hive.exclude=hive/(antlr-runtime|log4j-1.2-api)-.*"
	cleanOutput    = `<prepare><delete path="@ROOT/out"/></prepare>`
)

func configurationXML(pairs ...string) string {
	xml := "<configuration>"
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		xml += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
	}
	return xml + "</configuration>"
}

// sparkXML returns a Spark action on YARN that copies the input to "out".
func (w toolWorld) sparkXML(master, more string) string {
	w.write("app/lib/copy.jar", exampleJar(w.t, "spark", "SparkFileCopy"))
	return `<spark xmlns="uri:oozie:spark-action:1.0">` + cleanOutput + `<master>` + master + `</master><name>a copy</name>
		<class>org.apache.oozie.example.SparkFileCopy</class><jar>copy.jar</jar>
		<spark-opts>--conf spark.test.prefix="it's --not an option:" --executor-cores=1</spark-opts>
		<arg>@ROOT/input-data/text</arg><arg>@ROOT/out</arg>` + more + `</spark>`
}

const sparkCopy = "it's --not an option:b\nit's --not an option:a a\n"

func TestToolSparksOwnRetryBecomesOurs(t *testing.T) {
	w := newToolWorld(t, "local")
	w.share("spark")
	a := actionOf(t, w.finish(w.startAction(w.sparkXML("yarn-cluster", "<arg>"+w.path("failed")+"</arg>"), useShareLib), 0), "a")
	assert.Equal(t, []string{"FAILED", "SUCCEEDED"}, attemptStatuses(a))
	assert.Equal(t, sparkCopy, w.output("out"))
	children := w.children(a)
	require.NotEmpty(t, children)
	assert.Equal(t, yarn.Succeeded, children[len(children)-1].FinalStatus)
	assert.Equal(t, "a copy", children[0].Name)
}

func TestToolSparkAsAClientFromItsInstallation(t *testing.T) {
	w := newToolWorld(t, "yarn")
	env := "-Doozie.launcher.mapred.child.env=SPARK_HOME=" + w.install("spark", "jars", "spark-defaults.conf")
	a := actionOf(t, w.finish(w.startAction(w.sparkXML("yarn", ""), env), 0), "a")
	assert.Equal(t, sparkCopy, w.output("out"))
	assert.Len(t, w.children(a), 1)
}

// streamingXML returns a job with one mapper, whose script is shipped. The jar is the machine's own.
func (w toolWorld) streamingXML(script string, properties ...string) string {
	w.write("app/map.sh", script)
	return `<map-reduce>` + cleanOutput + `<streaming><mapper>sh mapper</mapper><env>WHO=me</env></streaming>` + configurationXML(append(properties,
		"mapred.input.dir=@ROOT/input-data/text", "mapreduce.output.fileoutputformat.outputdir=@ROOT/out",
		"mapred.map.tasks=1", "mapred.reduce.tasks=0", "mapreduce.map.maxattempts=1",
	)...) + `<file>map.sh#mapper</file></map-reduce>`
}

func TestToolCountersOfAStreamingJob(t *testing.T) {
	w := newToolWorld(t, "local")
	body := strings.ReplaceAll(w.streamingXML(`while read line; do echo $WHO; echo reporter:counter:mine,rows,21 >&2; done`), "@ROOT", w.root.String())
	w.write("app/workflow.xml", workflowXML("a", actionXML("a", body, "k"),
		`<kill name="k"><message>${hadoop:counters('a')['mine']['rows']} ${hadoop:counters('a')[RECORDS][MAP_IN]}</message></kill>`))
	assert.Equal(t, "42 2", w.finish(w.startJob("app"), 1).Ending.Message)
	assert.Equal(t, "me\t\nme\t\n", w.output("out"))
}

func TestToolAFailedJobFailsTheAction(t *testing.T) {
	w := newToolWorld(t, "local")
	a := actionOf(t, w.finish(w.startAction(w.streamingXML("exit 3")), 1), "a")
	assert.Equal(t, []string{"FAILED"}, attemptStatuses(a))
	children := w.children(a)
	require.Len(t, children, 1)
	assert.EqualValues(t, "JA018", a.ErrorCode)
	assert.Contains(t, a.ErrorMessage, children[0].ID+" ended as FAILED: Task failed")
}

func TestToolAJobWhoseMasterDiesIsRunAgainOnceWithPrepare(t *testing.T) {
	w := newToolWorld(t, "local")
	body := w.streamingXML("cat", "yarn.app.mapreduce.am.command-opts=-XX:+NoSuchOption")
	assert.Equal(t, []string{"FAILED", "FAILED"}, attemptStatuses(actionOf(t, w.finish(w.startAction(body), 1), "a")))
}

func TestToolAnUberJarLiesInTheApplication(t *testing.T) {
	w := newToolWorld(t, "local")
	w.write("app/uber.jar", exampleJar(t, "hadoop", "SampleMapper"))
	w.finish(w.startAction("<map-reduce>"+configurationXML(
		"oozie.mapreduce.uber.jar=uber.jar", "mapred.mapper.class=org.apache.oozie.example.SampleMapper",
		"mapred.input.dir=@ROOT/input-data/text", "mapred.output.dir=@ROOT/out", "mapreduce.job.maps=1", "mapreduce.job.reduces=0",
	)+"</map-reduce>"), 0)
	assert.Equal(t, "0\tB\n2\tA A\n", w.output("out"))
}

func TestToolTwoJobsUseOneCopyOfTheShareLib(t *testing.T) {
	for runner, place := range map[string]string{"local": "/state/cache/", "yarn": "/filecache/", "mapreduce": "/filecache/"} {
		t.Run(runner, func(t *testing.T) {
			w := newToolWorld(t, runner)
			w.share("sqoop")
			for range 2 {
				body := w.shellXML("", `stat -c '%i %z %n' "$(readlink -f "$OLDPWD"/hsqldb-*.jar)" >>copies`)
				w.finish(w.startAction(body, useShareLib, "-Doozie.action.sharelib.for.shell=sqoop"), 0)
			}
			first, second, _ := strings.Cut(w.read("copies"), "\n")
			assert.Contains(t, first, place)
			assert.Equal(t, first+"\n", second)
		})
	}
}

func TestToolAKillEndsTheJob(t *testing.T) {
	w := newToolWorld(t, "local")
	run := w.startAction(w.streamingXML("echo $$ >" + w.path("mapper") + "; exec sleep 600"))
	mapper := w.awaitProcess("mapper")
	w.eventually("the child is recorded", func() bool { return actionOf(t, w.status("last"), "a").ExternalChildIDs != "" })
	children := w.children(actionOf(t, run.signal(os.Interrupt).expect(1).job(), "a"))
	assert.False(t, mapper.Alive())
	require.Len(t, children, 1)
	assert.Equal(t, yarn.StateKilled, children[0].State)
}

func TestToolSqoopKeepsItsPhrasesAndItsPassword(t *testing.T) {
	const password = "OPEN-SESAME"
	w := newToolWorld(t, "local")
	w.share("sqoop")
	for _, file := range []string{"db.hsqldb.script", "db.hsqldb.properties"} {
		w.write("app/lib/"+file, fixture(t, file))
	}
	run := w.startAction(`<sqoop xmlns="uri:oozie:sqoop-action:1.0"><command>sqoop import --connect jdbc:hsqldb:file:db.hsqldb --username READER --password `+password+
		` --query "select I from TT where S = 'two words' and $CONDITIONS" --target-dir @ROOT/out -m 1 --verbose</command></sqoop>`, useShareLib)
	assert.NotContains(t, w.commandLines(run, "org.apache.sqoop.Sqoop"), password)
	a := actionOf(t, w.finish(run, 0), "a")
	assert.Equal(t, "2\n", w.output("out"))
	assert.EqualValues(t, 1, a.Counters["org.apache.hadoop.mapreduce.TaskCounter"]["MAP_OUTPUT_RECORDS"])
	w.assertHidden(password)
}

func TestToolBeelineKeepsItsPasswordsAndFailsWithItsQuery(t *testing.T) {
	startHiveServer2(t, "--hiveconf", "hive.conf.restricted.list=hive.query.tag") // As older servers do, it refuses that tag.
	w := newToolWorld(t, "local")
	w.share("hive2")
	run := w.startAction(`<hive2 xmlns="uri:oozie:hive2-action:1.0">
		<jdbc-url>jdbc:hive2://localhost:10000/default;trustStorePassword=sesame-one</jdbc-url><password>sesame-two</password>
		<query>set hivevar:who; select * from no_such_table;</query><param>who=two words</param></hive2>`, useShareLib)
	assert.NotContains(t, w.commandLines(run, "org.apache.hive.beeline.BeeLine"), "sesame")
	a := actionOf(t, w.finish(run, 1), "a")
	assert.EqualValues(t, "JA018", a.ErrorCode)
	assert.Contains(t, a.ErrorMessage, "Table not found 'no_such_table'")
	assert.Contains(t, w.howdah("logs", "last").stdout.String(), "hivevar:who=two words")
	assert.Contains(t, w.howdah("logs", "last").stdout.String(), "Cannot modify hive.query.tag")
	w.assertHidden("sesame")
}

func TestToolHiveFromItsInstallationOnThePath(t *testing.T) {
	w := newToolWorld(t, "local")
	home := w.install("hive", "lib", "hive-site.xml")
	w.write("hive/bin/hive", "")
	w.env = append(w.env, "PATH="+os.Getenv("PATH")+":"+home+"/bin")
	w.finish(w.startAction(`<hive xmlns="uri:oozie:hive-action:1.0">`+configurationXML("my.key=a b")+
		`<query>set my.key; set hive.metastore.uris; show databases;</query></hive>`), 0)
	stdout := w.howdah("logs", "last", "--stream", "stdout").stdout.String()
	assert.Subset(t, strings.Split(stdout, "\n"), []string{"my.key=a b", "hive.metastore.uris=thrift://localhost:9083", "default"})
}

func TestToolPigSaysWhyItFailed(t *testing.T) {
	w := newToolWorld(t, "local")
	w.share("pig")
	w.seed(dfstest.Tree{"bad.pig": "a = LOAD 'x' USING NoSuchLoader(); DUMP a;"})
	a := actionOf(t, w.finish(w.startAction(`<pig><script>@ROOT/bad.pig</script><argument>-x</argument><argument>local</argument></pig>`, useShareLib), 1), "a")
	assert.EqualValues(t, "2", a.ErrorCode)
	assert.Contains(t, a.ErrorMessage, "Could not resolve NoSuchLoader")
}
