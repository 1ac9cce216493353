//go:build cluster

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/tasklogs/tasklogstest"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// BenchmarkLogsAgainstYARN prints the stdout, stderr and syslog of a finished job of 20
// tasks. It runs that job first, unless HOWDAH_BENCH_APPLICATION names one.
func BenchmarkLogsAgainstYARN(b *testing.B) {
	id := os.Getenv("HOWDAH_BENCH_APPLICATION")
	if id == "" {
		id = tasklogstest.Submit(b, 20, 0, "echo mapping >&2")
		require.Equal(b, yarn.Succeeded, testcluster.Await(b, testcluster.YARN(b), id, yarn.Application.Ended).FinalStatus)
		b.Log(id)
	}
	home := b.TempDir()
	require.Eventually(b, func() bool {
		moving, err := testcluster.YARN(b).Aggregating(b.Context(), id)
		return err == nil && !moving
	}, time.Minute, time.Second)
	timed(b, howdah(b, home, "logs", id)) // The history server parses a job once.
	// This is what yarn logs runs, less the shell script.
	java := filepath.Join(os.Getenv("JAVA_HOME"), "bin", "java")
	classpath, err := exec.Command("hadoop", "classpath").Output()
	require.NoError(b, err)
	var ours, theirs []time.Duration
	for b.Loop() {
		ours = append(ours, timed(b, howdah(b, home, "logs", id)))
		theirs = append(theirs, timed(b, exec.Command(java, "-cp", strings.TrimSpace(string(classpath)),
			"org.apache.hadoop.yarn.client.cli.LogsCLI", "-applicationId", id, "-log_files", "stdout", "stderr", "syslog")))
	}
	b.ReportMetric(millis(median(ours)), "howdah-ms")
	b.ReportMetric(millis(median(theirs)), "yarn-ms")
	b.ReportMetric(float64(median(theirs))/float64(median(ours)), "times-as-fast")
}
