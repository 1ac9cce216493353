package api_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/server/servertest"
)

const eventsNow = "/howdah/v1/events?follow=false"

func eventsIn(r reply) (events []history.Event) {
	r.t.Helper()
	for event, err := range history.All(history.NewSSEReader(strings.NewReader(r.ok().body))) {
		require.NoError(r.t, err)
		events = append(events, event)
	}
	return events
}

func (c caller) subscribe(query string) *history.SSEReader {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, c.URL+"/howdah/v1/events"+query, nil)
	require.NoError(c.t, err)
	request.Header = c.header
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { response.Body.Close() })
	require.Equal(c.t, http.StatusOK, response.StatusCode)
	return history.NewSSEReader(response.Body)
}

func TestEventsComeAsTheyHappenAndResumeAfterARestart(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.run(c.App("earlier", nil))
	stream := c.subscribe("?after=latest")
	id := c.submit("?action=start", c.App("app", []string{c.Shell(servertest.Held)}))
	var got []history.Event
	readUntil := func(kind history.Kind, what history.Type) {
		for len(got) == 0 || got[len(got)-1].Kind != kind || got[len(got)-1].Type != what {
			event, err := stream.Read()
			require.NoError(t, err)
			got = append(got, event)
		}
	}
	readUntil(history.KindAttempt, history.Started)
	c.Stop()
	_, err := stream.Read()
	require.ErrorIs(t, err, io.EOF)

	c.Restart()
	stream = c.with("Last-Event-ID", fmt.Sprint(stream.Cursor())).subscribe("?after=latest")
	c.Write("go", "")
	readUntil(history.KindJob, history.Finished)
	assert.Equal(t, eventsIn(c.get(eventsNow+"&job="+id)), got)
}

func TestEventsKeepToRightsAndHoldNoSecret(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.run(c.App("other", nil))
	id := c.await(c.submit("?action=start&doAs=ada", c.App("app", []string{`<fs><mkdir path="hdfs://nn/out/${password}"/></fs>`}, "password=hunter2"))).ID
	ada, eve := c.as("ada"), c.as("eve")
	own := ada.get(eventsNow)
	assert.Contains(t, own.body, "/out/****")
	assert.NotContains(t, own.body, "hunter2")
	assert.Equal(t, eventsIn(c.get(eventsNow+"&job="+id)), eventsIn(own))
	assert.Len(t, eventsIn(ada.get(eventsNow+"&kind=prepare,alert")), 1)
	assert.Empty(t, eventsIn(eve.get(eventsNow)))
	eve.get(eventsNow+"&job="+id).refused(http.StatusUnauthorized, "E0508")

	assert.Contains(t, c.get(eventsNow+"&after=99999").refused(http.StatusBadRequest, "E0303"), "start again from 0")
	c.get(eventsNow+"&after=x").refused(http.StatusBadRequest, "E0304")
	c.get(eventsNow+"&kind=jobs").refused(http.StatusBadRequest, "E0303")
	c.get(eventsNow+"&job=none").refused(http.StatusBadRequest, "E0604")
	assert.Contains(t, c.get(ourJob+"job_1_1/history").expect(http.StatusBadRequest).body, "HADOOP_CONF_DIR")
}

func TestEventsStopForARevokedToken(t *testing.T) {
	t.Parallel()
	c := start(t)
	secret, token, err := auth.Issue(c.Store, auth.Identity{User: "ada"})
	require.NoError(t, err)
	stream := c.with("Authorization", "Bearer "+secret).subscribe("")
	require.NoError(t, c.Store.RemoveToken(token.ID))
	_, err = stream.Read()
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
