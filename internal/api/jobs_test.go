package api_test

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/server/servertest"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
)

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	return string(data)
}

func TestAJobsLife(t *testing.T) {
	t.Parallel()
	c := start(t)
	id := c.submit("", c.App("app", []string{c.Shell(servertest.Held)}))
	assert.Equal(t, "PREP", c.status(id))
	for _, step := range [][2]string{{"start", "RUNNING"}, {"suspend", "SUSPENDED"}, {"resume", "RUNNING"}} {
		assert.Empty(t, c.put(job+id+"?action="+step[0]).ok().body)
		assert.Equal(t, step[1], c.status(id))
		// Oozie would say 200 and do nothing.
		assert.Contains(t, c.put(job+id+"?action="+step[0]).refused(http.StatusBadRequest, "E1100"), "which is "+step[1])
	}
	c.send(http.MethodPut, job+id+"?action=rerun", "<configuration/>").refused(http.StatusBadRequest, "E0805")
	c.put("/oozie/v1/job/" + id + "?action=kill").ok()
	assert.Equal(t, store.Ending{Status: store.JobKilled, By: servertest.Admin}, *c.await(id).Ending)
	c.put(job+id+"?action=kill").refused(http.StatusBadRequest, "E1100")

	var asked []string
	for line := range strings.Lines(c.get(job + id + "?show=auditlog").ok().body) {
		asked = append(asked, strings.Fields(line)[5])
	}
	assert.Equal(t, []string{"submitted", "suspended", "resumed", "finished"}, asked)
}

func TestShowingAJob(t *testing.T) {
	t.Parallel()
	c := start(t)
	id := c.run(c.App("app", []string{c.Shell("echo hello; echo reporter:counter:g,n,2 >&2"), c.Shell("exit 3")}, "colour=red")).ID
	names := func(query string) (names []string) {
		for _, action := range c.info(id + query).Actions {
			names = append(names, action.Name)
		}
		return names
	}
	assert.Equal(t, []string{":start:", "a0", "a1", "fail"}, names("?show=info&offset=0&len=0"))
	assert.Equal(t, []string{"a0", "a1"}, names("?offset=2&len=2"))
	assert.Empty(t, names("?offset=9"))
	assert.Contains(t, c.info(id).Conf, "<value>red</value>")

	assert.Equal(t, id+"@a1", decode[view.Action](c.get(job+id+"@a1").ok()).ID)
	assert.Equal(t, "ERROR", c.status(id+"@a1"))
	c.get(job+id+"@end").refused(http.StatusBadRequest, "E0605")
	assert.Equal(t, read(t, c.Path("apps/app/workflow.xml")), c.get(job+id+"?show=definition").ok().body)

	assert.Contains(t, c.get(job+id+"?show=log").ok().body, " INFO JOB["+id+"] ACTION["+id+"@a0] action finished")
	assert.NotContains(t, c.get(job+id+"@a1?show=log").ok().body, "@a0")
	errorLog := c.get(job + id + "?show=errorlog").ok().body
	assert.Contains(t, errorLog, "@a1] action finished")
	assert.NotContains(t, errorLog, "@a0")

	assert.Equal(t, "llo\n", c.get(ourJob+id+"/logs/a0/1/stdout?offset=2").ok().body)
	assert.True(t, strings.HasPrefix(c.get(ourJob+id+"/history?after=2").ok().body, `{"v":1,"seq":3,`))

	created := c.info(id).CreatedTime.Time
	for zone, want := range map[string]string{
		"Asia/Tokyo": created.Add(9*time.Hour).Format("15:04:05") + " JST",
		"GMT+05:30":  created.Add(330*time.Minute).Format("15:04:05") + " GMT+05:30",
		"No/Where":   created.Format("15:04:05") + " GMT",
	} {
		assert.Contains(t, c.get(job+id+"?timezone="+zone).ok().field("createdTime"), want)
		assert.Contains(t, c.get(jobs+"?timezone="+url.QueryEscape(zone)).ok().body, want)
	}
}

func TestRerunByOoziesProperties(t *testing.T) {
	t.Parallel()
	c := start(t)
	id := c.run(c.App("app", []string{c.Shell("printf 0 >>runs"), c.Shell("printf 1 >>runs"), c.Shell("printf 2 >>runs; exit ${code}")}, "code=1")).ID
	rerun := func(settings ...string) reply {
		c.Write("runs", "")
		return c.send(http.MethodPut, job+id+"?action=rerun", configuration(servertest.Properties(settings...)))
	}
	for _, step := range []struct {
		settings []string
		ran      string
		status   store.JobStatus
	}{
		{[]string{"oozie.wf.rerun.failnodes=true"}, "2", store.JobKilled},
		{[]string{"oozie.wf.rerun.skip.nodes=:start:, a0", "code=0"}, "12", store.JobSucceeded},
		{nil, "012", store.JobSucceeded}, // The earlier choices of nodes are forgotten, and the property is not.
	} {
		rerun(step.settings...).ok()
		assert.Equal(t, step.status, c.await(id).Status)
		assert.Equal(t, step.ran, read(t, c.Path("runs")))
	}
	rerun("oozie.wf.rerun.failnodes=true", "oozie.wf.rerun.skip.nodes=a0").refused(http.StatusBadRequest, "E0404")
	rerun("oozie.wf.rerun.skip.nodes=other").refused(http.StatusBadRequest, "E0807")
	assert.Equal(t, 3, c.info(id).Run)
}

func TestListsAndBulkActions(t *testing.T) {
	t.Parallel()
	c := start(t)
	held := []string{c.Shell(servertest.Held)}
	old := c.submit("?action=start&doAs=ada", c.App("load", held, "group.name=etl"))
	waiting := c.submit("", c.App("load", held))
	done := c.run(c.App("report", nil, "oozie.wf.external.id=x;y")).ID
	for filter, want := range map[string][]string{
		"":                                     {done, waiting, old},
		"name=load;status=PREP;":               {waiting},
		"STATUS%3DPREP%3Bstatus%3DRUNNING":     {waiting, old},
		"name=%20load%20;status=PREP;%0D":      {waiting},
		"endcreatedtime=2999-01-01T00:00+0100": {done, waiting, old},
		"user=ada":                             {old},
		"group=etl":                            {old},
		"id=" + done:                           {done},
		"text=epor":                            {done},
		"startCreatedTime=-1h;name=report":     {done},
		"endcreatedtime=-2d":                   {},
		"startcreatedtime=2999-01-01T00:00Z":   {},
		"name=load&offset=2&len=1":             {old},
	} {
		assert.Equal(t, want, listed(c.get(jobs+"?jobtype=wf&filter="+filter)), filter)
	}
	for _, filter := range []string{"colour=red", "name", "name=", "name=%20", "status=DONE", "startcreatedtime=3d", "sortby=name", "text=a;text=b"} {
		c.get(jobs+"?filter="+filter).refused(http.StatusBadRequest, "E0420")
	}
	for query, want := range map[string][3]int{"offset=0&len=0": {3, 1, 50}, "offset=3&len=999999": {3, 3, 10_000}} {
		page := decode[view.Jobs](c.get(jobs + "?" + query).ok())
		assert.Equal(t, want, [3]int{page.Total, page.Offset, page.Len})
	}
	assert.Equal(t, done, c.get(jobs+"?external-id=x;y").ok().field("id"))
	assert.Empty(t, c.get(jobs+"?external-id=").ok().field("id"))

	for _, filter := range []string{"", ";", "sortby=createdtime", "sortby=lastmodifiedtime", "endcreatedtime=0001-01-01T00:00Z"} {
		c.put(jobs+"?action=kill&filter="+filter).refused(http.StatusBadRequest, "E0420")
	}
	assert.Equal(t, "PREP", c.status(waiting+"%0D"))
	page := decode[view.Jobs](c.put(jobs + "?action=suspend&filter=name=load").ok()).Workflows
	assert.Equal(t, []store.JobStatus{store.JobPrep, store.JobSuspended}, []store.JobStatus{page[0].Status, page[1].Status})
	assert.Equal(t, []string{old, done, waiting}, listed(c.get(jobs+"?filter=sortby=lastModifiedTime")))
	assert.Equal(t, []string{waiting, old}, listed(c.put(jobs+"?action=kill&filter=name=load")))
	for id, want := range map[string]store.JobStatus{old: store.JobKilled, waiting: store.JobKilled, done: store.JobSucceeded} {
		assert.Equal(t, want, c.await(id).Status)
	}
}

func TestDryRunAndValidate(t *testing.T) {
	t.Parallel()
	c := start(t)
	properties := c.App("app", []string{`<fs><mkdir path="hdfs://nn/out/${day}"/></fs>`})
	c.post(jobs+"?action=dryrun", configuration(properties)).refused(http.StatusBadRequest, "EL_ERROR")
	properties.Set("day", "1", "")
	assert.Equal(t, "OK", c.submit("?action=dryrun", properties))
	assert.Empty(t, listed(c.get(jobs)))
	assert.NoDirExists(t, c.Path("out"))

	const validate = "/oozie/v2/validate?file="
	valid := servertest.Chain("app")
	c.as("ada").post(validate+"/home/ada/workflow.xml", valid).ok()
	c.post(validate+"hdfs://nn/apps/app/workflow.xml", "").ok()
	c.post(validate+"hdfs://nn/apps/none.xml", "").refused(http.StatusBadRequest, "E0710")
	assert.Contains(t, c.post(validate+"w.xml", strings.Replace(valid, "<end ", "<ending ", 1)).refused(http.StatusBadRequest, "E0701"), "w.xml:2")
	c.post(validate+"w.xml", strings.Replace(valid, `to="end"`, `to="nowhere"`, 1)).refused(http.StatusBadRequest, "E0708")
	assert.Contains(t, c.post(validate+"c.xml", "<coordinator-app/>").refused(http.StatusBadRequest, "E0701"), "coordinator")
}

func TestOurOwnSubmitRerunAndRestore(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.Write("data/old/part", "data")
	c.App("app", []string{`<fs><delete path="hdfs://nn/data/old"/></fs>`})
	accepted := decode[service.Accepted](c.post("/howdah/v1/jobs", `{"start":true,"properties":{
		"oozie.wf.application.path":{"value":"hdfs://nn/apps/app"},"oozie.libpath":{"value":"/none"}}}`).expect(http.StatusCreated))
	assert.Len(t, accepted.Warnings, 1)
	c.await(accepted.ID)
	assert.Contains(t, c.post(ourJob+accepted.ID+"/restore", "").ok().body, `"path":"hdfs://nn/data/old","files":1,"bytes":4,"restored":false`,
		"a sandbox has no trash")
	assert.Equal(t, accepted, decode[service.Accepted](c.post(ourJob+accepted.ID+"/rerun", `{"failedOnly":true}`).ok()))
	assert.Equal(t, 1, c.await(accepted.ID).Run)
}
