package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/launcher"
)

// end decides how the job ends, and stops what is still running. The first decision stands.
func (j *job) end(ending store.Ending) {
	if j.Ending == nil {
		j.Ending, j.change.Relisted = &ending, true
		j.finishOff(errKilled)
	}
}

// conclude ends a job of which nothing is running any more.
func (j *job) conclude() {
	if j.open > 0 {
		for _, n := range slices.SortedFunc(maps.Values(j.nodes), byOrder) {
			if !n.Status.Ended() {
				j.finish(n, store.ActionKilled)
			}
		}
	}
	if j.Launched {
		// Only once the results are in the store, and before the job is said to have ended.
		j.busy++
		folders := j.Folders
		j.afterCommit(func() {
			go func() {
				j.tidy(folders)
				j.mail.post(func() { j.busy, j.Folders, j.Launched = j.busy-1, nil, false })
			}()
		})
		return
	}
	j.setStatus(j.Ending.Status)
	j.Ended = time.Now()
	j.emit(history.Event{Kind: history.KindJob, Type: history.Finished, Outcome: history.Outcome{
		Status: string(j.Status), Code: j.Ending.Code, Message: j.Ending.Message, By: j.Ending.By,
	}})
}

func byOrder(a, b *node) int { return a.Order - b.Order }

// tidyLimit bounds the removal of an action directory. One that stays wastes space, and no more.
const tidyLimit = 5 * time.Second

// tidy sends the job's launchers away, and removes its folders of action directories.
func (j *job) tidy(folders []dfs.Path) {
	if j.Root == j.ID || j.engine.find(j.Root) == nil { // The second is a sub-workflow that was rerun by itself.
		j.engine.Runner.Release(j.Root)
	}
	j.chores.Wait()
	for _, folder := range folders {
		j.removeDir(folder)
	}
}

func (j *job) removeDir(p dfs.Path) {
	ctx, cancel := context.WithTimeout(j.engine.ctx, tidyLimit)
	defer cancel()
	dir, err := launcher.OpenDir(j.app.Cluster, p)
	if err == nil {
		err = dir.Remove(ctx)
	}
	if err != nil && j.engine.ctx.Err() == nil {
		j.engine.Logger.Warn("cannot remove an action directory", "job", j.ID, "path", p.String(), "error", err)
	}
}
