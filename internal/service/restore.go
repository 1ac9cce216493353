package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/view"
	"github.com/howdah-project/howdah/prepare"
)

// Restore implements [Service]. Of the deletes of one path it takes the first, since a
// retry, or the rerun of a run that failed, deletes only what that failure left.
func (l Local) Restore(ctx context.Context, id, action string) ([]view.Restored, error) {
	snapshot, err := l.snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	if !snapshot.Job.Status.Ended() {
		return nil, fmt.Errorf("%s is %s, and could delete the data again; kill it first: %w", id, snapshot.Job.Status, engine.ErrState)
	}
	if action != "" && !slices.ContainsFunc(snapshot.Actions, func(a *store.Action) bool { return a.Name == action }) {
		return nil, &engine.Refusal{Err: fmt.Errorf("%s has run no action %s", id, action)}
	}
	cluster, err := l.Cluster(snapshot.Input.Site)
	if err != nil {
		return nil, err
	}
	deletes, err := l.deletes(ctx, snapshot.Job, action)
	if err != nil {
		return nil, err
	}
	groups := l.Loader.Catalog.Driver(cluster, &actions.Work{})
	var report []view.Restored
	// Last first: a folder must be back before what was taken out of it earlier.
	for _, deleted := range slices.Backward(firstOfEachPath(deletes)) {
		outcome := restoreOne(ctx, groups, deleted)
		outcome.Note = snapshot.Input.Secrets.Hide(outcome.Note)
		if outcome.Restored && !deleted.restored {
			err = l.recordRestore(ctx, deleted.Event)
		}
		if report = append(report, outcome); err != nil {
			break
		}
	}
	slices.Reverse(report)
	return report, err
}

// deletion is a delete's event, and whether an earlier restore has undone it.
type deletion struct {
	history.Event
	restored bool
	// after is an earlier delete, by another action, of the path or of a folder above it.
	after *history.Event
}

// actual returns an event's change with no secret masked.
func actual(e history.Event) history.Change { return *cmp.Or(e.Unmasked, &e.Change) }

// deletes returns the job's and its sub-workflows', in order. A run that deletes
// after one that succeeded has taken good output, so the list starts again there.
func (l Local) deletes(ctx context.Context, job *store.Job, action string) ([]deletion, error) {
	var deletes []deletion
	var succeeded bool
	restored := map[history.Change]bool{}
	for event, err := range l.Store.Events(ctx, job, 0) {
		var found []deletion
		switch {
		case err != nil:
			return nil, err
		case event.Kind == history.KindJob && event.Status == string(store.JobSucceeded):
			succeeded = true
		case action != "" && event.Action != action:
		case event.Type == history.Restored:
			restored[restoreKey(event)] = true
		case event.Type == history.Deleted && !event.Unchanged:
			found = []deletion{{Event: event}}
		case event.Kind == history.KindAttempt && event.ExternalID != "":
			if found, err = l.childDeletes(ctx, event.ExternalID); err != nil {
				return nil, err
			}
		}
		if len(found) > 0 && succeeded {
			deletes, succeeded = nil, false
		}
		deletes = append(deletes, found...)
	}
	for i, d := range deletes {
		deletes[i].restored = d.restored || d.Job == job.ID && restored[restoreKey(d.Event)]
	}
	slices.SortStableFunc(deletes, func(a, b deletion) int { return a.Time.Compare(b.Time) })
	return deletes, nil
}

// restoreKey tells a path's deletes apart by their attempt, as they may share a name in the trash.
func restoreKey(e history.Event) history.Change {
	c := actual(e)
	return history.Change{Path: c.Path, Trash: c.Trash, Target: fmt.Sprint(c.Target, " ", e.Action, "#", e.Attempt)}
}

func (l Local) childDeletes(ctx context.Context, id string) ([]deletion, error) {
	child, err := l.Record(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil // It was never started.
	} else if err != nil {
		return nil, err
	}
	return l.deletes(ctx, child, "")
}

// firstOfEachPath finds the deletes at or below a path that had been deleted before. One
// that the same action repeated is dropped. Any other gives way, if the first can be undone.
func firstOfEachPath(deletes []deletion) (kept []deletion) {
	first := map[string]*history.Event{}
	for _, d := range deletes {
		places := placesOf(actual(d.Event))
		var repeated bool
		for _, place := range places {
			switch earlier := first[place]; {
			case earlier == nil:
			case earlier.Action == d.Action && (earlier.Job != d.Job || earlier.Attempt != d.Attempt):
				repeated = true
			case earlier.Trash != "":
				d.after = earlier
			}
		}
		if repeated {
			continue
		}
		if kept = append(kept, d); d.after == nil {
			first[places[0]] = &d.Event
		}
	}
	return kept
}

// placesOf names what was deleted, and then each folder above it.
func placesOf(c history.Change) (places []string) {
	if c.Target != "" { // A table's or partition's folder, which is no part of its URI.
		return []string{c.Path + " " + c.Target}
	}
	for name := path.Clean("/" + c.Path); len(places) == 0 || name != "/"; name = path.Dir(name) {
		places = append(places, name)
	}
	return places
}

func restoreOne(ctx context.Context, groups driver.Driver, deleted deletion) view.Restored {
	outcome := view.Restored{Job: deleted.Job, Action: deleted.Action, Change: deleted.Change}
	if deleted.restored {
		outcome.Restored, outcome.Note = true, "it had been restored already"
		return outcome
	}
	if first := deleted.after; first != nil {
		outcome.Note = fmt.Sprintf("it was put there after %s had deleted %s, which comes first", first.Action, first.Path)
		if deleted.Trash != "" {
			outcome.Note += "; it went to " + deleted.Trash
		}
		return outcome
	}
	c := actual(deleted.Event)
	effect := driver.Effect{Op: prepare.KindDelete, Path: c.Path, Target: c.Target, Trash: c.Trash, Files: c.Files, Bytes: c.Bytes, Partitions: c.Partitions}
	err := errors.New("its action group cannot restore")
	if group, ok := groups.Claimant(prepare.Delete{Path: prepare.Plain(c.Path)}).(driver.Restorer); ok {
		err = group.Restore(ctx, effect, deleted.Time)
	}
	switch {
	case err == nil:
		outcome.Restored, outcome.Note = true, hcat.RestoreNote(effect)
	case errors.Is(err, fs.ErrExist):
		outcome.Note = "something is there now, and a restore never overwrites; move it away and restore again"
	case errors.Is(err, fs.ErrNotExist) && deleted.Trash == "":
		outcome.Note = "it was deleted for good: there is no trash there, or the delete skipped it"
	case errors.Is(err, fs.ErrNotExist):
		outcome.Note = "it is no longer in the trash"
	default:
		outcome.Note = err.Error()
	}
	return outcome
}

func (l Local) recordRestore(ctx context.Context, event history.Event) error {
	job, err := l.Store.Job(context.WithoutCancel(ctx), event.Job)
	if err != nil {
		return err
	}
	if !job.Status.Ended() {
		return fmt.Errorf("%s has been started again: %w", job.ID, engine.ErrState)
	}
	event.Type, event.Time, event.By = history.Restored, time.Now(), l.Caller.User
	return l.Store.Commit(store.Change{Job: job, Events: []history.Event{event}})
}
