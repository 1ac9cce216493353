//go:build cluster

package tasklogstest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// StreamingCommand returns a shell command that runs a job on the real cluster with
// Hadoop's own client. Each map runs script. Options are as in "-D", "a=b".
func StreamingCommand(t testing.TB, maps, reduces int, script string, options ...string) string {
	t.Helper()
	hdfs, root := testcluster.Scratch(t)
	for i := range maps {
		require.NoError(t, hdfs.MkdirAll(t.Context(), root.Name+"/in", 0o777))
		require.NoError(t, dfs.WriteFile(t.Context(), hdfs, fmt.Sprint(root.Name, "/in/", i), []byte("x\n"), 0o644))
	}
	mapper := filepath.Join(t.TempDir(), "mapper.sh")
	require.NoError(t, os.WriteFile(mapper, []byte("cat >/dev/null\n"+script+"\n"), 0o600))
	classpath, err := exec.CommandContext(t.Context(), "hadoop", "classpath").Output()
	require.NoError(t, err)
	const small = "-Xmx200m -XX:CompressedClassSpaceSize=64m -XX:ReservedCodeCacheSize=48m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
	return fmt.Sprintf(`"$JAVA_HOME/bin/java" %s -cp "$HADOOP_CONF_DIR:%s" org.apache.hadoop.streaming.HadoopStreaming `, small, strings.TrimSpace(string(classpath))) +
		shellquote.Join(slices.Concat([]string{
			"-D", "mapreduce.map.java.opts=" + small, "-D", "mapreduce.reduce.java.opts=" + small, "-D", "yarn.app.mapreduce.am.command-opts=" + small,
			"-D", "mapreduce.job.maps=1", "-D", fmt.Sprint("mapreduce.job.reduces=", reduces), "-D", "mapreduce.map.speculative=false",
			"-D", "mapreduce.map.memory.mb=2048", "-D", "mapreduce.reduce.memory.mb=2048", // A JVM that forks counts twice.
			"-D", "mapreduce.task.io.sort.mb=8", "-D", "mapreduce.job.running.map.limit=3", "-D", "mapreduce.job.reduce.slowstart.completedmaps=1",
		}, options, []string{"-input", root.Name + "/in", "-output", root.Name + "/out", "-mapper", "sh " + mapper})...)
}

// Submit starts a [StreamingCommand]'s job, which is killed when the test ends, and returns its application's id.
func Submit(t testing.TB, maps, reduces int, script string) string {
	t.Helper()
	tag, client := "logs-"+strings.ToLower(rand.Text()), testcluster.YARN(t)
	command := StreamingCommand(t, maps, reduces, script, "-D", "mapreduce.job.tags="+tag)
	out, err := exec.CommandContext(t.Context(), "sh", "-c", command+" -background").CombinedOutput()
	require.NoError(t, err, "%s", out)
	apps, err := client.Applications(t.Context(), yarn.Query{Tags: []string{tag}})
	require.NoError(t, err)
	require.Len(t, apps, 1, "%s", out)
	id := apps[0].ID
	t.Cleanup(func() { require.NoError(t, client.Kill(context.WithoutCancel(t.Context()), id)) })
	return id
}
