package fs_test

import (
	iofs "io/fs"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
)

func (p *place) restore(t *testing.T, deleted driver.Effect) error {
	return p.Restore(t.Context(), deleted, time.Now())
}

func testTrash(t *testing.T, open func(*testing.T) *place) {
	data := tree{"a/x": "1", "a/y/z": "22"}
	t.Run("restore over what mkdir left", func(t *testing.T) {
		p := open(t)
		p.seed(t, data)
		const block = `<delete path="@/a"/><mkdir path="@/a/new/er"/>`
		foreseen := p.preview(t, block)[0].Effects[0]
		require.NoError(t, p.run(t, block))
		deleted := p.effects[0]
		assert.Equal(t, foreseen, deleted)
		assert.Equal(t, data, dfstest.Dump(t, p.fsys, path.Dir(mustParse(t, deleted.Trash).Name)))
		require.NoError(t, p.restore(t, deleted))
		assert.Equal(t, data, p.dump(t))
		require.ErrorIs(t, p.restore(t, deleted), iofs.ErrNotExist)
	})
	t.Run("restore never overwrites", func(t *testing.T) {
		for _, inTheWay := range []tree{{"a/y": ""}, {"a/y/deep/f": "new", "a/y/empty/": ""}, {"a": "file"}} {
			p := open(t)
			p.seed(t, data)
			require.NoError(t, p.run(t, `<delete path="@/a/y"/><delete path="@/a" skip-trash="true"/>`))
			p.seed(t, inTheWay)
			require.ErrorIs(t, p.restore(t, p.effects[0]), iofs.ErrExist)
			assert.Equal(t, inTheWay, p.dump(t))
		}
	})
	t.Run("each delete of a name has its own place", func(t *testing.T) {
		p := open(t)
		var deletes []driver.Effect
		for _, content := range []string{"first", "second"} {
			p.seed(t, tree{"a": content})
			require.NoError(t, p.run(t, `<delete path="@/a"/>`))
			deletes = append(deletes, p.effects[0])
		}
		require.NoError(t, p.restore(t, deletes[1]))
		assert.Equal(t, tree{"a": "second"}, p.dump(t))
	})
	t.Run("an overwritten file goes to the trash", func(t *testing.T) {
		p := open(t)
		p.seed(t, tree{"a": "new", "b": "older"})
		require.NoError(t, p.run(t, `<copy source="@/a" target="@/b" overwrite="true"/><delete path="@/b" skip-trash="true"/>`))
		require.NoError(t, p.restore(t, p.effects[0]))
		assert.Equal(t, tree{"a": "new", "b": "older"}, p.dump(t))
	})
	t.Run("the attribute wins over the setting", func(t *testing.T) {
		for _, skips := range []bool{false, true} {
			p := open(t)
			p.Policy.SkipTrash = skips
			p.seed(t, tree{"a": "", "b": "", "c": ""})
			require.NoError(t, p.run(t, `<delete path="@/a"/><delete path="@/b" skip-trash="true"/><delete path="@/c" skip-trash="false"/>`))
			assert.Empty(t, p.dump(t))
			for i, final := range []bool{skips, true, false} {
				assert.Equal(t, final, p.effects[i].Trash == "", p.effects[i].Path)
				assert.Equal(t, final, p.restore(t, p.effects[i]) != nil, p.effects[i].Path)
			}
		}
	})
}

func TestADeleteInTheTrashIsFinal(t *testing.T) {
	p, hdfs := onFake(t)
	hdfs.Seed(tree{"/user/ada/.Trash/Current/a": "1"})
	require.NoError(t, p.run(t, `<delete path="/user/ada/.Trash/Current/a"/>`))
	assert.Equal(t, tree{"/user/ada/.Trash/Current/": ""}, hdfs.Dump("/user"))
}

func TestADeleteWhoseReplyIsLostCanBeRestored(t *testing.T) {
	for _, outageLasts := range []bool{false, true} {
		p, hdfs := onFake(t)
		hdfs.Seed(tree{"/work/a": "wanted", "/user/ada/.Trash/Current/work/a": "earlier"})
		hdfs.After(func(op dfstest.Op, _ string) error {
			if op != dfstest.OpRename {
				return nil
			}
			if outageLasts {
				hdfs.Before(dfstest.FailOn(dfstest.OpStat, "/", dfs.ErrUnavailable))
			}
			return dfs.ErrUnavailable
		})
		require.ErrorIs(t, p.run(t, `<delete path="@/a"/>`), dfs.ErrUnavailable)
		hdfs.Before(nil)
		hdfs.After(nil)
		require.Len(t, p.effects, 1)
		require.NoError(t, p.restore(t, p.effects[0]))
		assert.Equal(t, tree{"a": "wanted"}, p.dump(t))
	}
}

// mounted is the fake with a mount table for viewfs, from first segment to folder.
func mounted(hdfs *dfstest.HDFS, table map[string]string) dfs.Resolver {
	return resolverFunc(func(p dfs.Path) (dfs.FS, string, error) {
		if point, rest, _ := strings.Cut(p.Name[1:], "/"); p.Scheme == "viewfs" {
			if table[point] == "" {
				return nil, "", iofs.ErrNotExist
			}
			p.Name = path.Join(table[point], rest)
		}
		return hdfs.Resolve(p)
	})
}

func TestRestoreBehindAMountTable(t *testing.T) {
	for uri, name := range map[string]string{"viewfs://v/u/ada/out": "/user/ada/out", "viewfs://v/data/out": "/real/data/out"} {
		p, hdfs := onFake(t)
		p.Files = mounted(hdfs, map[string]string{"u": "/user", "data": "/real/data", "user": "/elsewhere"})
		hdfs.Seed(tree{name + "/f": "1"})
		require.NoError(t, p.run(t, `<delete path="`+uri+`"/>`))
		require.Empty(t, hdfs.Dump(name))
		require.NoError(t, p.restore(t, p.effects[0]), uri)
		assert.Equal(t, tree{name + "/f": "1"}, hdfs.Dump(name))
	}
}
