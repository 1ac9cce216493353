package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// howdah returns a command of the binary that "make build" made, with its state in home.
func howdah(b *testing.B, home string, args ...string) *exec.Cmd {
	b.Helper()
	binary, err := filepath.Abs("../bin/howdah")
	require.NoError(b, err)
	require.FileExists(b, binary, "run make build")
	cmd := exec.Command(binary, args...)
	cmd.Env = append(os.Environ(), "HOWDAH_HOME="+home)
	return cmd
}

// timed runs a command that must succeed.
func timed(b *testing.B, cmd *exec.Cmd) time.Duration {
	b.Helper()
	start := time.Now()
	out, err := cmd.CombinedOutput()
	require.NoError(b, err, "%s", out)
	return time.Since(start)
}

func median[T time.Duration | float64](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// shape is a workflow of steps actions, in a chain or side by side.
type shape struct {
	steps int
	fork  bool
}

func (s shape) String() string {
	if s.fork {
		return fmt.Sprint("fork-", s.steps)
	}
	return fmt.Sprint("chain-", s.steps)
}

// xml gives each action the body, in which NAME is the action's name.
func (s shape) xml(body string) string {
	var paths, actions strings.Builder
	name := func(i int) string {
		if i == s.steps {
			return "end"
		}
		return fmt.Sprint("a", i)
	}
	for i := range s.steps {
		next := name(i + 1)
		if s.fork {
			next = "join"
		}
		fmt.Fprintf(&paths, `<path start="%s"/>`, name(i))
		fmt.Fprintf(&actions, `<action name="%s">%s<ok to="%s"/><error to="fail"/></action>`+"\n", name(i), strings.ReplaceAll(body, "NAME", name(i)), next)
	}
	head := fmt.Sprintf(`<start to="%s"/>`, name(0))
	if s.fork {
		head = fmt.Sprintf(`<start to="fork"/><fork name="fork">%s</fork><join name="join" to="end"/>`, &paths)
	}
	return fmt.Sprintf(`<workflow-app xmlns="uri:oozie:workflow:1.0" name="bench">%s%s`+
		`<kill name="fail"><message>${wf:errorMessage(wf:lastErrorNode())}</message></kill><end name="end"/></workflow-app>`, head, &actions)
}

func writeWorkflow(b *testing.B, xml string) string {
	b.Helper()
	file := filepath.Join(b.TempDir(), "workflow.xml")
	require.NoError(b, os.WriteFile(file, []byte(xml), 0o600))
	return file
}

const localShell = `<shell xmlns="uri:oozie:shell-action:1.0"><name-node>file:///</name-node>%s</shell>`

// BenchmarkStep times the whole of "howdah run", start-up included, and divides by
// the actions. Each run is followed by 100 bare spawns of the same program.
func BenchmarkStep(b *testing.B) {
	program, err := exec.LookPath("true")
	require.NoError(b, err)
	for _, s := range []shape{{100, false}, {100, true}, {5000, false}} {
		b.Run(s.String(), func(b *testing.B) {
			home, file := b.TempDir(), writeWorkflow(b, s.xml(fmt.Sprintf(localShell, "<exec>true</exec>")))
			var steps, spawns []time.Duration
			for b.Loop() {
				steps = append(steps, timed(b, howdah(b, home, "run", file))/time.Duration(s.steps))
				start := time.Now()
				for range 100 {
					require.NoError(b, exec.Command(program).Run())
				}
				spawns = append(spawns, time.Since(start)/100)
			}
			b.ReportMetric(millis(median(steps)), "ms/step")
			b.ReportMetric(millis(median(spawns)), "ms/spawn")
			b.ReportMetric(float64(median(steps))/float64(median(spawns)), "spawns/step")
		})
	}
}

// peakMiB reads the peak resident memory from the text of /proc/PID/status.
func peakMiB(b *testing.B, status []byte) float64 {
	b.Helper()
	found := regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)
	require.NotNil(b, found)
	kilobytes, err := strconv.ParseFloat(string(found[1]), 64)
	require.NoError(b, err)
	return kilobytes / 1024
}

// BenchmarkLauncherMemory reads the launcher's peak after its program has printed 1 GiB.
func BenchmarkLauncherMemory(b *testing.B) {
	for name, redirect := range map[string]string{"stdout": "", "stderr": ">&2"} {
		b.Run(name, func(b *testing.B) {
			status := filepath.Join(b.TempDir(), "status")
			file := writeWorkflow(b, shape{steps: 1}.xml(fmt.Sprintf(localShell, fmt.Sprintf(`<exec>sh</exec><argument>-c</argument>
				<argument><![CDATA[yes 'a line of an ordinary length, as programs log them' | head -c 1073741824 %s; cat /proc/$PPID/status >%s]]></argument>`, redirect, status))))
			var peak float64
			for b.Loop() {
				home := b.TempDir()
				timed(b, howdah(b, home, "run", file))
				text, err := os.ReadFile(status)
				require.NoError(b, err)
				peak = max(peak, peakMiB(b, text))
				require.NoError(b, os.RemoveAll(home))
			}
			b.ReportMetric(peak, "MiB")
		})
	}
}
