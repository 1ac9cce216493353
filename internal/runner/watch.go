package runner

import (
	"log/slog"

	"github.com/howdah-project/howdah/launcher"
)

// Watch is one attempt, as it is being followed.
type Watch struct {
	Attempt
	Observer
	events launcher.EventFollower
}

// NewWatch starts to follow an attempt, until Close.
func NewWatch(attempt Attempt, observer Observer) *Watch {
	return &Watch{attempt, observer, launcher.EventFollower{Spool: attempt.Spool, Skip: attempt.Seen}}
}

func (w *Watch) passEvents() {
	events, err := w.events.Next()
	if err != nil {
		slog.Error("cannot read an attempt's events", "spool", w.Spool, "error", err)
	}
	if len(events) > 0 {
		w.Events(events)
	}
}

// CatchUp passes on what is new in the spool.
func (w *Watch) CatchUp() {
	w.passEvents()
	if progress, ok := w.Spool.Progress(); ok {
		w.Progress(progress)
	}
}

// Close passes on the last events.
func (w *Watch) Close() {
	w.passEvents()
	w.events.Close()
}
