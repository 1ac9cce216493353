package dfstest

import (
	"context"
	"math"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
)

// Tree maps the names of files to their content. A name that ends in a slash is
// an empty folder; other folders are implied.
type Tree = map[string]string

// Put makes tree below dir on any file system.
func Put(ctx context.Context, fsys dfs.FS, dir string, tree Tree) error {
	for name, content := range tree {
		parent, base := path.Split(name)
		err := fsys.MkdirAll(ctx, path.Join(dir, parent), 0o777)
		if err == nil && base != "" {
			err = dfs.WriteFile(ctx, fsys, path.Join(dir, name), []byte(content), 0o666)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Get returns the tree below dir on any file system, by names relative to dir.
func Get(ctx context.Context, fsys dfs.FS, dir string) (Tree, error) {
	tree := Tree{}
	err := dfs.Walk(ctx, fsys, dir, func(name string, info dfs.Info) error {
		if name == dir {
			return nil
		}
		relative := strings.TrimPrefix(name[len(dir):], "/")
		delete(tree, path.Dir(relative)+"/")
		if info.IsDir() {
			tree[relative+"/"] = ""
			return nil
		}
		data, err := dfs.ReadFile(ctx, fsys, name, math.MaxInt64)
		tree[relative] = string(data)
		return err
	})
	return tree, err
}

// Seed is [Put] for a test, which it ends on an error.
func Seed(t testing.TB, fsys dfs.FS, dir string, tree Tree) {
	t.Helper()
	require.NoError(t, Put(t.Context(), fsys, dir, tree))
}

// Dump is [Get] for a test, which it ends on an error.
func Dump(t testing.TB, fsys dfs.FS, dir string) Tree {
	t.Helper()
	tree, err := Get(t.Context(), fsys, dir)
	require.NoError(t, err)
	return tree
}

// Seed makes tree, whose names are absolute, as [User] and unseen by the hooks.
// It replaces files that are there, and panics if the tree cannot be made.
func (h *HDFS) Seed(tree Tree) *HDFS {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := client{h, User}
	for name, content := range tree {
		dir, base := path.Split(name)
		err := c.mkdirAll(dir, 0o777)
		if err == nil && base != "" {
			var file *node
			if file, err = c.find(name); err != nil {
				file, err = c.create(name, 0o666)
			}
			if err == nil {
				file.fill([]byte(content))
			}
		}
		if err != nil {
			panic("dfstest: cannot seed " + name + ": " + err.Error())
		}
	}
	return h
}

// Dump returns all that lies below dir, by absolute names and unseen by the hooks.
func (h *HDFS) Dump(dir string) Tree {
	h.mu.Lock()
	defer h.mu.Unlock()
	tree := Tree{}
	if n, err := (client{h, Superuser}).find(dir); err == nil {
		n.dump(dir, tree)
	}
	return tree
}

func (n *node) dump(dir string, tree Tree) {
	for base, child := range n.children {
		switch name := path.Join(dir, base); {
		case !child.info.IsDir():
			tree[name] = string(child.data)
		case len(child.children) == 0:
			tree[name+"/"] = ""
		default:
			child.dump(name, tree)
		}
	}
}
