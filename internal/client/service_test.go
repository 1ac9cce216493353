package client_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/client"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/server/servertest"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/workflows"
)

func TestMain(m *testing.M) { servertest.Main(m) }

func at(url, token string) func() (client.Endpoint, error) {
	return func() (client.Endpoint, error) { return client.Endpoint{URL: url, Token: token}, nil }
}

// suite is one implementation of the service, under test.
type suite struct {
	t      *testing.T
	ctx    context.Context
	server *servertest.Server
	// Service is the admin's, and as gives a user's.
	service.Service
	as func(user string) service.Service
}

// onBoth runs a test on the local service and through the client, which must behave alike.
func onBoth(t *testing.T, test func(*testing.T, suite), options ...servertest.Option) {
	t.Parallel()
	t.Run("local", func(t *testing.T) {
		s := servertest.Start(t, options...)
		test(t, suite{t, t.Context(), s, s.Local, func(user string) service.Service {
			local := s.Local
			local.Caller = auth.Identity{User: user}
			return local
		}})
	})
	t.Run("client", func(t *testing.T) {
		s := servertest.Start(t, options...)
		test(t, suite{t, t.Context(), s, client.New(client.Options{Locate: at(s.URL, s.AdminToken)}), func(user string) service.Service {
			return client.New(client.Options{Locate: at(s.URL, s.Token(user))})
		}})
	})
}

func (s suite) submit(start bool, properties workflows.Properties) string {
	s.t.Helper()
	accepted, err := s.Submit(s.ctx, service.Submission{Properties: properties, Start: start})
	require.NoError(s.t, err)
	return accepted.ID
}

func (s suite) await(id string) *view.Job {
	s.t.Helper()
	require.NoError(s.t, s.Wait(s.ctx, id))
	job, err := s.Job(s.ctx, id)
	require.NoError(s.t, err)
	return job
}

func events(ctx context.Context, s service.Service, id string, after int64) (all []history.Event, _ error) {
	for event, err := range s.History(ctx, id, after) {
		if err != nil {
			return all, err
		}
		all = append(all, event)
	}
	return all, nil
}

func readLog(ctx context.Context, s service.Service, log service.Log, offset int64) (string, error) {
	r, err := s.Log(ctx, log, offset)
	if err != nil {
		return "", err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	return string(data), err
}

func stdoutOf(id, action string, attempt int) service.Log {
	return service.Log{Job: id, Action: action, Attempt: attempt, Stream: launcher.Stdout}
}

// everyCall returns the error of each call about one job.
func everyCall(ctx context.Context, s service.Service, id string) map[string]error {
	errs := map[string]error{"Wait": s.Wait(ctx, id), "Control": s.Control(ctx, id, engine.Kill)}
	_, errs["Job"] = s.Job(ctx, id)
	_, errs["History"] = events(ctx, s, id, 0)
	_, errs["Log"] = readLog(ctx, s, stdoutOf(id, "a0", 1), 0)
	_, errs["Rerun"] = s.Rerun(ctx, id, engine.Rerun{})
	_, errs["Restore"] = s.Restore(ctx, id, "")
	return errs
}

func TestRunningAndReading(t *testing.T) {
	onBoth(t, func(t *testing.T, s suite) {
		accepted, err := s.Submit(s.ctx, service.Submission{Start: true, Properties: s.server.App("app",
			[]string{s.server.Shell(`printf 'a\377c'; echo reporter:counter:g,n,2 >&2`), s.server.Shell("exit ${code}")}, "code=3", "oozie.libpath=/none")})
		require.NoError(t, err)
		require.Len(t, accepted.Warnings, 1)
		assert.Equal(t, app.CodeNoFolder, accepted.Warnings[0].Code)
		id := accepted.ID

		job := s.await(id)
		assert.Equal(t, store.Ending{Status: store.JobKilled, Node: "fail", Code: "E0729", Message: "it failed"}, *job.Ending)
		assert.Equal(t, servertest.Admin, job.User)
		assert.Equal(t, history.Counters{"g": {"n": 2}}, job.Actions[1].Attempts[0].Counters)
		assert.Equal(t, 3, *job.Actions[2].Attempts[0].ExitCode)

		for offset, want := range map[int64]string{0: "a\xffc", 2: "c", 99: ""} {
			text, err := readLog(s.ctx, s, stdoutOf(id, "a0", 1), offset)
			require.NoError(t, err)
			assert.Equal(t, want, text)
		}
		text, err := readLog(s.ctx, s, stdoutOf(id, "a0", 7), 0)
		require.NoError(t, err)
		assert.Empty(t, text)
		for _, action := range []string{"..", "../other", "a0/1"} {
			_, err = readLog(s.ctx, s, stdoutOf(id, action, 1), 0)
			require.ErrorIs(t, err, service.ErrNoLog, action)
		}

		all, err := events(s.ctx, s, id, 0)
		require.NoError(t, err)
		assert.Equal(t, history.Finished, all[len(all)-1].Type)
		later, err := events(s.ctx, s, id, 3)
		require.NoError(t, err)
		assert.Equal(t, all[3:], later)

		warnings, err := s.Rerun(s.ctx, id, engine.Rerun{FailedOnly: true, Properties: servertest.Properties("code=0")})
		require.NoError(t, err)
		assert.Equal(t, accepted.Warnings, warnings)
		job = s.await(id)
		assert.Equal(t, store.JobSucceeded, job.Status)
		assert.Len(t, job.Actions[1].Attempts, 1)
		assert.Len(t, job.Actions[2].Attempts, 2)
	})
}

func TestSteering(t *testing.T) {
	onBoth(t, func(t *testing.T, s suite) {
		s.server.Write("data/old/part", "x")
		id := s.submit(false, s.server.App("app", []string{`<fs><delete path="hdfs://nn/data/old"/></fs>`, s.server.Shell(servertest.Held)}))
		require.ErrorIs(t, s.Control(s.ctx, id, engine.Resume), engine.ErrState)
		require.NoError(t, s.Control(s.ctx, id, engine.Start))
		servertest.Eventually(t, "a1 is reached", func() bool { job, _ := s.Job(s.ctx, id); return len(job.Actions) == 3 })

		impatient, cancel := context.WithCancel(s.ctx)
		cancel()
		require.ErrorIs(t, s.Wait(impatient, id), context.Canceled)
		_, err := s.Restore(s.ctx, id, "")
		require.ErrorIs(t, err, engine.ErrState)

		for _, command := range []engine.Command{engine.Suspend, engine.Resume, engine.Kill} {
			require.NoError(t, s.Control(s.ctx, id, command))
		}
		assert.Equal(t, servertest.Admin, s.await(id).Ending.By)
		report, err := s.Restore(s.ctx, id, "a0")
		require.NoError(t, err)
		require.Len(t, report, 1)
		assert.Equal(t, "hdfs://nn/data/old", report[0].Path)
	})
}

func TestFilters(t *testing.T) {
	onBoth(t, func(t *testing.T, s suite) {
		odd := s.submit(false, s.server.App("a;b=c d", nil, "group.name=etl"))
		plain := s.await(s.submit(true, s.server.App("plain", nil))).ID
		time.Sleep(2 * time.Millisecond) // Lists are ordered by the millisecond.
		require.NoError(t, s.Control(s.ctx, odd, engine.Kill))
		s.await(odd)
		for _, test := range []struct {
			filter store.Filter
			offset int
			want   []string
		}{
			{store.Filter{}, 0, []string{plain, odd}},
			{store.Filter{}, 1, []string{odd}},
			{store.Filter{SortBy: store.ByModified}, 0, []string{odd, plain}},
			{store.Filter{Names: []string{"a;b=c d", "other"}}, 0, []string{odd}},
			{store.Filter{Users: []string{"ada"}}, 0, nil},
			{store.Filter{Groups: []string{"etl"}}, 0, []string{odd}},
			{store.Filter{IDs: []string{plain}}, 0, []string{plain}},
			{store.Filter{Statuses: []store.JobStatus{store.JobKilled}}, 0, []string{odd}},
			{store.Filter{Text: "lai"}, 0, []string{plain}},
			{store.Filter{CreatedFrom: time.Now().Add(time.Hour)}, 0, nil},
			{store.Filter{CreatedTo: time.Now().Add(-time.Hour)}, 0, nil},
		} {
			list, err := s.Jobs(s.ctx, test.filter, store.Page{Offset: test.offset, Limit: 10})
			require.NoError(t, err)
			var ids []string
			for _, job := range list.Workflows {
				ids = append(ids, job.ID)
			}
			assert.Equal(t, test.want, ids, "%+v", test)
			assert.Equal(t, len(test.want)+test.offset, list.Total)
		}
	})
}

func TestErrorsKeepTheirIdentities(t *testing.T) {
	onBoth(t, func(t *testing.T, s suite) {
		properties := s.server.App("app", nil)
		done := s.await(s.submit(true, properties)).ID
		for _, id := range []string{"0-W", "..", "a/b?c#d", done + "@end"} {
			for call, err := range everyCall(s.ctx, s, id) {
				require.ErrorIs(t, err, store.ErrNotFound, "%s of %s", call, id)
			}
		}
		eve := s.as("eve")
		for call, err := range everyCall(s.ctx, eve, done) {
			require.ErrorIs(t, err, auth.ErrNotYours, call)
		}
		list, err := eve.Jobs(s.ctx, store.Filter{VisibleTo: servertest.Admin}, store.Page{Limit: 10})
		require.NoError(t, err)
		assert.Empty(t, list.Workflows)
		_, err = eve.Submit(s.ctx, service.Submission{Properties: properties})
		require.ErrorIs(t, err, auth.ErrNotAdmin)

		_, missing := s.Submit(s.ctx, service.Submission{Properties: servertest.Properties("oozie.wf.application.path=hdfs://nn/none")})
		_, unknown := s.Rerun(s.ctx, done, engine.Rerun{Skip: []string{"none"}})
		for code, err := range map[string]error{"E0504": missing, "E0807": unknown} {
			require.ErrorAs(t, err, new(*engine.Refusal))
			assert.Equal(t, code, app.CodeOf(err, ""))
			require.ErrorContains(t, err, code)
		}

		s.submit(false, properties)
		_, err = s.Submit(s.ctx, service.Submission{Properties: properties})
		require.ErrorIs(t, err, engine.ErrBusy)
	}, func(options *engine.Options, _ *api.Options) { options.MaxJobs = 1 })
}
