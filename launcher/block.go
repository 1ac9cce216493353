package launcher

import (
	"context"
	"errors"
	"runtime/debug"
	"strings"
	"time"

	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/history"
)

func (a *attempt) runBlock(ctx context.Context) error {
	if len(a.spec.Block) == 0 {
		return nil
	}
	if a.spec.Block.Copies() {
		// The HDFS library allocates for every packet, and a copy's live heap is small.
		defer debug.SetGCPercent(debug.SetGCPercent(250))
	}
	groups := a.Catalog.Driver(a.Cluster, &a.spec.Work)
	err := a.patiently(ctx, func() (err error) {
		a.result.Journal, err = groups.Run(ctx, a.spec.Block, a.result.Journal, blockRecorder{a, ctx})
		return err
	})
	a.spool.update(func(p *Progress) { p.StatusText = "" })
	if err != nil && ctx.Err() == nil && !errors.Is(err, errOutlasted) {
		a.fail(a.spec.BlockFailure(err))
		return nil
	}
	return err
}

// blockRecorder is the [driver.Recorder] of a launcher.
type blockRecorder struct {
	*attempt
	ctx context.Context
}

func (r blockRecorder) Done(effect driver.Effect) { r.spool.record(r.ctx, EventOf(effect)) }

func (r blockRecorder) Progress(text string) {
	r.spool.update(func(p *Progress) { p.StatusText = text })
}

func (r blockRecorder) Save(ctx context.Context, journal driver.Journal) error {
	return r.dir.saveJournal(ctx, r.name, journal)
}

// EventOf returns the history event of a change that has just been made.
func EventOf(effect driver.Effect) history.Event {
	return history.Event{
		Time: time.Now(), Kind: history.KindPrepare, Type: history.Type(strings.ToUpper(string(effect.Op))),
		Change: history.Change{
			Path: effect.Path, Target: effect.Target, Trash: effect.Trash,
			Files: effect.Files, Bytes: effect.Bytes, Partitions: effect.Partitions, Unchanged: effect.Unchanged,
		},
	}
}
