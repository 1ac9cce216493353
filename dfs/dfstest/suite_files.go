package dfstest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"strconv"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
)

var fileChecks = []check{
	{"content comes back", func(f *fixture) {
		for _, size := range []int{0, 1, 511, 513, 64 << 10, 3<<20 + 17} {
			name, data := "f"+strconv.Itoa(size), Noise(size)
			f.ok(dfs.WriteFile(f.ctx, f.fs, f.at(name), data, 0o644))
			got, err := dfs.ReadFile(f.ctx, f.fs, f.at(name), int64(size))
			f.ok(err)
			assert.True(f, bytes.Equal(data, got), "the content of %d bytes differs", size)
			assert.EqualValues(f, size, f.stat(name).Size)
		}
	}},
	{"small writes and reads", func(f *fixture) {
		data := Noise(70001)
		w, err := f.fs.Create(f.ctx, f.at("f"), 0o644)
		f.ok(err)
		f.ok(errorOf(w.Write(nil)))
		f.ok(errorOf(io.CopyBuffer(w, iotest.HalfReader(bytes.NewReader(data)), make([]byte, 666))))
		f.ok(w.Close())
		f.fails(fs.ErrClosed, errorOf(w.Write(data)))
		r, err := f.fs.Open(f.ctx, f.at("f"))
		f.ok(err)
		f.ok(iotest.TestReader(r, data))
		f.ok(r.Close())
	}},
	{"OpenAt starts anywhere", func(f *fixture) {
		data := Noise(70001)
		f.seed(Tree{"f": string(data)})
		require.Implements(f, (*dfs.OffsetOpener)(nil), f.fs)
		for _, offset := range []int64{1, 513, 70000} {
			r, err := f.fs.(dfs.OffsetOpener).OpenAt(f.ctx, f.at("f"), offset)
			f.ok(err)
			f.ok(iotest.TestReader(r, data[offset:]))
			f.ok(r.Close())
		}
	}},
	{"create is exclusive", func(f *fixture) {
		tree := Tree{"file": "old", "dir/": ""}
		f.seed(tree)
		f.fails(fs.ErrExist, errorOf(f.fs.Create(f.ctx, f.at("file"), 0o644)))
		f.fails(fs.ErrExist, errorOf(f.fs.Create(f.ctx, f.at("dir"), 0o644)))
		f.holds(tree)
	}},
	{"one of several creators wins", func(f *fixture) {
		won := f.winner(race(8, func(i int) (err error) {
			// A DataNode may hang up on a loser that is still sending, which looks like an outage.
			for range 5 {
				if err = dfs.WriteFile(f.ctx, f.fs, f.at("f"), []byte(strconv.Itoa(i)), 0o644); !errors.Is(err, dfs.ErrUnavailable) {
					break
				}
			}
			return err
		}))
		f.holds(Tree{"f": strconv.Itoa(won)})
	}},
	{"create makes no parent", func(f *fixture) {
		f.seed(Tree{"file": "x"})
		f.fails(fs.ErrNotExist, errorOf(f.fs.Create(f.ctx, f.at("missing/f"), 0o644)))
		f.fails(fs.ErrNotExist, errorOf(f.fs.Create(f.ctx, f.at("file/f"), 0o644)))
		f.holds(Tree{"file": "x"})
	}},
	{"a folder cannot be opened", func(f *fixture) {
		f.fails(nil, errorOf(f.fs.Open(f.ctx, f.dir)))
	}},
	{"ReadFile has a limit", func(f *fixture) {
		f.seed(Tree{"f": "12345"})
		f.fails(dfs.ErrTooLarge, errorOf(dfs.ReadFile(f.ctx, f.fs, f.at("f"), 4)))
	}},
	{"names are not URLs", func(f *fixture) {
		tree := Tree{}
		for _, name := range []string{"a b", "a+b", "100%", "%41", "%2F", "q?x=1&y", "#1", "a;b", "é世", "*[{", `back\slash`, "$x${y}"} {
			f.seed(Tree{name + "/" + name: name})
			f.ok(f.fs.Rename(f.ctx, f.at(name+"/"+name), f.at(name+"/2"+name)))
			tree[name+"/2"+name] = name
		}
		f.holds(tree)
	}},
}

// Noise returns bytes that look random and depend only on size.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8), byte(size >> 16)}).Read(data) // it cannot fail
	return data
}
