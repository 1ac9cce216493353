package bench

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows"
)

// writeCoordinator returns the properties of a minutely coordinator that began some time ago.
func writeCoordinator(b *testing.B, age time.Duration, body string) map[string]string {
	b.Helper()
	workflow := writeWorkflow(b, `<workflow-app xmlns="uri:oozie:workflow:1.0" name="w"><start to="end"/><end name="end"/></workflow-app>`)
	file := filepath.Join(b.TempDir(), "coordinator.xml")
	require.NoError(b, os.WriteFile(file, fmt.Appendf(nil, `<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="c" frequency="1"
		start="%s" end="2100-01-01T00:00Z" timezone="UTC">%s<action><workflow><app-path>file://%s</app-path></workflow></action></coordinator-app>`,
		time.Now().Add(-age).UTC().Format("2006-01-02T15:04Z"), body, workflow), 0o600))
	return map[string]string{workflows.CoordinatorPathProperty: "file://" + file}
}

// cpu is the time that the server has spent on a core.
func (c contender) cpu(b *testing.B) time.Duration {
	b.Helper()
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", c.pid))
	require.NoError(b, err)
	var ticks int
	for _, field := range strings.Fields(string(stat))[13:15] {
		n, err := strconv.Atoi(field)
		require.NoError(b, err)
		ticks += n
	}
	return time.Duration(ticks) * 10 * time.Millisecond
}

// BenchmarkWaitingCoordinators holds 5,000 coordinators with 10 waiting runs each. Every run
// waits for a path of its own on the local disk, so none shares a look-up. The share of a core is
// taken over one round of look-ups, once they have backed off.
func BenchmarkWaitingCoordinators(b *testing.B) {
	properties := writeCoordinator(b, time.Hour, `<controls><timeout>-1</timeout><throttle>10</throttle></controls>
		<datasets><dataset name="in" frequency="1" initial-instance="2020-01-01T00:00Z" timezone="UTC">
		<uri-template>file://${data}/${YEAR}/${MONTH}/${DAY}/${HOUR}${MINUTE}</uri-template></dataset></datasets>
		<input-events><data-in name="in" dataset="in"><instance>${coord:current(0)}</instance></data-in></input-events>`)
	data := b.TempDir()
	for b.Loop() {
		c := startHowdah(b)
		var ids []string
		for i := range 5000 {
			properties["data"] = filepath.Join(data, strconv.Itoa(i))
			ids = append(ids, c.submit(b, 1, properties)...)
		}
		time.Sleep(time.Minute)
		before := c.cpu(b)
		time.Sleep(time.Minute)
		b.ReportMetric(100*float64(c.cpu(b)-before)/float64(time.Minute), "%core")
		b.ReportMetric(c.peakMiB(b), "MiB")
		for _, id := range []string{ids[0], ids[len(ids)-1]} {
			reply, err := c.call(http.MethodGet, "/v2/job/"+id+"@10?show=status", "")
			require.NoError(b, err)
			require.Equal(b, "WAITING", reply.Status)
		}
	}
}

// BenchmarkCatchingUp times a minutely LAST_ONLY coordinator that began five years ago, from
// its submission until the run for the present minute has succeeded.
func BenchmarkCatchingUp(b *testing.B) {
	const age = 5 * 365 * 24 * time.Hour
	for b.Loop() {
		c := startHowdah(b)
		start := time.Now()
		id := c.submit(b, 1, writeCoordinator(b, age, `<controls><execution>LAST_ONLY</execution></controls>`))[0]
		require.Eventually(b, func() bool {
			for _, number := range []time.Duration{age/time.Minute + 1, age/time.Minute + 2} { // The minute may have turned.
				if reply, _ := c.call(http.MethodGet, fmt.Sprintf("/v2/job/%s@%d?show=status", id, number), ""); reply.Status == "SUCCEEDED" {
					return true
				}
			}
			return false
		}, time.Minute, 5*time.Millisecond)
		b.ReportMetric(millis(time.Since(start)), "ms")
		b.ReportMetric(c.peakMiB(b), "MiB")
	}
}
