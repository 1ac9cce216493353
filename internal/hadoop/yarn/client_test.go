package yarn_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// These tests cover what the test cluster cannot be made to do: other releases'
// replies, three ResourceManagers, and several nodes.

const someID = "application_1_0001"

// serve returns the address of a server, and the count of its requests.
func serve(t *testing.T, handle http.HandlerFunc) (string, *atomic.Int32) {
	t.Helper()
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), &calls
}

func say(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) == 2 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func clientOf(t *testing.T, managers ...string) *yarn.Client {
	t.Helper()
	site := map[string]string{"yarn.resourcemanager.ha.enabled": "true"}
	for i, address := range managers {
		site["yarn.resourcemanager.ha.rm-ids"] += fmt.Sprint(",rm", i)
		site[fmt.Sprint("yarn.resourcemanager.webapp.address.rm", i)] = address
	}
	client, err := yarn.NewClient(hadoop.NewConf(site).Lookup, "ada")
	require.NoError(t, err)
	return client
}

func TestStandbysArePassedOver(t *testing.T) {
	stranger, strangerCalls := serve(t, say(http.StatusAccepted, ""))
	for name, standby := range map[string]http.HandlerFunc{
		"plain text":               say(http.StatusOK, "Can not find any active RM."),
		"refresh":                  say(http.StatusTemporaryRedirect, "", "Refresh", "3; url=/ws/v1/cluster/apps"),
		"redirect out of the site": say(http.StatusTemporaryRedirect, "", "Location", "http://"+stranger+"/ws/v1/cluster/apps"),
		"a gateway's error":        say(http.StatusBadGateway, "<html>"),
	} {
		t.Run(name, func(t *testing.T) {
			first, firstCalls := serve(t, standby)
			active, activeCalls := serve(t, say(http.StatusAccepted, ""))
			client := clientOf(t, first, active)
			for range 2 {
				require.NoError(t, client.Submit(t.Context(), yarn.Submission{ID: someID}))
			}
			assert.Equal(t, []int32{1, 2}, []int32{firstCalls.Load(), activeCalls.Load()}, "the active one is remembered")

			err := clientOf(t, first).Submit(t.Context(), yarn.Submission{ID: someID})
			require.ErrorIs(t, err, yarn.ErrUnavailable)
			require.ErrorContains(t, err, first)
			assert.EqualValues(t, 2, firstCalls.Load(), "there is no retry")
		})
	}
	assert.Zero(t, strangerCalls.Load())
}

func TestRedirectSkipsToTheActive(t *testing.T) {
	active, _ := serve(t, say(http.StatusOK, `{"apps":null}`))
	skipped, skippedCalls := serve(t, say(http.StatusOK, "standby"))
	standby, _ := serve(t, say(http.StatusTemporaryRedirect, "", "Location", "http://"+active+"/elsewhere"))
	found, err := clientOf(t, standby, skipped, active).Applications(t.Context(), yarn.Query{})
	require.NoError(t, err)
	assert.Empty(t, found)
	assert.Zero(t, skippedCalls.Load())
}

func TestDemandForKerberosIsNamed(t *testing.T) {
	address, _ := serve(t, say(http.StatusUnauthorized, "<html>", "WWW-Authenticate", "Negotiate"))
	_, err := clientOf(t, address).Active(t.Context())
	require.ErrorIs(t, err, yarn.ErrRefused)
	require.ErrorContains(t, err, "Kerberos")
}

// stoppable returns a client of a cluster of two nodes, where the application has a task on the second.
func stoppable(t *testing.T, idle, busy http.HandlerFunc, lost func() bool) *yarn.Client {
	t.Helper()
	idleNode, _ := serve(t, idle)
	busyNode, _ := serve(t, busy)
	var killed atomic.Bool
	manager, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:] {
		case "state":
			killed.Store(true)
			fmt.Fprint(w, `{}`)
		case "appattempts":
			fmt.Fprint(w, `{"appAttempts":{"appAttempt":{"appAttemptId":"appattempt_1_0001_000001"}}}`)
		case "containers":
			fmt.Fprintf(w, `{"containers":{"container":[{"nodeHttpAddress":"http://%s"}]}}`, busyNode)
		case "nodes":
			if lost() {
				fmt.Fprintf(w, `{"nodes":{"node":{"nodeHTTPAddress":%q}}}`, idleNode)
			} else {
				fmt.Fprintf(w, `{"nodes":{"node":[{"nodeHTTPAddress":%q},{"nodeHTTPAddress":%q}]}}`, idleNode, busyNode)
			}
		default:
			fmt.Fprintf(w, `{"app":{"state":%q}}`, map[bool]string{false: "RUNNING", true: "KILLED"}[killed.Load()])
		}
	})
	return clientOf(t, manager)
}

func TestStopWaitsOnlyForSilentNodesThatWereUsed(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	silent := say(http.StatusServiceUnavailable, "")
	counted := func(w http.ResponseWriter, r *http.Request) { asked.Add(1); silent(w, r) }
	require.NoError(t, stoppable(t, silent, counted, func() bool { return asked.Load() == 4 }).Stop(t.Context(), someID))
	assert.EqualValues(t, 4, asked.Load())
}

func TestStopCatchesALateLaunchOnAnyNode(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var asked atomic.Int32
	late := func(w http.ResponseWriter, _ *http.Request) {
		switch asked.Add(1) {
		case 1:
			fmt.Fprint(w, `{"containers":null}`)
		case 2:
			fmt.Fprint(w, `{"containers":{"container":[{"id":"container_e07_1_0001_01_000002","state":"LOCALIZING"}]}}`)
		default:
			cancel()
		}
	}
	others := say(http.StatusOK, `{"containers":{"container":[{"id":"container_1_0002_01_000001","state":"RUNNING"}]}}`)
	err := stoppable(t, late, others, func() bool { return false }).Stop(ctx, someID)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorContains(t, err, "container_e07_1_0001_01_000002 still runs on 127.0.0.1:")
}

func TestAManagerThatIsRecoveringIsNotBelieved(t *testing.T) {
	address, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/info"):
			say(http.StatusOK, `{"clusterInfo":{"haState":"INITIALIZING"}}`, "Content-Type", "application/json")(w, r)
		case strings.HasSuffix(r.URL.Path, "/apps"):
			say(http.StatusOK, `{"apps":{}}`, "Content-Type", "application/json")(w, r)
		default:
			http.NotFound(w, r)
		}
	})
	client := clientOf(t, address)
	_, err := client.Applications(t.Context(), yarn.Query{})
	require.ErrorIs(t, err, yarn.ErrUnavailable)
	require.ErrorContains(t, err, "initializing")
	_, err = client.Application(t.Context(), "application_1_0001")
	require.ErrorIs(t, err, yarn.ErrUnavailable)
	require.ErrorIs(t, client.Stop(t.Context(), "application_1_0001"), yarn.ErrUnavailable)
}
