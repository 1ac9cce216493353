package dfstest

import (
	"io/fs"

	"github.com/howdah-project/howdah/dfs"
)

var removeChecks = []check{
	{"Remove takes a file or an empty folder", func(f *fixture) {
		f.seed(Tree{"file": "1", "empty/": "", "full/x": "2"})
		f.ok(f.fs.Remove(f.ctx, f.at("file")))
		f.ok(f.fs.Remove(f.ctx, f.at("empty")))
		f.fails(dfs.ErrNotEmpty, f.fs.Remove(f.ctx, f.at("full")))
		f.fails(fs.ErrNotExist, f.fs.Remove(f.ctx, f.at("file")))
		f.holds(Tree{"full/x": "2"})
	}},
	{"RemoveAll takes a tree, or nothing", func(f *fixture) {
		f.seed(Tree{"tree/a/b": "1", "tree/c/": "", "tree2": "2", "file": "3"})
		for _, name := range []string{"tree", "file", "tree", "missing/x", "tree2/x", "tree2/x/y"} {
			f.ok(f.fs.RemoveAll(f.ctx, f.at(name)))
		}
		f.holds(Tree{"tree2": "2"})
	}},
}
