package alerts_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/alerts"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/monitor"
)

func TestAnAlertFiresOnceForEachSeverityAndOutlastsAFailedDelivery(t *testing.T) {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "howdah.db"))
	require.NoError(t, err)
	defer s.Close()
	var subjects []string
	deliver := func(failure error) error { // Each is a new process.
		courier, err := alerts.NewCourier(t.Context(), s, "email", alerts.Email(func(_ context.Context, _, subject, _ string) error {
			subjects = append(subjects, subject)
			return failure
		}))
		require.NoError(t, err)
		return courier.Deliver(t.Context())
	}
	raise := func(rerun int, severity monitor.Severity) bool {
		fired, err := s.Raise(monitor.Alert{Rule: "slow", Subject: monitor.Subject{Job: "j", Action: "a", Rerun: rerun}, Finding: monitor.Finding{Severity: severity}})
		require.NoError(t, err)
		return fired
	}
	require.NoError(t, deliver(nil))
	assert.Equal(t, []bool{true, false, true, false, true, false}, []bool{
		raise(0, monitor.Warning), raise(0, monitor.Warning), raise(0, monitor.Critical), raise(0, monitor.Critical),
		raise(1, monitor.Critical), raise(1, monitor.Warning),
	})
	require.Error(t, deliver(errors.New("the server is down")))
	require.NoError(t, deliver(nil))
	require.NoError(t, deliver(nil))
	const subject = "Howdah: warning slow alert on j@a, and 2 more"
	assert.Equal(t, []string{subject, subject}, subjects)

	var types []history.Type
	for event, err := range s.Feed(t.Context(), &store.FeedQuery{}) {
		require.NoError(t, err)
		types = append(types, event.Type)
	}
	assert.Equal(t, []history.Type{history.Raised, history.Escalated, history.Raised}, types)
}
