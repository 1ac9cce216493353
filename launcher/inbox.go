package launcher

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
)

// Inbox is a folder on HDFS from which a job's launchers on a cluster take attempts.
// It lies beside the job's action directories. An entry is an empty folder whose name
// gives an attempt, and stays until that attempt has ended: the claim decides who runs
// it, and a launcher that YARN has restarted finds there the one that it held.
// Removing the inbox sends its launchers away.
type Inbox struct{ folder Dir }

// OpenInbox finds an inbox, which need not exist.
func OpenInbox(cluster *actions.Cluster, p dfs.Path) (Inbox, error) {
	folder, err := OpenDir(cluster, p)
	return Inbox{folder}, err
}

// InboxPath returns the named inbox of a root job, given any action directory of that job or its sub-workflows.
func InboxPath(dir dfs.Path, root, name string) dfs.Path {
	return dir.Dir().Dir().Join(root, "inbox-"+name)
}

// Path returns where the inbox is.
func (i Inbox) Path() dfs.Path { return i.folder.Path }

func entryName(dir Dir, a Attempt) string {
	a.Restart = 0
	return strings.Join([]string{path.Base(dir.Path.Dir().Name), path.Base(dir.Path.Name), a.String()}, "~")
}

// Put offers an attempt, and makes the inbox if need be. It may be repeated.
func (i Inbox) Put(ctx context.Context, dir Dir, a Attempt) error {
	return i.folder.fs.MkdirAll(ctx, i.folder.at(entryName(dir, a)), folderMode)
}

// Take removes an attempt's entry, if it is there.
func (i Inbox) Take(ctx context.Context, dir Dir, a Attempt) error {
	return i.folder.fs.RemoveAll(ctx, i.folder.at(entryName(dir, a)))
}

// Remove closes the inbox.
func (i Inbox) Remove(ctx context.Context) error { return i.folder.Remove(ctx) }

// offer is an entry of an inbox.
type offer struct {
	dir     dfs.Path
	attempt Attempt
}

// offers lists the entries, oldest first. A closed inbox is [fs.ErrNotExist].
func (i Inbox) offers(ctx context.Context) ([]offer, error) {
	entries, err := i.folder.fs.List(ctx, i.folder.name)
	slices.SortStableFunc(entries, func(a, b dfs.Info) int { return a.ModTime.Compare(b.ModTime) })
	offers := make([]offer, len(entries))
	for n, entry := range entries {
		parts := strings.Split(entry.Name, "~")
		attempt, ok := parseAttempt(parts[len(parts)-1])
		if !ok || len(parts) != 3 {
			return nil, fmt.Errorf("%s holds %q, which names no attempt", i.Path(), entry.Name)
		}
		offers[n] = offer{i.Path().Dir().Dir().Join(parts[0], parts[1]), attempt}
	}
	return offers, err
}

// turn returns the attempt that a launcher in the given container may claim for an
// offer: the offered one if nobody has, or the next restart of it if an earlier
// container of the same application was cut off in it.
func (d Dir) turn(ctx context.Context, offered Attempt, self Container) (Attempt, bool, error) {
	attempts, err := d.attempts(ctx)
	if err != nil {
		return Attempt{}, false, err
	}
	attempts = slices.DeleteFunc(attempts, func(a Attempt) bool { return a.Run != offered.Run || a.Number != offered.Number })
	if len(attempts) == 0 {
		return offered, true, nil
	}
	last := attempts[len(attempts)-1]
	holder, err := d.Holder(ctx, last)
	if err != nil || holder == nil || holder.Container.Application != self.Application || holder.Container.ID == self.ID {
		return Attempt{}, false, err
	}
	result, err := d.Result(ctx, last)
	if err != nil || result != nil && (result.Outcome == Succeeded || result.Outcome == Failed) {
		return Attempt{}, false, err
	}
	return last.Restarted(), true, nil
}
