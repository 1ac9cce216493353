package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
)

// Each dump holds the same three jobs, as one version of the format stored them.
func TestStoredFormatsOpenWhole(t *testing.T) {
	dumps, err := filepath.Glob("testdata/version-*.sql")
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			script, err := os.ReadFile(dump)
			require.NoError(t, err)
			file := tempFile(t)
			db := raw(t, file)
			_, err = db.Exec(string(script))
			require.NoError(t, err)
			require.NoError(t, db.Close())
			s := openAt(t, file)

			assert.Equal(t, schema(t, openTemp(t)), schema(t, s), "change the schema with a new migration")
			assertNoFieldIsLost[Job](t, s, `SELECT record FROM jobs`)
			assertNoFieldIsLost[app.Input](t, s, `SELECT record FROM inputs`)
			assertNoFieldIsLost[Action](t, s, `SELECT record FROM actions`)
			assertNoFieldIsLost[Attempt](t, s, `SELECT record FROM attempts`)
			assertNoFieldIsLost[history.Event](t, s, `SELECT line FROM events`)
			assertDumpedJobs(t, s)
		})
	}
}

func schema(t *testing.T, s *Store) []string {
	statements, err := collect(t.Context(), s.db, column[string], `SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name`)
	require.NoError(t, err)
	return statements
}

func assertNoFieldIsLost[T any](t *testing.T, s *Store, query string) {
	records, err := collect(t.Context(), s.db, column[string], query)
	require.NoError(t, err)
	require.NotEmpty(t, records)
	for _, record := range records {
		decoder := json.NewDecoder(strings.NewReader(record))
		decoder.DisallowUnknownFields()
		assert.NoError(t, decoder.Decode(new(T)), record)
	}
}

func assertDumpedJobs(t *testing.T, s *Store) {
	jobs, total, err := s.Jobs(t.Context(), Filter{Users: []string{"ann"}}, Page{Limit: 10})
	require.NoError(t, err)
	require.Equal(t, 3, total)
	snapshots, loader := map[string]*Snapshot{}, app.Loader{Catalog: actions.Builtin()}
	for _, job := range jobs {
		snapshot, err := s.Snapshot(t.Context(), requireWhole(t, s, job.ID).ID)
		require.NoError(t, err)
		application, err := loader.Open(&actions.Cluster{Site: snapshot.Input.Site}, *snapshot.Input)
		require.NoError(t, err)
		snapshots[application.Name] = snapshot
	}

	report, load := snapshots["report"], snapshots["load"]
	assert.Equal(t, &Ending{Status: JobSucceeded, Node: "end"}, report.Job.Ending)
	assert.Equal(t, map[string]string{"rows": "7"}, report.Actions[1].Data)
	assert.Equal(t, history.Counters{"rows": {"read": 7}}, report.Attempts[0].Counters)
	found, err := s.ByExternalID(t.Context(), "march", "bob")
	require.NoError(t, err)
	assert.Equal(t, report.Job, found)
	unfinished, err := s.Unfinished(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []*Job{load.Job}, unfinished)
	assert.Equal(t, ActionRetry, load.Actions[1].Status)
	assert.NotEmpty(t, load.Actions[1].Task)

	assert.Equal(t, []string{report.Job.ID, snapshots["publish"].Job.ID}, removeAll(t, s, load.Job.Modified))
	assert.Greater(t, submit(t, s, newJob("next")).Serial, load.Job.Serial)
	requireWhole(t, s, end(t, s, load.Job, load.Job.Modified).ID)
}
