package dfstest

import (
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/howdah-project/howdah/dfs"
)

// Cluster is a file system with users.
type Cluster struct {
	As        func(user string) dfs.FS
	Superuser string
	// Dir is an empty folder that every user can reach.
	Dir string
}

// RunPermissions checks that a file system grants and refuses what HDFS does.
func RunPermissions(t *testing.T, open func(t *testing.T) Cluster) {
	for _, c := range permissionChecks {
		t.Run(c.name, func(t *testing.T) {
			cluster := open(t)
			admin := cluster.As(cluster.Superuser)
			ada := &fixture{t, t.Context(), cluster.As("ada"), cluster.Dir}
			ada.ok(admin.Chmod(ada.ctx, cluster.Dir, 0o777))
			ada.seed(Tree{"d/f": "x"})
			c.run(ada, cluster.As("bob"), admin)
		})
	}
}

// In each check the fixture is ada's, who owns d and d/f.
var permissionChecks = []struct {
	name string
	run  func(ada *fixture, bob, admin dfs.FS)
}{
	{"others may read and not change", func(f *fixture, bob, _ dfs.FS) {
		assert.Equal(f, "ada", f.stat("d/f").Owner)
		assert.Equal(f, "/user/bob", bob.Home())
		assert.Equal(f, Tree{"d/f": "x"}, Dump(f, bob, f.dir))
		Seed(f, bob, f.dir, Tree{"bobs/": ""})
		for _, err := range []error{
			errorOf(bob.Create(f.ctx, f.at("d/g"), 0o666)),
			bob.MkdirAll(f.ctx, f.at("d/e/e"), 0o777),
			bob.Rename(f.ctx, f.at("d/f"), f.at("g")),
			bob.Rename(f.ctx, f.at("bobs"), f.at("d/bobs")),
			bob.Remove(f.ctx, f.at("d/f")),
			bob.RemoveAll(f.ctx, f.at("d")),
			bob.Chmod(f.ctx, f.at("d/f"), 0o777),
			bob.Chown(f.ctx, f.at("d/f"), "bob", ""),
			bob.SetModTime(f.ctx, f.at("d/f"), time.Now()),
			bob.SetReplication(f.ctx, f.at("d/f"), 1),
		} {
			f.fails(fs.ErrPermission, err)
			assert.Contains(f, err.Error(), "bob")
		}
		f.ok(bob.MkdirAll(f.ctx, f.at("d"), 0o777))
		f.ok(bob.RemoveAll(f.ctx, f.at("d/missing")))
		f.holds(Tree{"d/f": "x", "bobs/": ""})
	}},
	{"a private folder hides its entries", func(f *fixture, bob, admin dfs.FS) {
		f.ok(f.fs.Chmod(f.ctx, f.at("d"), 0o700))
		f.ok(errorOf(bob.Stat(f.ctx, f.at("d"))))
		f.fails(fs.ErrPermission, errorOf(bob.List(f.ctx, f.at("d"))))
		f.fails(fs.ErrPermission, errorOf(bob.Usage(f.ctx, f.dir)))
		f.fails(fs.ErrPermission, errorOf(bob.Stat(f.ctx, f.at("d/f"))))
		f.fails(fs.ErrPermission, errorOf(dfs.Exists(f.ctx, bob, f.at("d/missing"))))
		glob, err := dfs.ParseGlob(f.at("*/f"))
		f.ok(err)
		f.fails(fs.ErrPermission, errorOf(glob.Expand(f.ctx, bob, dfs.MaxMatches)))
		f.ok(admin.RemoveAll(f.ctx, f.at("d/f")))
		f.holds(Tree{"d/": ""})
	}},
	{"a private file cannot be opened", func(f *fixture, bob, _ dfs.FS) {
		f.ok(f.fs.Chmod(f.ctx, f.at("d/f"), 0o600))
		f.fails(fs.ErrPermission, errorOf(bob.Open(f.ctx, f.at("d/f"))))
	}},
	{"a name below a file does not exist for anyone", func(f *fixture, _, _ dfs.FS) {
		f.eachCallFails(f.ctx, fs.ErrNotExist, f.at("d/f/below"))
		f.fails(dfs.ErrNotDir, f.fs.MkdirAll(f.ctx, f.at("d/f/below"), 0o777))
	}},
	{"the sticky bit guards entries", func(f *fixture, bob, _ dfs.FS) {
		f.ok(f.fs.Chmod(f.ctx, f.at("d"), fs.ModeSticky|0o777))
		Seed(f, bob, f.dir, Tree{"d/1/": "", "d/2/": ""})
		f.fails(fs.ErrPermission, bob.Remove(f.ctx, f.at("d/f")))
		f.fails(fs.ErrPermission, bob.Rename(f.ctx, f.at("d/f"), f.at("d/g")))
		f.ok(bob.Remove(f.ctx, f.at("d/1")))
		f.ok(f.fs.Remove(f.ctx, f.at("d/2")))
		f.holds(Tree{"d/f": "x"})
	}},
	{"the trash takes only what could be deleted", func(f *fixture, bob, _ dfs.FS) {
		f.fails(fs.ErrPermission, errorOf(dfs.MoveToTrash(f.ctx, bob, f.at(".Trash"), f.at("d"))))
		f.ok(bob.Rename(f.ctx, f.at("d"), f.at("moved")))
	}},
	{"only the superuser gives away", func(f *fixture, _, admin dfs.FS) {
		f.fails(fs.ErrPermission, f.fs.Chown(f.ctx, f.at("d"), "bob", ""))
		f.fails(fs.ErrPermission, f.fs.Chown(f.ctx, f.at("d"), "", "strangers"))
		f.ok(admin.Chown(f.ctx, f.at("d"), "", "strangers"))
		f.ok(admin.Chown(f.ctx, f.at("d/f"), "bob", ""))
		f.seed(Tree{"d/new/": ""})
		assert.Equal(f, []string{"ada", "strangers", "bob"}, []string{f.stat("d").Owner, f.stat("d/new").Group, f.stat("d/f").Owner})
	}},
}
