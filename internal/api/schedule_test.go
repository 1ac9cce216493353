package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/howdah-project/howdah/internal/server/servertest"
)

func TestACoordinatorOverREST(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.Write("daily/coordinator.xml", `<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="daily" frequency="1440"
		start="2024-03-01T00:00Z" end="2024-03-03T00:00Z" timezone="UTC"><controls><concurrency>0</concurrency></controls>
		<action><workflow><app-path>hdfs://nn/wf</app-path></workflow></action></coordinator-app>`)
	id := c.submit("?doAs=ada", servertest.Properties("oozie.coord.application.path=hdfs://nn/daily", "db.password=hunter2hunter2"))
	assert.Contains(t, c.get(job+id+"?len=-1&order=desc").body, id+"@2")
	assert.NotContains(t, c.get(job+id).body, "hunter2")
	assert.Contains(t, c.get(job+id+"@1").body, `"nominalTime":"Fri, 01 Mar 2024 00:00:00 GMT"`)
	assert.Contains(t, c.as("ada").get(jobs+"?jobtype=coord").body, id)

	eve := c.as("eve")
	assert.NotContains(t, eve.get(jobs+"?jobtype=coord").body, id)
	for _, rest := range []string{"", "@1", "?show=status", "?show=definition", "?show=log", "?show=log&type=action&scope=1"} {
		eve.get(job+id+rest).refused(http.StatusUnauthorized, "E0508")
	}
	eve.send(http.MethodPut, job+id+"?action=kill", "").refused(http.StatusUnauthorized, "E0508")

	for query, code := range map[string]string{
		"kill&type=action&scope=": "E0302", "kill&scope=1": "E0303", "kill&dryrun=true": "E0302", "kill&type=action&scope=2-1": "E0302",
		"coord-rerun": "E1018", "coord-rerun&type=action&scope=1": "E1018", "ignore&type=action&scope=1": "E1024",
		"change&value=colour=red": "E1015", "change&value=endtime=soon": "E1015", "resume": "E1100",
	} {
		c.send(http.MethodPut, job+id+"?action="+query, "").refused(http.StatusBadRequest, code)
	}
	assert.Contains(t, c.get(job+id+"?show=status").body, "RUNNING")
	assert.Contains(t, c.send(http.MethodPut, jobs+"?action=kill&jobtype=coord&filter=name=daily", "").body, `"status":"KILLED"`)
	c.get(job+id+"?show=log&type=action&scope=x").refused(http.StatusBadRequest, "E0302")
	c.send(http.MethodPut, job+id+"?action=ignore&type=action&scope=", "").refused(http.StatusBadRequest, "E0302")
	c.send(http.MethodPut, job+id+"?action=ignore&type=action", "")
	assert.Contains(t, c.get(job+id+"?show=status").body, "IGNORED")
}
