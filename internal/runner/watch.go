package runner

import (
	"log/slog"

	"github.com/howdah-project/howdah/launcher"
)

// watch is one attempt, as it is being followed.
type watch struct {
	Attempt
	Observer
	events launcher.EventFollower
}

func newWatch(attempt Attempt, observer Observer) *watch {
	return &watch{attempt, observer, launcher.EventFollower{Spool: attempt.Spool, Skip: attempt.Seen}}
}

func (w *watch) passEvents() {
	events, err := w.events.Next()
	if err != nil {
		slog.Error("cannot read an attempt's events", "spool", w.Spool, "error", err)
	}
	if len(events) > 0 {
		w.Events(events)
	}
}

func (w *watch) catchUp() {
	w.passEvents()
	if progress, ok := w.Spool.Progress(); ok {
		w.Progress(progress)
	}
}

func (w *watch) close() {
	w.passEvents()
	w.events.Close()
}
