package dfstest

import (
	"context"
	"io/fs"
	"time"
)

var callChecks = []check{
	{"a missing name, or one below a file, does not exist", func(f *fixture) {
		f.seed(Tree{"file": "x"})
		for _, name := range []string{"missing", "missing/below", "file/below", "file/further/below"} {
			f.eachCallFails(f.ctx, fs.ErrNotExist, f.at(name))
		}
	}},
	{"a name must be clean and absolute", func(f *fixture) {
		f.seed(Tree{"d/f": "x"})
		for _, name := range []string{"", f.at("d")[1:], f.at("d") + "/", f.at("d") + "/../d", f.dir + "//d"} {
			f.eachCallFails(f.ctx, fs.ErrInvalid, name)
			f.fails(fs.ErrInvalid, f.fs.RemoveAll(f.ctx, name))
			f.fails(fs.ErrInvalid, f.fs.Rename(f.ctx, f.at("d/f"), name))
		}
		f.holds(Tree{"d/f": "x"})
	}},
	{"an ended context stops every call", func(f *fixture) {
		f.seed(Tree{"f": "x"})
		ctx, cancel := context.WithCancel(f.ctx)
		cancel()
		f.eachCallFails(ctx, context.Canceled, f.at("f"))
		f.fails(context.Canceled, f.fs.RemoveAll(ctx, f.at("f")))
		f.fails(context.Canceled, f.fs.MkdirAll(ctx, f.at("d"), 0o777))
		f.fails(context.Canceled, errorOf(f.fs.Create(ctx, f.at("g"), 0o666)))
		f.holds(Tree{"f": "x"})
	}},
	{"an ended context stops open files", func(f *fixture) {
		f.seed(Tree{"f": "x"})
		ctx, cancel := context.WithCancel(f.ctx)
		defer cancel()
		r, err := f.fs.Open(ctx, f.at("f"))
		f.ok(err)
		defer r.Close()
		w, err := f.fs.Create(ctx, f.at("g"), 0o666)
		f.ok(err)
		defer w.Close()
		f.ok(errorOf(w.Write([]byte("x"))))
		cancel()
		f.fails(context.Canceled, errorOf(r.Read(make([]byte, 1))))
		f.fails(context.Canceled, errorOf(w.Write([]byte("x"))))
	}},
}

// eachCallFails makes every call that needs name to exist.
func (f *fixture) eachCallFails(ctx context.Context, kind error, name string) {
	f.Helper()
	for _, err := range []error{
		errorOf(f.fs.Stat(ctx, name)),
		errorOf(f.fs.List(ctx, name)),
		errorOf(f.fs.Usage(ctx, name)),
		errorOf(f.fs.Open(ctx, name)),
		f.fs.Rename(ctx, name, f.at("renamed")),
		f.fs.Replace(ctx, name, f.at("renamed")),
		f.fs.Remove(ctx, name),
		f.fs.Chmod(ctx, name, 0o700),
		f.fs.Chown(ctx, name, f.stat(".").Owner, ""),
		f.fs.SetModTime(ctx, name, time.Now()),
		f.fs.SetReplication(ctx, name, 1),
	} {
		f.fails(kind, err)
	}
}
