package engine

import (
	"context"
	"strings"

	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

// NewID returns an id that no job has had, for one of the given kind.
func (e *Engine) NewID(kind workflows.Kind) string {
	id := e.newID()
	switch kind {
	case workflows.KindCoordinator:
		return strings.TrimSuffix(id, "W") + "C"
	case workflows.KindBundle:
		return strings.TrimSuffix(id, "W") + "B"
	}
	return id
}

// SubmitRun starts the workflow of a coordinator's run, under an id from [Engine.NewID]
// that the caller has stored. A second call with that id gives [store.ErrConflict].
func (e *Engine) SubmitRun(ctx context.Context, application *app.App, id, run string) error {
	if err := e.admit(); err != nil {
		return err
	}
	return e.create(context.WithoutCancel(ctx), application, store.Job{ID: id, Root: id, Parent: run, ExternalID: run}, true)
}
