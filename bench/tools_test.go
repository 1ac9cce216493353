//go:build cluster && tools

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/testcluster"
)

const shareLibJars = 300

// BenchmarkToolOverhead compares a whole "howdah run" of one Sqoop action, whose
// sharelib on HDFS has 300 jars, with the bare JVM on the same jars. Each run is a new
// job. With /bin/true as Java, the JVM's own variance is out of the difference.
func BenchmarkToolOverhead(b *testing.B) {
	jars := shareLibOnDisk(b)
	hdfs, root := testcluster.Scratch(b)
	dfstest.Seed(b, hdfs, root.Name+"/lib_20250101000000/sqoop", dfstest.Dump(b, dfs.Local(), jars))
	app, home, noJava := b.TempDir(), b.TempDir(), b.TempDir()
	require.NoError(b, os.WriteFile(filepath.Join(app, "workflow.xml"), []byte(`<workflow-app xmlns="uri:oozie:workflow:1.0" name="tool"><start to="a"/>
		<action name="a"><sqoop xmlns="uri:oozie:sqoop-action:1.0"><command>version</command></sqoop><ok to="end"/><error to="fail"/></action>
		<kill name="fail"><message>failed</message></kill><end name="end"/></workflow-app>`), 0o600))
	require.NoError(b, os.Mkdir(filepath.Join(noJava, "bin"), 0o700))
	require.NoError(b, os.Symlink("/bin/true", filepath.Join(noJava, "bin", "java")))

	for name, javaHome := range map[string]string{"sqoop": os.Getenv("JAVA_HOME"), "true": noJava} {
		b.Run(name, func(b *testing.B) {
			run := func(cmd *exec.Cmd) time.Duration {
				cmd.Env = append(cmd.Environ(), "JAVA_HOME="+javaHome, "HOWDAH_SHARELIB="+root.String())
				return timed(b, cmd)
			}
			// job returns the time of the command, and of the job within it.
			job := func() (whole, own time.Duration) {
				whole = run(howdah(b, home, "run", app, "-D", "oozie.use.system.libpath=true"))
				out, err := howdah(b, home, "status", "last", "--json").Output()
				require.NoError(b, err)
				var status struct{ Millis int64 }
				require.NoError(b, json.Unmarshal(out, &status))
				return whole, time.Duration(status.Millis) * time.Millisecond
			}
			job() // Fills the cache.
			var bare, added, addedByJob []time.Duration
			for b.Loop() {
				// As Sqoop's own script does, the bare command asks Hadoop for its class path.
				alone := run(exec.Command("sh", "-c", `exec "$JAVA_HOME/bin/java" -cp "$0/*:$(hadoop classpath)" org.apache.sqoop.Sqoop version`, jars))
				whole, own := job()
				bare, added, addedByJob = append(bare, alone), append(added, whole-alone), append(addedByJob, own-alone)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(millis(median(bare)), "bare-ms")
			b.ReportMetric(millis(median(added)), "command-adds-ms")
			b.ReportMetric(millis(median(addedByJob)), "job-adds-ms")
		})
	}
}

// shareLibOnDisk returns a folder of Sqoop's jars, made up to 300 with copies of a small one.
func shareLibOnDisk(b *testing.B) string {
	out, err := exec.Command("../testdata/cluster/cluster", "jars", "sqoop").Output()
	require.NoError(b, err)
	dir := filepath.Join(b.TempDir(), "sqoop")
	require.NoError(b, os.CopyFS(dir, os.DirFS(strings.TrimSpace(string(out)))))
	small, err := os.ReadFile(filepath.Join(dir, "commons-cli-1.5.0.jar"))
	require.NoError(b, err)
	entries, err := os.ReadDir(dir)
	require.NoError(b, err)
	for i := len(entries); i < shareLibJars; i++ {
		require.NoError(b, os.WriteFile(filepath.Join(dir, fmt.Sprintf("filler-%03d.jar", i)), small, 0o600))
	}
	return dir
}
