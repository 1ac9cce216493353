package dfstest

import (
	"io/fs"
	"path"
	"time"

	"github.com/stretchr/testify/assert"
)

var attributeChecks = []check{
	{"new files and folders", func(f *fixture) {
		f.seed(Tree{"d/f": "123"})
		dir, file := f.stat("d"), f.stat("d/f")
		assert.Equal(f, []any{"d", fs.ModeDir | 0o755, int64(0), int64(0), 0}, []any{dir.Name, dir.Mode, dir.Size, dir.BlockSize, dir.Replication})
		assert.Equal(f, []any{"f", fs.FileMode(0o644), int64(3)}, []any{file.Name, file.Mode, file.Size})
		assert.Positive(f, file.BlockSize)
		assert.Positive(f, file.Replication)
		assert.NotEmpty(f, file.Owner)
		assert.NotEmpty(f, file.Group)
		assert.WithinDuration(f, time.Now(), file.ModTime, time.Minute)
	}},
	{"the umask takes from the permissions asked for", func(f *fixture) {
		f.ok(f.fs.MkdirAll(f.ctx, f.at("d"), 0o730))
		w, err := f.fs.Create(f.ctx, f.at("f"), 0o571)
		f.ok(err)
		f.ok(w.Close())
		assert.Equal(f, fs.ModeDir|0o710, f.stat("d").Mode)
		assert.Equal(f, fs.FileMode(0o551), f.stat("f").Mode)
	}},
	{"Chmod knows no umask", func(f *fixture) {
		f.seed(Tree{"d/f": ""})
		f.ok(f.fs.Chmod(f.ctx, f.at("d"), fs.ModeSticky|0o777))
		f.ok(f.fs.Chmod(f.ctx, f.at("d/f"), 0o066))
		assert.Equal(f, fs.ModeDir|fs.ModeSticky|0o777, f.stat("d").Mode)
		assert.Equal(f, fs.FileMode(0o066), f.stat("d/f").Mode)
	}},
	{"Chown leaves what is empty", func(f *fixture) {
		f.seed(Tree{"f": ""})
		before := f.stat("f")
		f.ok(f.fs.Chown(f.ctx, f.at("f"), before.Owner, ""))
		f.ok(f.fs.Chown(f.ctx, f.at("f"), "", before.Group))
		f.ok(f.fs.Chown(f.ctx, f.at("f"), "", ""))
		assert.Equal(f, before, f.stat("f"))
	}},
	{"SetModTime keeps milliseconds", func(f *fixture) {
		f.seed(Tree{"d/f": "1"})
		for _, name := range []string{"d/f", "d"} {
			f.ok(f.fs.SetModTime(f.ctx, f.at(name), time.Unix(1_600_000_000, 123_999_999)))
			assert.Equal(f, int64(1_600_000_000_123_000_000), f.stat(name).ModTime.UnixNano())
		}
	}},
	{"SetReplication passes over a folder", func(f *fixture) {
		f.seed(Tree{"d/f": "1"})
		f.ok(f.fs.SetReplication(f.ctx, f.at("d"), 1))
		f.ok(f.fs.SetReplication(f.ctx, f.at("d/f"), 1))
		assert.Equal(f, []int{0, 1}, []int{f.stat("d").Replication, f.stat("d/f").Replication})
	}},
	{"the trash, if any, is in the home", func(f *fixture) {
		assert.True(f, path.IsAbs(f.fs.Home()))
		root, err := f.fs.TrashRoot(f.ctx, f.at("missing"))
		f.ok(err)
		assert.Contains(f, []string{"", path.Join(f.fs.Home(), ".Trash")}, root)
	}},
}
