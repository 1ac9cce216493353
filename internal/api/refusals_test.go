package api_test

import (
	"database/sql"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/server/servertest"
	"github.com/howdah-project/howdah/internal/service"
)

func TestWrongRequestsAreRefusedByName(t *testing.T) {
	t.Parallel()
	c := start(t)
	id, good := c.submit("", c.App("app", nil)), configuration(c.App("app", nil))
	for _, test := range []struct {
		call, body string
		status     int
		code, says string
	}{
		{"GET " + job + "0-W", "", 400, "E0604", "no such job"},
		{"PUT " + job + "0-W?action=kill", "", 400, "E0604", "no such job"},
		{"PUT " + job + id, "", 400, "E0305", "action"},
		{"PUT " + job + id + "?action=coord-rerun", "", 400, "E0303", "does not serve"},
		{"GET " + job + id + "?show=graph", "", 400, "E0303", "does not serve"},
		{"GET " + job + id + "?show=log&logfilter=limit=3", "", 400, "E0303", "does not serve"},
		{"GET " + jobs + "?jobtype=pig", "", 400, "E0303", "does not serve"},
		{"GET " + jobs + "?bulk=bundle=b", "", 400, "E0303", "does not serve"},
		{"GET " + jobs + "?len=many", "", 400, "E0304", "whole number"},
		{"GET " + jobs + "?filter=%zz", "", 400, "E0302", "percent-encode"},
		{"PUT " + jobs + "?action=start&filter=status=PREP", "", 400, "E0303", "kill, suspend or resume"},
		{"POST " + jobs + "?jobtype=pig", good, 400, "E0303", "does not serve"},
		{"POST " + jobs + "?action=run", good, 400, "E0303", "start or dryrun"},
		{"POST " + jobs, "{}", 400, "E0300", "application/xml"},
		{"POST " + jobs, "<configuration>", 400, "E0803", "well-formed"},
		{"POST " + jobs, "<configuration/>", 400, "E0405", "oozie.wf.application.path"},
		{"POST " + jobs, strings.Replace(good, ".wf.", ".coord.", 1), 400, "E1002", "no coordinator here"},
		{"POST " + jobs, good + strings.Repeat(" ", 8<<20), 413, "E0302", "8 MiB"},
		{"POST /howdah/v1/jobs", `{"properties":[]}`, 400, "E0302", "JSON"},
		{"POST /howdah/v1/jobs", `{"properties":{"a":"b"}}`, 400, "E0302", `{"NAME": {"value": "TEXT"}}`},
		{"POST " + ourJob + id + "/rerun", `{"failed":true}`, 400, "E0302", `unknown field "failed"`},
		{"POST " + ourJob + id + "/rerun", `{"skip":"a0"}`, 400, "E0302", "skip cannot be a JSON string"},
		{"POST " + ourJob + id + "/rerun", `{}{"failedOnly":true}`, 400, "E0302", "text after the object"},
		{"GET /howdah/v1/jobs?nmae=app", "", 400, "E0420", "no such key"},
		{"GET " + ourJob + id + "/logs/a0/1/stdout?offset=-1", "", 400, "E0304", "0 or more"},
		{"GET " + ourJob + id + "/logs/a0/1/token", "", 400, "E0605", "stdout and stderr"},
		{"GET /oozie/v3/jobs", "", 404, "E0301", "does not serve"},
		{"GET /oozie/v2/sla", "", 404, "E0301", "does not serve"},
		{"GET /oozie/v2/admin/os-env", "", 404, "E0301", "does not serve"},
		{"DELETE " + job + id, "", 404, "E0301", "does not serve"},
	} {
		method, target, _ := strings.Cut(test.call, " ")
		assert.Contains(t, c.send(method, target, test.body).refused(test.status, test.code), test.says, test.call)
	}
	assert.Equal(t, []string{id}, listed(c.get(jobs+"?filter=status=PREP")))
}

func TestJSONMayBeginWithAByteOrderMark(t *testing.T) {
	t.Parallel()
	c := start(t).with("Content-Type", api.TypeJSON)
	body, err := json.Marshal(service.Submission{Properties: c.App("app", nil)})
	require.NoError(t, err)
	c.post("/howdah/v1/jobs", "\uFEFF"+string(body)+"\r\n").expect(http.StatusCreated)
	assert.Contains(t, c.post("/howdah/v1/jobs", "\uFEFF").refused(http.StatusBadRequest, "E0302"), "it is empty")
}

func TestUsersTextCannotBreakAHeader(t *testing.T) {
	t.Parallel()
	id := "x\r\nSet-Cookie: a=b\x00é" + strings.Repeat("y", 20_000)
	r := start(t).get(job + url.PathEscape(id))
	assert.Contains(t, r.refused(http.StatusBadRequest, "E0604"), id)
	assert.Empty(t, r.header.Get("Set-Cookie"))
	assert.Regexp(t, `^E0604: no such job: x\\r; Set-Cookie: a=b\\x00\\u00e9y+\.\.\.$`, r.header.Get("oozie-error-message"))
	assert.Less(t, len(r.header.Get("oozie-error-message")), 2100)
}

func TestSafeModeOnlyReads(t *testing.T) {
	t.Parallel()
	const status = "/oozie/v2/admin/status"
	c := start(t)
	properties := c.App("app", []string{c.Shell(servertest.Held)})
	id := c.submit("?action=start", properties)
	c.put(status+"?systemmode=CAREFUL").refused(http.StatusBadRequest, "E0303")
	c.put(status + "?systemmode=SAFEMODE").ok()
	assert.Equal(t, "SAFEMODE", c.as("ada").get(status).ok().field("systemMode"))
	c.post(jobs, configuration(properties)).refused(http.StatusServiceUnavailable, "E0002")
	c.put(job+id+"?action=kill").refused(http.StatusServiceUnavailable, "E0002")
	c.Write("go", "")
	assert.EqualValues(t, "SUCCEEDED", c.await(id).Status)
	c.put(status + "?systemmode=NORMAL").ok()
	c.submit("", properties)
	assert.Equal(t, "howdah-test", c.get("/oozie/v1/admin/build-version").ok().field("buildVersion"))
}

func TestAFullServerSaysToComeBack(t *testing.T) {
	t.Parallel()
	c := start(t, func(options *engine.Options, _ *api.Options) { options.MaxJobs = 1 })
	properties := c.App("app", nil)
	first := c.submit("", properties)
	r := c.post(jobs, configuration(properties))
	assert.Contains(t, r.refused(http.StatusServiceUnavailable, "E0307"), "too many jobs")
	assert.NotEmpty(t, r.header.Get("Retry-After"))
	c.put(job + first + "?action=kill").ok()
	c.await(first)
	c.submit("", properties)
	assert.Contains(t, c.get("/metrics").ok().body, `howdah_http_requests_total{code="503",route="POST /oozie/{version}/jobs"} 1`)
}

func TestAFileSystemThatIsAwayIsNotTheJobsFault(t *testing.T) {
	t.Parallel()
	nameNode, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer nameNode.Close()
	go func() {
		for conn, err := nameNode.Accept(); err == nil; conn, err = nameNode.Accept() {
			conn.Close()
		}
	}()
	c := start(t, func(options *engine.Options, _ *api.Options) {
		options.Connect = func(site actions.Site) (*actions.Cluster, error) {
			return actions.Connect(actions.Site{User: site.User})
		}
	})
	r := c.post(jobs, configuration(servertest.Properties("oozie.wf.application.path=hdfs://"+nameNode.Addr().String()+"/app")))
	assert.Equal(t, "file-system-unavailable", r.expect(http.StatusServiceUnavailable).field("reason"))
}

func TestAStoreThatCannotBeWrittenAcceptsNothing(t *testing.T) {
	t.Parallel()
	c := start(t)
	db, err := sql.Open("sqlite", c.Home.Store())
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `CREATE TRIGGER full BEFORE INSERT ON jobs BEGIN SELECT RAISE(ABORT, 'the disk is full'); END`)
	require.NoError(t, err)
	properties := c.App("app", nil)
	assert.Contains(t, c.post(jobs, configuration(properties)).refused(http.StatusServiceUnavailable, "E0307"), "the disk is full")
	assert.Empty(t, listed(c.get(jobs)))

	_, err = db.ExecContext(t.Context(), `DROP TRIGGER full`)
	require.NoError(t, err)
	c.submit("", properties)

	_, err = db.ExecContext(t.Context(), `ALTER TABLE jobs RENAME TO lost`)
	require.NoError(t, err)
	assert.NotContains(t, c.stranger().get("/healthz").refused(http.StatusServiceUnavailable, "E0307"), "jobs")
}
