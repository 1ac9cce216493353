package dfstest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/howdah-project/howdah/dfs"
)

// client is the fake as one user's [dfs.FS].
type client struct {
	*HDFS
	user string
}

// on is call for an effect on a name that must exist.
func (c client) on(ctx context.Context, op Op, name string, effect func(*node) error) error {
	return c.call(ctx, op, name, func() error {
		n, err := c.find(name)
		if err != nil {
			return err
		}
		return effect(n)
	})
}

func (c client) Stat(ctx context.Context, name string) (info dfs.Info, err error) {
	err = c.on(ctx, OpStat, name, func(n *node) error {
		info = n.info
		return nil
	})
	return info, err
}

func (c client) List(ctx context.Context, name string) (infos []dfs.Info, err error) {
	err = c.on(ctx, OpList, name, func(n *node) error {
		if !n.info.IsDir() {
			return dfs.ErrNotDir
		}
		if err := c.may(read|execute, n); err != nil {
			return err
		}
		for _, child := range slices.Sorted(maps.Keys(n.children)) {
			infos = append(infos, n.children[child].info)
		}
		return nil
	})
	return infos, err
}

func (c client) Usage(ctx context.Context, name string) (usage dfs.Usage, err error) {
	err = c.on(ctx, OpUsage, name, func(tree *node) error {
		return tree.each(func(n *node) error {
			usage.Add(n.info)
			if !n.info.IsDir() {
				return nil
			}
			return c.may(read|execute, n)
		})
	})
	return usage, err
}

func (c client) MkdirAll(ctx context.Context, name string, perm fs.FileMode) error {
	return c.call(ctx, OpMkdirAll, name, func() error { return c.mkdirAll(name, perm) })
}

func (c client) mkdirAll(name string, perm fs.FileMode) error {
	n, missing, err := c.descend(name)
	switch {
	case err != nil:
		return err
	case len(missing) == 0 && n.info.IsDir():
		return nil
	case len(missing) == 0:
		return fs.ErrExist
	case !n.info.IsDir():
		return dfs.ErrNotDir
	}
	if err := cmp.Or(checkNewName(name), c.may(write, n)); err != nil {
		return err
	}
	for i, segment := range missing {
		mode := fs.ModeDir | perm.Perm()&^c.umask
		if i < len(missing)-1 {
			mode |= (write | execute) << 6
		}
		child := c.newNode(segment, mode, c.user, n.info.Group)
		n.link(child)
		n = child
	}
	return nil
}

func (c client) Rename(ctx context.Context, from, to string) error {
	return c.rename(ctx, OpRename, from, to)
}

func (c client) Replace(ctx context.Context, from, to string) error {
	return c.rename(ctx, OpReplace, from, to)
}

func (c client) rename(ctx context.Context, op Op, from, to string) error {
	return c.call(ctx, op, from, func() error {
		if err := cmp.Or(dfs.CheckCall(ctx, to), checkNewName(to)); err != nil {
			return err
		}
		fromDir, n, err := c.findRemovable(from)
		if err == nil && dfs.IsTrashName(to) {
			err = c.mayDelete(n)
		}
		if err != nil {
			return err
		}
		toDir, old, err := c.findEntry(to)
		if err == nil {
			err = c.may(write, toDir)
		}
		switch {
		case err != nil:
			return fmt.Errorf("to %s: %w", to, err)
		case old != nil && (op == OpRename || old == n || old.info.IsDir() || n.info.IsDir()):
			return fmt.Errorf("to %s: %w", to, fs.ErrExist)
		case dfs.Within(to, from):
			return fmt.Errorf("to %s: a folder cannot be moved into itself", to)
		}
		fromDir.unlink(n)
		n.info.Name = path.Base(to)
		toDir.link(n)
		return nil
	})
}

func (c client) Remove(ctx context.Context, name string) error {
	return c.call(ctx, OpRemove, name, func() error {
		return c.remove(name, func(n *node) error {
			if len(n.children) > 0 {
				return dfs.ErrNotEmpty
			}
			return nil
		})
	})
}

func (c client) RemoveAll(ctx context.Context, name string) error {
	return c.call(ctx, OpRemoveAll, name, func() error {
		if err := c.remove(name, c.mayDelete); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func (c client) remove(name string, check func(*node) error) error {
	dir, n, err := c.findRemovable(name)
	if err == nil {
		err = check(n)
	}
	if err == nil {
		dir.unlink(n)
	}
	return err
}

func (c client) Chmod(ctx context.Context, name string, perm fs.FileMode) error {
	return c.on(ctx, OpChmod, name, func(n *node) error {
		if !c.owns(n) {
			return c.denied(n)
		}
		n.info.Mode = n.info.Mode.Type() | perm&(fs.ModePerm|fs.ModeSticky)
		return nil
	})
}

func (c client) Chown(ctx context.Context, name, owner, group string) error {
	return c.on(ctx, OpChown, name, func(n *node) error {
		givesAway := owner != "" && owner != c.user || group != "" && !c.members[membership{c.user, group}]
		if !c.owns(n) || givesAway && c.user != Superuser {
			return c.denied(n)
		}
		n.info.Owner, n.info.Group = cmp.Or(owner, n.info.Owner), cmp.Or(group, n.info.Group)
		return nil
	})
}

func (c client) SetModTime(ctx context.Context, name string, t time.Time) error {
	return c.on(ctx, OpSetModTime, name, func(n *node) error {
		err := c.may(write, n)
		if err == nil {
			n.info.ModTime = t.Truncate(time.Millisecond)
		}
		return err
	})
}

func (c client) SetReplication(ctx context.Context, name string, replicas int) error {
	return c.on(ctx, OpSetReplication, name, func(n *node) error {
		if replicas < 1 {
			return fmt.Errorf("a replication factor of %d is less than the required minimum of 1", replicas)
		}
		err := c.may(write, n)
		if err == nil && !n.info.IsDir() {
			n.info.Replication = replicas
		}
		return err
	})
}

func (c client) Home() string { return path.Join("/user", c.user) }

func (c client) TrashRoot(ctx context.Context, name string) (root string, err error) {
	err = c.call(ctx, OpTrashRoot, name, func() error {
		if c.trash {
			root = path.Join(c.Home(), ".Trash")
		}
		return nil
	})
	return root, err
}
