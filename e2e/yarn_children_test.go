//go:build cluster

package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// streamingJob is a script that runs a real MapReduce job with Hadoop's own client,
// which knows nothing of Howdah. The mapper ignores SIGTERM, and writes its id to "mapper".
func (w *yarnWorld) streamingJob() string {
	w.seed(dfstest.Tree{"in/line": "x\n"})
	w.write("mapper.sh", fmt.Sprintf("trap '' TERM; echo $$ >%s; while :; do sleep 1; done\n", w.path("mapper")))
	small := "-Xmx200m -XX:CompressedClassSpaceSize=64m -XX:ReservedCodeCacheSize=48m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
	return fmt.Sprintf(`%s/bin/java %s -cp "$HADOOP_CONF_DIR:%s" org.apache.hadoop.streaming.HadoopStreaming \
		-D 'mapreduce.map.java.opts=%[2]s' -D 'yarn.app.mapreduce.am.command-opts=%[2]s' -D mapreduce.job.maps=1 -D mapreduce.job.reduces=0 \
		-input %[4]s/in -output %[4]s/out -mapper 'sh %[5]s'`, os.Getenv("JAVA_HOME"), small, tool(w.t, "hadoop", "classpath"), w.root, w.path("mapper.sh"))
}

func TestAnEarlierAttemptsChildJobIsDeadBeforePrepare(t *testing.T) {
	forRunners(t, "local yarn", func(t *testing.T, w *yarnWorld, _ string) {
		script := fmt.Sprintf(`if [ $HOWDAH_ATTEMPT = 1 ]; then echo $PPID >launcher; %s; else ! grep -qs '^State:.[^Z]' /proc/$(cat mapper)/status; fi`, w.streamingJob())
		w.write("app/workflow.xml", workflowXML("a", actionXML("a",
			withLauncher(w.shellXML(`<delete path="`+w.root.Name+`/out"/>`, script), "<memory.mb>2048</memory.mb>"), "end")))
		run := w.start("run", "app", "--json")
		launcher, mapper := w.awaitProcess("launcher"), w.awaitProcess("mapper")
		launcher.Signal(syscall.SIGKILL)
		w.eventually("prepare has deleted the child's output", func() bool {
			_, err := w.hdfs.Stat(t.Context(), w.root.Name+"/out")
			return err != nil
		})
		assert.False(t, mapper.Alive())
		assert.Equal(t, []string{"LOST", "SUCCEEDED"}, attemptStatuses(actionOf(t, run.wait().expect(0).job(), "a")))
	})
}

func TestAKillEndsTheChildJob(t *testing.T) {
	forRunners(t, "yarn mapreduce", func(t *testing.T, w *yarnWorld, _ string) {
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", withLauncher(w.shellXML("", w.streamingJob()), "<memory.mb>2048</memory.mb>"), "end")))
		run := w.start("run", "app", "--json")
		mapper := w.awaitProcess("mapper")
		w.howdah("kill", "last").expect(0)
		assert.False(t, mapper.Alive())
		child := string(actionOf(t, run.wait().job(), "a").ExternalChildIDs)
		app, err := w.yarn.Application(t.Context(), child)
		require.NoError(t, err)
		assert.Equal(t, yarn.StateKilled, app.State)
	})
}

// bareChild is a script that starts an application of 1 GiB in queue, with the tags
// that a Hadoop client would read, and waits until its master has run.
func (w *yarnWorld) bareChild(queue string) string {
	return fmt.Sprintf(`set -e; rm=http://localhost:8088/ws/v1/cluster/apps; as=user.name=$HADOOP_USER_NAME
		id=$(curl -sf -X POST "$rm/new-application?$as" | grep -o 'application_[0-9_]*')
		tags=$(grep -o 'howdah,howdah-child-[0-9a-f]*' "$HADOOP_CONF_DIR/mapred-site.xml" | sed 's/,/","/')
		curl -sf -H 'Content-Type: application/json' "$rm?$as" -d '{"application-id":"'$id'","queue":"%s","max-app-attempts":1,
			"resource":{"memory":1024,"vCores":1},"application-tags":{"tag":["'$tags'"]},"am-container-spec":{"commands":{"command":"touch %s/'$id'"}}}'
		`, queue, w.dir) + until("$id")
}

func TestAForkWiderThanItsQueueFinishes(t *testing.T) {
	forRunners(t, "yarn", func(_ *testing.T, w *yarnWorld, _ string) {
		for _, queue := range []string{"stock", "tight"} {
			w.write("app/workflow.xml", workflowXML("f", forkXML(5, func(int) string {
				return withLauncher(w.shellXML("", w.bareChild(queue)), "<queue>"+queue+"</queue>")
			})...))
			w.howdah("run", "app").expect(0)
		}
	})
}

func TestWhereNoChildFitsStatusNamesTheSetting(t *testing.T) {
	forRunners(t, "yarn", func(t *testing.T, w *yarnWorld, _ string) {
		w.write("app/workflow.xml", workflowXML("a", actionXML("a", withLauncher(w.shellXML("", w.bareChild("cramped")), "<queue>cramped</queue>"), "end")))
		run := w.start("run", "app", "--json")
		w.eventually("the run says why it waits", func() bool { return strings.Contains(run.stderr.String(), "cannot start") })
		assert.Regexp(t, `waiting: the child application \S+ cannot start: .*maximum-am-resource-percent`, w.howdah("status", "last").stdout.String())
		child := actionOf(t, run.signal(os.Interrupt).job(), "a").ExternalChildIDs
		assert.Equal(t, yarn.StateKilled, w.ended(string(child)).State)
	})
}
