package dfstest

import (
	"io/fs"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/howdah-project/howdah/dfs"
)

var renameChecks = []check{
	{"moves files and trees", func(f *fixture) {
		f.seed(Tree{"f": "1", "d/g": "2", "to/": ""})
		id := f.stat("f").ID
		f.ok(f.fs.Rename(f.ctx, f.at("f"), f.at("to/f2")))
		f.ok(f.fs.Rename(f.ctx, f.at("d"), f.at("to/d2")))
		f.holds(Tree{"to/f2": "1", "to/d2/g": "2"})
		assert.Equal(f, id, f.stat("to/f2").ID)
		assert.NotEqual(f, id, f.stat("to/d2/g").ID)
	}},
	{"never overwrites or nests", func(f *fixture) {
		tree := Tree{"file": "1", "dir/x": "2", "other": "3", "empty/": "", "full/y": "4"}
		f.seed(tree)
		for _, from := range []string{"file", "dir"} {
			for _, to := range []string{"other", "empty", "full", from} {
				f.fails(fs.ErrExist, f.fs.Rename(f.ctx, f.at(from), f.at(to)))
			}
		}
		f.holds(tree)
	}},
	{"needs a folder to move into", func(f *fixture) {
		tree := Tree{"f": "1", "file": "2", "d/": ""}
		f.seed(tree)
		f.fails(fs.ErrNotExist, f.fs.Rename(f.ctx, f.at("f"), f.at("missing/f")))
		f.fails(fs.ErrNotExist, f.fs.Rename(f.ctx, f.at("f"), f.at("file/f")))
		f.fails(nil, f.fs.Rename(f.ctx, f.at("d"), f.at("d/inside")))
		f.holds(tree)
	}},
	{"one of several to one name wins", func(f *fixture) {
		const rivals = 12
		tree := Tree{}
		for i := range rivals {
			tree[strconv.Itoa(i)+"/"] = ""
		}
		f.seed(tree)
		won := f.winner(race(rivals, func(i int) error { return f.fs.Rename(f.ctx, f.at(strconv.Itoa(i)), f.at("prize")) }))
		delete(tree, strconv.Itoa(won)+"/")
		tree["prize/"] = ""
		f.holds(tree)
	}},
	{"Replace replaces only a file", func(f *fixture) {
		f.seed(Tree{"new": "1", "old": "2", "empty/": ""})
		f.ok(f.fs.Replace(f.ctx, f.at("new"), f.at("old")))
		f.ok(f.fs.Replace(f.ctx, f.at("old"), f.at("fresh")))
		f.fails(fs.ErrExist, f.fs.Replace(f.ctx, f.at("fresh"), f.at("empty")))
		f.holds(Tree{"fresh": "1", "empty/": ""})
	}},
	{"a reader sees one whole version of a replaced file", func(f *fixture) {
		versions := []string{"short", strings.Repeat("long", 5000)}
		f.seed(Tree{"f": versions[0]})
		done := make(chan struct{})
		go func() {
			defer close(done)
			for i := range 20 {
				assert.NoError(f, dfs.WriteFile(f.ctx, f.fs, f.at("next"), []byte(versions[(i+1)%2]), 0o644))
				assert.NoError(f, f.fs.Replace(f.ctx, f.at("next"), f.at("f")))
			}
		}()
		for reading := true; reading; {
			select {
			case <-done:
				reading = false
			default:
			}
			// HDFS may delete the old version's blocks under a reader, which is an error.
			if data, err := dfs.ReadFile(f.ctx, f.fs, f.at("f"), 1<<20); err == nil || !reading {
				assert.Contains(f, versions, string(data))
			}
		}
	}},
}
