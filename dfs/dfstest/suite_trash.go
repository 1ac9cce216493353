package dfstest

import (
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/howdah-project/howdah/dfs"
)

// trash moves name to a trash inside the fixture's folder.
func (f *fixture) trash(name string) (string, error) {
	return dfs.MoveToTrash(f.ctx, f.fs, f.at(".Trash"), f.at(name))
}

// trashed makes a file, moves it to the trash and returns where it went.
func (f *fixture) trashed(name, content string) string {
	f.Helper()
	f.seed(Tree{name: content})
	location, err := f.trash(name)
	f.ok(err)
	f.reads(content, location)
	return location
}

func (f *fixture) reads(content, absolute string) {
	f.Helper()
	data, err := dfs.ReadFile(f.ctx, f.fs, absolute, 100)
	f.ok(err)
	assert.Equal(f, content, string(data))
}

var oneByte = dfs.Usage{Files: 1, Bytes: 1}

var trashChecks = []check{
	{"Hadoop's layout and suffix", func(f *fixture) {
		first := f.trashed("d/f", "1")
		assert.Equal(f, f.dir+"/.Trash/Current"+f.dir+"/d/f", first)
		assert.Equal(f, fs.ModeDir|0o700, f.stat(".Trash/Current").Mode)
		assert.Regexp(f, "^"+regexp.QuoteMeta(first)+`\d{13}$`, f.trashed("d/f", "2"))
		f.reads("1", first)
	}},
	{"a file in the way of a parent", func(f *fixture) {
		file := f.trashed("a", "1")
		assert.Regexp(f, "^"+regexp.QuoteMeta(file)+`\d{13}/b$`, f.trashed("a/b", "2"))
		assert.Regexp(f, "^"+regexp.QuoteMeta(file)+`\d{13}/c/d$`, f.trashed("a/c/d", "3"))
		f.reads("1", file)
	}},
	{"what cannot go", func(f *fixture) {
		f.trashed("f", "1")
		f.fails(fs.ErrNotExist, errorOf(f.trash("missing/f")))
		f.fails(dfs.ErrInTrash, errorOf(f.trash(".Trash/Current")))
		f.fails(dfs.ErrHoldsTrash, errorOf(f.trash(".")))
	}},
	{"deletions beside checkpoints lose nothing", func(f *fixture) {
		const files, checkpoints = 16, 4
		for i := range files {
			f.seed(Tree{"d/" + strconv.Itoa(i): "x"})
		}
		errs := race(files+1, func(i int) error {
			if i < files {
				return errorOf(f.trash("d/" + strconv.Itoa(i)))
			}
			for n := range checkpoints {
				_ = f.fs.Rename(f.ctx, f.at(".Trash/Current"), f.at(".Trash/27010100000"+strconv.Itoa(n))) // there may be none yet
			}
			return nil
		})
		for i := range files {
			f.ok(errs[i])
			found, err := dfs.FindInTrash(f.ctx, f.fs, dfs.TrashName(f.at(".Trash"), f.at("d/"+strconv.Itoa(i))), time.Now(), oneByte)
			f.ok(err)
			f.reads("x", found)
		}
	}},
	{"FindInTrash picks the checkpoint of the deletion", func(f *fixture) {
		start := time.Now().Add(-10 * time.Hour)
		hour := func(n int) time.Time { return start.Add(time.Duration(n) * time.Hour) }
		var location string
		for n, checkpoint := range []string{"270101010000", "270101020000", "270101020000-1", ""} {
			location = f.trashed("d/f", strconv.Itoa(n))
			f.ok(f.fs.SetModTime(f.ctx, location, hour(n)))
			// Later deletions from the same folder came in for another 40 minutes.
			f.ok(f.fs.SetModTime(f.ctx, path.Dir(location), hour(n).Add(40*time.Minute)))
			if checkpoint != "" {
				f.ok(f.fs.Rename(f.ctx, f.at(".Trash/Current"), f.at(".Trash/"+checkpoint)))
			}
		}
		for n := range 4 {
			found, err := dfs.FindInTrash(f.ctx, f.fs, location, hour(n), oneByte)
			f.ok(err)
			f.reads(strconv.Itoa(n), found)
		}
		f.fails(fs.ErrNotExist, errorOf(dfs.FindInTrash(f.ctx, f.fs, location, hour(4), oneByte)))
	}},
	{"FindInTrash takes no later deletion for one that has expired", func(f *fixture) {
		deletedAt := time.Now().Add(-10 * time.Hour)
		for _, name := range []string{"d/f", "d"} {
			f.seed(Tree{"d/f": "x"})
			location, err := f.trash(name)
			f.ok(err)
			f.fails(dfs.ErrLaterDeletion, errorOf(dfs.FindInTrash(f.ctx, f.fs, location, deletedAt, oneByte)))
			// A move or a copy keeps an old time.
			f.ok(f.fs.SetModTime(f.ctx, location, deletedAt))
			f.fails(dfs.ErrLaterDeletion, errorOf(dfs.FindInTrash(f.ctx, f.fs, location, deletedAt, dfs.Usage{Files: 1, Bytes: 2})))
			f.ok(errorOf(dfs.FindInTrash(f.ctx, f.fs, location, deletedAt, oneByte)))
			f.ok(f.fs.RemoveAll(f.ctx, f.at(".Trash")))
		}
	}},
	{"FindInTrash finds a folder in which later deletions have landed", func(f *fixture) {
		deletedAt := time.Now().Add(-10 * time.Minute)
		f.seed(Tree{"d/f": "x"})
		location, err := f.trash("d")
		f.ok(err)
		f.ok(f.fs.SetModTime(f.ctx, f.at(".Trash/Current"), deletedAt))
		f.trashed("d/g", "y")
		f.ok(errorOf(dfs.FindInTrash(f.ctx, f.fs, location, deletedAt, oneByte)))
	}},
}
