package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/proc"
	"github.com/howdah-project/howdah/internal/server"
	"github.com/howdah-project/howdah/workflows"
)

// contender is a server with Oozie's REST API.
type contender struct {
	url, token string
	pid        int
}

var keepAlive = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: submitters}}

const submitters = 8

// startHowdah runs a server until the benchmark ends, and then kills what it has started.
func startHowdah(b *testing.B, args ...string) contender {
	b.Helper()
	state := home.Home(b.TempDir())
	cmd := howdah(b, string(state), append([]string{"server", "--listen", "127.0.0.1:0"}, args...)...)
	mark := "BENCH_SERVER=" + string(state)
	cmd.Env = append(cmd.Env, mark)
	require.NoError(b, cmd.Start())
	b.Cleanup(func() {
		require.NoError(b, errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()))
		require.NoError(b, proc.Family{Mark: mark}.Kill(context.Background(), func(string) {}))
	})
	var record server.Record
	require.Eventually(b, func() bool {
		var err error
		record, err = server.Find(state)
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	token, err := auth.AdminToken(state)
	require.NoError(b, err)
	return contender{record.URL + "/oozie", token, cmd.Process.Pid}
}

func (c contender) call(method, path, body string) (reply struct{ ID, Status string }, err error) {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		return reply, err
	}
	request.Header.Set("Content-Type", "application/xml;charset=UTF-8")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := keepAlive.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return reply, fmt.Errorf("%s %s: %s %s: %w", method, path, response.Status, response.Header.Get("Oozie-Error-Message"), err)
	}
	return reply, json.Unmarshal(data, &reply)
}

// submit starts jobs from several connections at once.
func (c contender) submit(b *testing.B, jobs int, properties map[string]string) []string {
	b.Helper()
	conf, ids := string(workflows.MarshalConfiguration(maps.All(properties))), make([]string, jobs)
	var pool errgroup.Group
	pool.SetLimit(submitters)
	for i := range ids {
		pool.Go(func() error {
			reply, err := c.call(http.MethodPost, "/v2/jobs?action=start", conf)
			ids[i] = reply.ID
			return err
		})
	}
	require.NoError(b, pool.Wait())
	return ids
}

func (c contender) peakMiB(b *testing.B) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.pid))
	require.NoError(b, err)
	return peakMiB(b, status)
}

// BenchmarkRunningWorkflows holds 10,000 jobs of five long actions each. Those that
// the cap on launchers lets through are running, and the rest are queued.
func BenchmarkRunningWorkflows(b *testing.B) {
	file := writeWorkflow(b, shape{steps: 5}.xml(fmt.Sprintf(localShell, "<exec>sleep</exec><argument>3600</argument>")))
	for b.Loop() {
		c := startHowdah(b)
		for _, id := range c.submit(b, 10_000, map[string]string{workflows.AppPathProperty: "file://" + file}) {
			reply, err := c.call(http.MethodGet, "/v2/job/"+id+"?show=status", "")
			require.NoError(b, err)
			require.Equal(b, "RUNNING", reply.Status)
		}
		time.Sleep(2 * time.Second) // For the last of them to have said what they wait for.
		b.ReportMetric(c.peakMiB(b), "MiB")
	}
}
