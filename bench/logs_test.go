package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/tasklogs/tasklogstest"
)

type byteCount int

func (c *byteCount) Write(p []byte) (int, error) {
	*c += byteCount(len(p))
	return len(p), nil
}

// BenchmarkLogsOfManyAttempts reads a replayed job of 10,000 attempts, each with 32 KiB of syslog and a line of stderr.
func BenchmarkLogsOfManyAttempts(b *testing.B) {
	const attempts = 10_000
	logs := map[string]string{"stdout": "", "stderr": "a warning\n", "syslog": strings.Repeat(strings.Repeat("x", 127)+"\n", 256)}
	app := &tasklogstest.App{ID: "application_1_0001", User: "ada", Type: "MAPREDUCE", Phase: tasklogstest.Aggregated, Outcome: "SUCCEEDED", Attempts: make([]tasklogstest.Attempt, 1)}
	for i := range attempts {
		app.Attempts = append(app.Attempts, tasklogstest.Attempt{Name: fmt.Sprintf("m_%06d_0", i), State: "SUCCEEDED", Logs: logs})
	}
	cluster := tasklogstest.Start(b)
	cluster.Put(app)
	for _, mode := range []string{"print", "save"} {
		b.Run(mode, func(b *testing.B) {
			var peak float64
			for b.Loop() {
				cmd, printed := howdah(b, b.TempDir(), "logs", app.ID, "--headings=false"), new(byteCount)
				if mode == "save" {
					cmd.Args = append(cmd.Args, "--save", b.TempDir())
				}
				cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "HADOOP_CONF_DIR="+cluster.ConfDir), printed, os.Stderr
				cluster.Reads.Store(0)
				require.NoError(b, cmd.Start())
				// Until it is waited for, a process that has ended has a status, with no memory in it.
				for ; ; time.Sleep(10 * time.Millisecond) {
					status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
					require.NoError(b, err)
					if !strings.Contains(string(status), "VmHWM") {
						break
					}
					peak = max(peak, peakMiB(b, status))
				}
				require.NoError(b, cmd.Wait())
				require.EqualValues(b, 2*attempts, cluster.Reads.Load())
				require.True(b, mode == "save" || int(*printed) == attempts*len(logs["stderr"]+logs["syslog"]))
			}
			b.ReportMetric(peak, "peak-MiB")
		})
	}
}
