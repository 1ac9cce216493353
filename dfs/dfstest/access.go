package dfstest

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// Kinds of access, as the bits of one class of user.
const (
	execute fs.FileMode = 1 << iota
	write
	read
)

func segments(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
}

// descend walks towards name. It returns the last node on the way that exists,
// and the segments that remain.
func (c client) descend(name string) (*node, []string, error) {
	n, rest := c.root, segments(name)
	for ; len(rest) > 0 && n.info.IsDir(); rest = rest[1:] {
		if err := c.may(execute, n); err != nil {
			return nil, nil, err
		}
		child := n.children[rest[0]]
		if child == nil {
			break
		}
		n = child
	}
	return n, rest, nil
}

func (c client) find(name string) (*node, error) {
	n, rest, err := c.descend(name)
	if len(rest) > 0 {
		return nil, fs.ErrNotExist
	}
	return n, err
}

// findEntry returns the folder of name, which must exist, and name's node or nil.
func (c client) findEntry(name string) (dir, n *node, err error) {
	if name == "/" {
		return nil, nil, fmt.Errorf("%w: the root cannot be replaced, moved or removed", fs.ErrPermission)
	}
	if dir, err = c.find(path.Dir(name)); err != nil {
		return nil, nil, err
	}
	if !dir.info.IsDir() {
		return nil, nil, fs.ErrNotExist
	}
	return dir, dir.children[path.Base(name)], c.may(execute, dir)
}

// findRemovable is findEntry for a name that exists and may be taken out of its folder.
func (c client) findRemovable(name string) (dir, n *node, err error) {
	if dir, n, err = c.findEntry(name); err != nil {
		return nil, nil, err
	}
	if n == nil {
		return nil, nil, fs.ErrNotExist
	}
	if dir.info.Mode&fs.ModeSticky != 0 && !c.owns(dir) && !c.owns(n) {
		return nil, nil, fmt.Errorf("%w by the sticky bit: user=%s, owner=%s", fs.ErrPermission, c.user, n.info.Owner)
	}
	return dir, n, c.may(write, dir)
}

func (c client) owns(n *node) bool { return c.user == Superuser || c.user == n.info.Owner }

func (c client) may(access fs.FileMode, n *node) error {
	granted := n.info.Mode.Perm()
	switch {
	case c.user == Superuser:
		return nil
	case c.user == n.info.Owner:
		granted >>= 6
	case c.members[membership{c.user, n.info.Group}]:
		granted >>= 3
	}
	if granted&access != access {
		return c.denied(n)
	}
	return nil
}

// mayDelete checks that every folder of a tree that has entries may be emptied.
func (c client) mayDelete(tree *node) error {
	return tree.each(func(n *node) error {
		if len(n.children) == 0 {
			return nil
		}
		return c.may(read|write|execute, n)
	})
}

func (c client) denied(n *node) error {
	return fmt.Errorf("%w: user=%s, inode=%q:%s:%s:%s", fs.ErrPermission, c.user, n.info.Name, n.info.Owner, n.info.Group, n.info.Mode)
}

// each visits n and all below it.
func (n *node) each(visit func(*node) error) error {
	err := visit(n)
	for _, child := range n.children {
		if err == nil {
			err = child.each(visit)
		}
	}
	return err
}

// checkNewName refuses what a NameNode refuses to store.
func checkNewName(name string) error {
	if strings.Contains(name, ":") {
		return fmt.Errorf("%w: HDFS allows no colon in a name", fs.ErrInvalid)
	}
	return nil
}
