package chronicle_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/chronicle"
)

const id = "application_1700000000000_0001"

// connect returns, as user, a cluster with one application of ada's.
func connect(t *testing.T, user string) *actions.Cluster {
	t.Helper()
	manager := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"app":{"id":%q,"user":"ada","name":"load jdbc:db?password=hunter2","applicationType":"SPARK","state":"RUNNING"}}`, id)
	}))
	t.Cleanup(manager.Close)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "yarn-site.xml"), fmt.Appendf(nil,
		"<configuration><property><name>yarn.resourcemanager.webapp.address</name><value>%s</value></property></configuration>", manager.Listener.Addr()), 0o666))
	cluster, err := actions.Connect(actions.Site{User: user, ConfDir: dir})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	return cluster
}

func TestAnotherUsersApplicationIsNoChild(t *testing.T) {
	_, err := chronicle.OpenOwn(t.Context(), connect(t, "eve"), id)
	require.ErrorContains(t, err, "it is not eve's")
}

func TestASecretInANameIsMasked(t *testing.T) {
	job, err := chronicle.OpenOwn(t.Context(), connect(t, "ada"), id)
	require.NoError(t, err)
	events := slices.Collect(job.Events(t.Context(), history.KindChild, nil))
	require.Len(t, events, 1)
	assert.Equal(t, "load jdbc:db?password=****", events[0].Name)
}
