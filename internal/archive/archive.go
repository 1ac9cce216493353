// Package archive writes the history of each job that has finished as a file of JSON
// lines, which outlives the job's stay in the store.
package archive

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/store"
)

// A file shows a job's paths and properties, so it is for the folder's group at most.
const (
	folderMode = 0o750
	fileMode   = 0o640
)

// Archive is a listener that keeps Dir/YYYY/MM/DD/JOB.jsonl, by the day in UTC on which
// the job was submitted. A file appears whole, and is replaced when its history has grown.
type Archive struct {
	Store *store.Store
	Files dfs.FS
	Dir   string
}

// Listen implements [history.Listener].
func (a Archive) Listen(ctx context.Context, events []history.Event) error {
	written := map[string]bool{}
	for _, event := range events {
		// A restore and an alert may come after the end.
		last := event.Kind == history.KindJob && event.Type == history.Finished || event.Type == history.Restored || event.Kind == history.KindAlert
		if !last || written[event.Job] {
			continue
		}
		written[event.Job] = true
		job, err := a.Store.Job(ctx, event.Job)
		if err == nil && job.Status.Ended() { // If it is being rerun, another end will come.
			err = a.write(ctx, job)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("write the history of %s: %w", event.Job, err)
		}
	}
	return nil
}

func (a Archive) write(ctx context.Context, job *store.Job) error {
	folder := path.Join(a.Dir, job.Created.UTC().Format("2006/01/02"))
	if err := a.Files.MkdirAll(ctx, folder, folderMode); err != nil {
		return err
	}
	// Hadoop's input formats, like the shell's globs, pass over a name that starts with a dot.
	draft := path.Join(folder, "."+job.ID+"."+rand.Text())
	err := a.writeDraft(ctx, job.ID, draft)
	if err == nil {
		err = a.Files.Replace(ctx, draft, path.Join(folder, job.ID+".jsonl"))
	}
	if err != nil {
		_ = a.Files.Remove(ctx, draft) // One that stays wastes space, and no more.
	}
	return err
}

func (a Archive) writeDraft(ctx context.Context, id, name string) error {
	file, err := a.Files.Create(ctx, name, fileMode)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(file, 64<<10)
	err = cmp.Or(history.Copy(history.NewJSONWriter(buffer), a.Store.Feed(ctx, &store.FeedQuery{Job: id})), buffer.Flush())
	if disk, ok := file.(dfs.Syncer); ok && err == nil {
		err = disk.Sync()
	}
	return cmp.Or(err, file.Close())
}
