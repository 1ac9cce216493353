//go:build cluster

package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/testcluster"
	"github.com/howdah-project/howdah/workflows"
)

// The recorded cases again, as Oozie got them: over its REST API, and on real HDFS.
func TestOracleThroughTheServer(t *testing.T) {
	t.Parallel()
	o := newOrdeal(newWorld(t))
	o.startServer()
	endpoint, err := o.Locate()
	require.NoError(t, err)
	forEachOracleCase(t, func(t *testing.T, c oracleCase) {
		hdfs, home := testcluster.Scratch(t)
		c.lay(t, hdfs, home.Name)
		properties := c.properties(t, home.Name)
		properties[workflows.AppPathProperty] = home.Join("app").String()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, endpoint.URL+"/oozie/v2/jobs?action=start",
			strings.NewReader(string(workflows.MarshalConfiguration(maps.All(properties)))))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/xml;charset=UTF-8")
		request.Header.Set("Authorization", "Bearer "+endpoint.Token)
		reply, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer reply.Body.Close()
		if reply.StatusCode == http.StatusBadRequest {
			c.checkRefusal(t, reply.Header.Get("Oozie-Error-Code")+" "+reply.Header.Get("Oozie-Error-Message"))
			return
		}
		var accepted struct{ ID string }
		require.NoError(t, json.NewDecoder(reply.Body).Decode(&accepted))
		require.NoError(t, o.Wait(t.Context(), accepted.ID))
		job, err := o.Job(t.Context(), accepted.ID)
		require.NoError(t, err)
		c.check(t, job, hdfs, home.Name)
	})
}
