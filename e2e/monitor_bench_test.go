package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/watch/watchtest"
)

// BenchmarkMonitor follows 2,000 running jobs of 50 maps with the default settings, from a cold
// start, while it is still reading configurations. Meanwhile jobs begin that read confidential
// data, and tasks pass the limit for skew. It reports the longest wait for an alert of each.
func BenchmarkMonitor(b *testing.B) {
	const jobs, trials, gap = 2000, 8, 1700 * time.Millisecond
	usual := slices.Repeat([]watchtest.Map{{Takes: time.Minute, Records: 100}}, 49)
	for b.Loop() {
		cluster, home := watchtest.Start(b), b.TempDir()
		for range jobs {
			cluster.Run(watchtest.Job{Name: "busy", User: "ada", Age: 2 * time.Minute, Queued: time.Hour, Maps: append(usual, watchtest.Map{Takes: watchtest.Forever})})
		}
		due := map[string]time.Time{}
		for i := range trials {
			wait := 3*time.Second + time.Duration(i)*gap // Until it is 5 minutes behind the others.
			due[cluster.Run(watchtest.Job{
				Name: "skewed", User: "ada", Age: 6*time.Minute - wait, Maps: append(usual, watchtest.Map{Takes: watchtest.Forever, Records: 1000}),
			})] = time.Now().Add(wait)
		}
		require.NoError(b, os.WriteFile(filepath.Join(home, "howdah.yaml"), []byte("monitor: {confidential: {marks: [{path: /secret}]}}"), 0o666))
		cmd := exec.Command("howdah", "monitor", "--home", home, "--hadoop-conf-dir", cluster.ConfDir)
		began := time.Now()
		require.NoError(b, cmd.Start())
		for range trials {
			time.Sleep(gap)
			due[cluster.Run(watchtest.Job{Name: "prying", User: "ada", Conf: map[string]string{"mapred.input.dir": "/secret"}})] = time.Now()
		}
		time.Sleep(7 * time.Second)
		require.NoError(b, cmd.Process.Signal(syscall.SIGTERM))
		require.NoError(b, cmd.Wait())
		took := time.Since(began).Seconds()

		s, err := store.Open(b.Context(), filepath.Join(home, "howdah.db"))
		require.NoError(b, err)
		alerts, err := s.AlertsAfter(b.Context(), 0, jobs)
		require.NoError(b, err)
		require.NoError(b, s.Close())
		require.Len(b, alerts, len(due))
		longest := map[string]time.Duration{}
		for _, alert := range alerts {
			longest[alert.Rule] = max(longest[alert.Rule], alert.Time.Sub(due[alert.Application]))
		}
		for rule, wait := range longest {
			b.ReportMetric(wait.Seconds(), "s-to-"+rule)
		}
		b.ReportMetric((cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()/took, "cores")
		b.ReportMetric(float64(cluster.Requests.Load())/took, "requests/s")
		b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "MiB")
	}
}
