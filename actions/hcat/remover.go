package hcat

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// folderWorkers bounds the folders that are worked on at once.
const folderWorkers = 16

// remover deletes folders through the file group.
type remover struct {
	files driver.Group
	trash prepare.TrashChoice
}

// step returns the file group's delete of a folder, if its guards allow it.
func (r remover) step(ctx context.Context, location dfs.Path) (driver.Step, error) {
	return r.files.Check(ctx, r.op(location))
}

func (r remover) op(location dfs.Path) prepare.Op {
	pattern := location.WithName(dfs.QuoteGlob(location.Name))
	return prepare.Delete{Path: prepare.Plain(pattern.String()), Trash: r.trash}
}

// check applies the file group's guards to every folder, and returns their deletes.
func (r remover) check(ctx context.Context, folders []folder) ([]driver.Checked, error) {
	deletes := make([]driver.Checked, len(folders))
	return deletes, eachFolder(folders, func(i int) (err error) {
		deletes[i].Op = r.op(folders[i].location)
		deletes[i].Step, err = r.files.Check(ctx, deletes[i].Op)
		return err
	})
}

// measure returns the effect that removing each folder would have.
func (r remover) measure(ctx context.Context, folders []folder) ([]driver.Effect, error) {
	data := make([]driver.Effect, len(folders))
	return data, eachFolder(folders, func(i int) error {
		step, err := r.step(ctx, folders[i].location)
		if err != nil {
			return err
		}
		effects, err := step.Preview(ctx)
		if len(effects) > 0 {
			data[i] = effects[0]
		}
		return err
	})
}

// remove deletes folders side by side, and calls gone, concurrently, with the index
// of each and the effect on its files.
func (r remover) remove(ctx context.Context, folders []folder, task driver.Task, gone func(i int, data driver.Effect)) error {
	return eachFolder(folders, func(i int) error {
		step, err := r.step(ctx, folders[i].location)
		if err != nil {
			return err
		}
		heard := &listener{Task: task}
		if err := step.Apply(ctx, heard); err != nil {
			return err
		}
		gone(i, heard.effect)
		return nil
	})
}

// listener keeps back the one effect of deleting a folder.
type listener struct {
	driver.Task
	effect driver.Effect
}

func (l *listener) Done(effect driver.Effect) { l.effect = effect }

// withData adds to the effect on a table or partition the effect on its files.
func withData(effect, data driver.Effect) driver.Effect {
	effect.Trash, effect.Files, effect.Bytes = data.Trash, data.Files, data.Bytes
	return effect
}

// folderError is a failure that concerns one folder.
type folderError struct {
	folder
	err error
}

func (e *folderError) Error() string {
	if len(e.partitions) == 0 {
		return fmt.Sprintf("the table's folder %s: %v", e.location, e.err)
	}
	return fmt.Sprintf("the folder %s of the partition %s: %v", e.location, e.partitions[0].Name, e.err)
}

func (e *folderError) Unwrap() error { return e.err }

// eachFolder calls work for each folder, side by side. A failure stops further
// calls, but not those under way.
func eachFolder(folders []folder, work func(i int) error) error {
	pool, failed := errgroup.WithContext(context.Background())
	pool.SetLimit(folderWorkers)
	for i := range folders {
		if failed.Err() != nil {
			break
		}
		pool.Go(func() error {
			if err := work(i); err != nil {
				return &folderError{folders[i], err}
			}
			return nil
		})
	}
	return pool.Wait()
}
