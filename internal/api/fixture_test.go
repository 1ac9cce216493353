package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/server/servertest"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/workflows"
)

func TestMain(m *testing.M) { servertest.Main(m) }

// caller sends requests with one set of headers. Every reply is held to docs/openapi.yaml.
type caller struct {
	*servertest.Server
	t      *testing.T
	header http.Header
}

// start returns the admin of a new server.
func start(t *testing.T, options ...servertest.Option) caller {
	t.Helper()
	s := servertest.Start(t, options...)
	return caller{s, t, http.Header{"Authorization": {"Bearer " + s.AdminToken}}}
}

func (c caller) with(name, value string) caller {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

func (c caller) as(user string) caller { return c.with("Authorization", "Bearer "+c.Token(user)) }

func (c caller) stranger() caller { return caller{c.Server, c.t, http.Header{}} }

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// send takes the body's type from its first character, unless the caller has one.
func (c caller) send(method, target, body string) reply {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.URL+target, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Header, request.Host = c.header.Clone(), c.header.Get("Host")
	if body != "" && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", map[byte]string{'<': "application/xml;charset=UTF-8", '{': api.TypeJSON, 0x1f: api.TypeUpload}[body[0]])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	r := reply{c.t, response.StatusCode, response.Header, string(data)}
	holdToDescription(c.t, request, r)
	return r
}

func (c caller) get(target string) reply { c.t.Helper(); return c.send(http.MethodGet, target, "") }
func (c caller) put(target string) reply { c.t.Helper(); return c.send(http.MethodPut, target, "") }

func (c caller) post(target, body string) reply {
	c.t.Helper()
	return c.send(http.MethodPost, target, body)
}

func (r reply) expect(status int) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, r.body)
	return r
}

func (r reply) ok() reply { r.t.Helper(); return r.expect(http.StatusOK) }

// refused checks the status and Oozie's code, and returns the message.
func (r reply) refused(status int, code string) string {
	r.t.Helper()
	r.expect(status)
	assert.Equal(r.t, code, r.header.Get("oozie-error-code"), r.body)
	assert.True(r.t, strings.HasPrefix(r.header.Get("oozie-error-message"), code+": "))
	return decode[api.Error](r).Message
}

func decode[T any](r reply) (value T) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.body), &value), r.body)
	return value
}

// field returns a string of the reply's object.
func (r reply) field(name string) string {
	r.t.Helper()
	value, ok := decode[map[string]any](r)[name].(string)
	require.True(r.t, ok, "%s has no string %s", r.body, name)
	return value
}

const (
	jobs   = "/oozie/v2/jobs"
	job    = "/oozie/v2/job/"
	ourJob = "/howdah/v1/jobs/"
)

func configuration(properties workflows.Properties) string {
	return string(workflows.MarshalConfiguration(properties.All()))
}

func (c caller) submit(query string, properties workflows.Properties) string {
	c.t.Helper()
	return c.post(jobs+query, configuration(properties)).expect(http.StatusCreated).field("id")
}

// run submits a job, and returns it once it has ended.
func (c caller) run(properties workflows.Properties) view.Job {
	c.t.Helper()
	return c.await(c.submit("?action=start", properties))
}

func (c caller) await(id string) view.Job {
	c.t.Helper()
	servertest.Eventually(c.t, id+" has ended", func() bool { return decode[api.Waited](c.get(ourJob + id + "/wait").ok()).Done })
	return c.info(id)
}

func (c caller) info(id string) view.Job { c.t.Helper(); return decode[view.Job](c.get(job + id).ok()) }

func (c caller) status(id string) string {
	c.t.Helper()
	return c.get(job + id + "?show=status").ok().field("status")
}

// listed returns the ids in a page of jobs.
func listed(r reply) []string {
	r.t.Helper()
	ids := []string{}
	for _, job := range decode[view.Jobs](r.ok()).Workflows {
		ids = append(ids, job.ID)
	}
	return ids
}
