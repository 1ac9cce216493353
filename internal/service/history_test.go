package service

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
)

func TestAChildIsMaskedBeforeItsStarterHasNotedIt(t *testing.T) {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "howdah.db"))
	require.NoError(t, err)
	defer s.Close()
	for _, user := range []string{"ada", "bob"} {
		require.NoError(t, s.Commit(store.Change{
			Job: &store.Job{ID: user, User: user, Status: store.JobRunning}, Input: &app.Input{XML: []byte("<workflow-app/>"), Secrets: secret.Set{user + "'s"}},
			Attempts: []*store.Attempt{{Action: "a", Number: 1}},
		}))
	}
	job, secrets, err := Local{Engine: &engine.Engine{Options: engine.Options{Store: s}}}.starterOf(t.Context(), yarn.Application{
		ID: "application_1700000000000_0001", User: "ada", State: yarn.StateRunning, Tags: []string{launcher.Tag}, Started: time.Now(),
	})
	require.NoError(t, err)
	assert.Empty(t, job)
	assert.Equal(t, secret.Set{"ada's"}, secrets)
}
