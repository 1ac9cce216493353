package dfstest

import (
	"fmt"
	"io/fs"

	"github.com/stretchr/testify/assert"

	"github.com/howdah-project/howdah/dfs"
)

var folderChecks = []check{
	{"MkdirAll makes parents and can be repeated", func(f *fixture) {
		for _, err := range race(8, func(int) error { return f.fs.MkdirAll(f.ctx, f.at("a/b/c"), 0o777) }) {
			f.ok(err)
		}
		f.ok(f.fs.MkdirAll(f.ctx, "/", 0o777))
		f.holds(Tree{"a/b/c/": ""})
	}},
	{"MkdirAll meets a file", func(f *fixture) {
		f.seed(Tree{"file": "x"})
		f.fails(fs.ErrExist, f.fs.MkdirAll(f.ctx, f.at("file"), 0o777))
		f.fails(dfs.ErrNotDir, f.fs.MkdirAll(f.ctx, f.at("file/a"), 0o777))
		f.fails(dfs.ErrNotDir, f.fs.MkdirAll(f.ctx, f.at("file/a/b"), 0o777))
	}},
	{"List is sorted and agrees with Stat", func(f *fixture) {
		f.seed(Tree{"b": "12", "é": "", "a/x": "1", "B/": "", ".hidden": ""})
		want := []dfs.Info{f.stat(".hidden"), f.stat("B"), f.stat("a"), f.stat("b"), f.stat("é")}
		got, err := f.fs.List(f.ctx, f.dir)
		f.ok(err)
		assert.Equal(f, want, got)
		got, err = f.fs.List(f.ctx, f.at("B"))
		f.ok(err)
		assert.Empty(f, got)
		f.fails(dfs.ErrNotDir, errorOf(f.fs.List(f.ctx, f.at("b"))))
	}},
	{"List goes past one page", func(f *fixture) {
		const workers, each = 21, 50 // a NameNode's page is 1000 entries
		name := func(i int) string { return fmt.Sprintf("a+b %%%04d", i) }
		race(workers, func(worker int) error {
			for i := range each {
				assert.NoError(f, f.fs.MkdirAll(f.ctx, f.at(name(worker*each+i)), 0o777))
			}
			return nil
		})
		got, err := f.fs.List(f.ctx, f.dir)
		f.ok(err)
		assert.Len(f, got, workers*each)
		for i, entry := range got {
			assert.Equal(f, name(i), entry.Name)
		}
	}},
	{"Usage counts the root", func(f *fixture) {
		f.seed(Tree{"d/a": "123", "d/sub/b": "4567", "d/empty/": ""})
		for name, want := range map[string]dfs.Usage{"d": {Files: 2, Folders: 3, Bytes: 7}, "d/a": {Files: 1, Bytes: 3}, "d/empty": {Folders: 1}} {
			got, err := f.fs.Usage(f.ctx, f.at(name))
			f.ok(err)
			assert.Equal(f, want, got, name)
		}
	}},
	{"Walk goes in order and can skip", func(f *fixture) {
		f.seed(Tree{"b/x": "", "a/y": "", "skip/z": "", "z": ""})
		var seen []string
		f.ok(dfs.Walk(f.ctx, f.fs, f.dir, func(name string, info dfs.Info) error {
			if seen = append(seen, name); info.Name == "skip" {
				return fs.SkipDir
			}
			return nil
		}))
		assert.Equal(f, []string{f.dir, f.at("a"), f.at("a/y"), f.at("b"), f.at("b/x"), f.at("skip"), f.at("z")}, seen)
	}},
}
