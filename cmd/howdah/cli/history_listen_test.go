package cli

import (
	"bytes"
	"io"
	"log/slog"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
)

func TestABuildsOwnListenerHearsEvents(t *testing.T) {
	var heard bytes.Buffer
	AddListener("../audit", history.WriteTo(history.NewJSONWriter(&heard)))
	t.Cleanup(func() { clear(addedListeners) })
	c := &cli{stderr: io.Discard, settings: settings{Home: t.TempDir()}}
	h, s, err := c.openStore(t.Context())
	require.NoError(t, err)
	start, err := c.listen(t.Context(), h, s, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	require.NoError(t, s.Announce(history.Event{Kind: history.KindAlert, Job: "J"}))
	start()
	for _, closer := range slices.Backward(c.closers) {
		require.NoError(t, closer())
	}
	assert.Contains(t, heard.String(), `"kind":"ALERT"`)
}
