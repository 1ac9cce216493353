//go:build cluster

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/hadoop/metastore/metastoretest"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// eitherXML runs on two days, each once it has a partition or a folder.
const eitherXML = `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="either" frequency="${coord:days(1)}"
	start="2024-03-01T00:00Z" end="2024-03-03T00:00Z" timezone="UTC">
	<controls><timeout>-1</timeout></controls>
	<datasets>
		<dataset name="table" frequency="${coord:days(1)}" initial-instance="2024-01-01T00:00Z" timezone="UTC"><uri-template>${db}/raw/dt=${DAY}</uri-template></dataset>
		<dataset name="folder" frequency="${coord:days(1)}" initial-instance="2024-01-01T00:00Z" timezone="UTC"><uri-template>${root}/in/${DAY}</uri-template></dataset>
		<dataset name="out" frequency="${coord:days(1)}" initial-instance="2024-01-01T00:00Z" timezone="UTC"><uri-template>${db}/done/dt=${DAY}</uri-template></dataset>
	</datasets>
	<input-events>
		<data-in name="table" dataset="table"><instance>${coord:current(0)}</instance></data-in>
		<data-in name="folder" dataset="folder"><instance>${coord:current(0)}</instance></data-in>
	</input-events>
	<input-logic><or name="either"><data-in dataset="table"/><data-in dataset="folder"/></or></input-logic>
	<output-events><data-out name="out" dataset="out"><instance>${coord:current(0)}</instance></data-out></output-events>
	<action><workflow><app-path>${root}/wf</app-path><configuration>
		<property><name>in</name><value>${coord:dataIn('either')}</value></property>
		<property><name>out</name><value>${coord:dataOut('out')}</value></property>
	</configuration></workflow></action></coordinator-app>`

func TestACoordinatorWaitsForPartitionsAndRunsOnYARN(t *testing.T) {
	forRunners(t, "yarn", func(t *testing.T, w *yarnWorld, _ string) {
		db := metastoretest.NewDatabase(t, testcluster.User(t), w.root.Join("db").String())
		for _, table := range []string{"raw", "done"} {
			require.NoError(t, db.CreateTable(t.Context(), table, w.root.Join("db", table).String(), []string{"dt"}, map[string]string{}))
		}
		uri := fmt.Sprintf("hcat://%s/%s", metastoretest.Authority, db.Name)
		w.seed(dfstest.Tree{
			"either/coordinator.xml": eitherXML, "in/02/_SUCCESS": "",
			"wf/workflow.xml": workflowXML("a", actionXML("a", w.shellXML(`<mkdir path="${out}"/>`, "echo '${in}' >>ran"), "end")),
		})
		w.startAPI()
		id := w.printed("submit", "-D", "oozie.coord.application.path="+w.root.Join("either").String(), "-D", "root="+w.root.String(), "-D", "db="+uri)
		w.awaitSuccesses(id, 1)
		assert.Contains(t, w.printed("status", id), uri+"/raw/dt=01")

		w.write("producer/workflow.xml", workflowXML("a", actionXML("a", `<fs><mkdir path="`+uri+`/raw/dt=01"/></fs>`, "end")))
		w.printed("run", "producer")
		w.awaitSuccesses(id, 2)
		assert.Equal(t, []string{w.root.Join("in/02").String(), uri + "/raw/dt=01"}, strings.Fields(w.read("ran")))

		w.seed(dfstest.Tree{"db/done/dt=01/stale": "x", "db/done/dt=02/kept": "x"})
		assert.Equal(t, id+" "+string(store.JobSucceeded), w.printed("rerun", id, "--runs", "1", "--wait"))
		assert.Equal(t, dfstest.Tree{"dt=01/": "", "dt=02/kept": "x"}, w.dump("db/done"))
	})
}
