package fs_test

import (
	iofs "io/fs"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// scenario is a block with the tree before and after it. With no after, nothing may change.
type scenario struct {
	name, block   string
	before, after tree
	// A block that fails has one or more of these.
	code, message string
	rule          prepare.Rule
}

var scenarios = []scenario{
	{name: "delete a tree", block: `<delete path="@/a"/>`, before: tree{"a/b/c": "1", "ab": "2"}, after: tree{"ab": "2"}},
	{name: "delete nothing", block: `<delete path="@/a"/><delete path="@/b*"/><delete path="@/f/below"/>`, before: tree{"f": "1"}},
	{name: "delete a glob", block: `<delete path="@/d=[12]/{a,b}*"/>`, before: tree{"d=1/a1": "", "d=1/c": "", "d=2/b/x": "", "d=3/a": ""}, after: tree{"d=1/c": "", "d=2/": "", "d=3/a": ""}},
	{name: "delete nested matches", block: `<delete path="@/{a,a/b}"/>`, before: tree{"a/b/c": "1", "z": ""}, after: tree{"z": ""}},
	{name: "delete an escaped name", block: `<delete path="@/a\*"/>`, before: tree{"a*": "1", "ab": "2"}, after: tree{"ab": "2"}},
	{name: "a path is no URL", block: `<delete path=" @//a b%20#c/ "/>`, before: tree{"a b%20#c": "1", "a b ": "2"}, after: tree{"a b ": "2"}},
	{name: "a bad glob", block: `<delete path="@/a"/><delete path="@/{b"/>`, before: tree{"a": ""}, message: "bad pattern"},
	{name: "a relative path", block: `<delete path="@/a"/><mkdir path="b"/>`, before: tree{"a": ""}, code: "FS011"},
	{name: "an empty path", block: `<mkdir path=""/>`, message: "the path is empty"},

	{name: "mkdir", block: `<mkdir path="@/a/b"/><mkdir path="@/a/b"/><mkdir path="@/c*"/>`, after: tree{"a/b/": "", "c*/": ""}},
	{name: "mkdir over a file", block: `<mkdir path="@/a"/>`, before: tree{"a": "1"}, code: "FS004"},
	{name: "mkdir below a file", block: `<mkdir path="@/a/b"/>`, before: tree{"a": "1"}, code: "FS004"},
	{name: "document order", block: `<mkdir path="@/a/b"/><delete path="@/a/*"/><mkdir path="@/a/c"/>`, after: tree{"a/c/": ""}},
	{name: "a harmless hole", block: `<delete path="@/a∅"/><mkdir path="@/∅/b"/>`, before: tree{"a": ""}, after: tree{"b/": ""}},

	{name: "touchz", block: `<touchz path="@/a/b"/><touchz path="@/e"/>`, before: tree{"e": ""}, after: tree{"a/b": "", "e": ""}},
	{name: "touchz on content", block: `<touchz path="@/a"/>`, before: tree{"a": "1"}, code: "Exception"},
	{name: "touchz on a folder", block: `<touchz path="@/a"/>`, before: tree{"a/": ""}, code: "Exception"},

	{name: "move", block: `<move source="@/a" target="@/b"/>`, before: tree{"a/x": "1"}, after: tree{"b/x": "1"}},
	{name: "move into a folder", block: `<move source="@/a" target="@/b"/>`, before: tree{"a/x": "1", "b/": ""}, after: tree{"b/a/x": "1"}},
	{name: "move a glob", block: `<move source="@/a*" target="@/b"/>`, before: tree{"a1": "1", "a2": "2", "b/": ""}, after: tree{"b/a1": "1", "b/a2": "2"}},
	{name: "move a file onto itself", block: `<move source="@/a" target="@/a"/>`, before: tree{"a": "1"}},
	{name: "move what the block makes", block: `<delete path="@/b"/><touchz path="@/a/x"/><move source="@/a" target="@/b"/>`, before: tree{"b/old": "1"}, after: tree{"b/x": ""}},
	{name: "move nothing", block: `<move source="@/a" target="@/b"/>`, code: "FS006"},
	{name: "move to another file system", block: `<move source="@/a" target="s3a://bucket/b"/>`, before: tree{"a": ""}, code: "FS007"},
	{name: "move onto a file", block: `<move source="@/a" target="@/b"/>`, before: tree{"a": "1", "b": "2"}, code: "FS008"},
	{name: "move to a missing folder", block: `<move source="@/a" target="@/b/c"/>`, before: tree{"a": "1"}, code: "FS008"},
	{name: "move into itself", block: `<move source="@/a" target="@/a/b"/>`, before: tree{"a/x": "1"}, code: "FS008"},
	{name: "move several to no folder", block: `<move source="@/a*" target="@/b"/>`, before: tree{"a1": "", "a2": ""}, code: "FS012"},
	{name: "replace by a move", block: `<delete path="@/t"/><move source="@/s" target="@/t"/>`, before: tree{"s/x": "new", "t/x": "old"}, after: tree{"t/x": "new"}},
	{name: "replace by a move from nowhere", block: `<delete path="@/t"/><move source="@/s" target="@/t"/>`, before: tree{"t/x": "only"}, code: "FS006", rule: prepare.RuleMovedData},
	{name: "replace by a copy from nowhere", block: `<delete path="@/t/*"/><copy source="@/s" target="@/t"/>`, before: tree{"t/x": "only"}, rule: prepare.RuleMovedData},

	{name: "copy a tree twice", block: `<copy source="@/a" target="@/b/c"/><copy source="@/a" target="@/b/c"/>`, before: tree{"a/x": "1", "a/e/": ""}, after: tree{"a/x": "1", "a/e/": "", "b/c/x": "1", "b/c/e/": ""}},
	{name: "copy a file", block: `<copy source="@/a" target="@/b"/><copy source="@/a" target="@/c/"/><copy source="@/a" target="@/d"/>`, before: tree{"a": "1", "d/": ""}, after: tree{"a": "1", "b": "1", "c/a": "1", "d/a": "1"}},
	{name: "copy a glob", block: `<copy source="@/a/*" target="@/b"/>`, before: tree{"a/x": "1", "b/y": "2"}, after: tree{"a/x": "1", "b/x": "1", "b/y": "2"}},
	{name: "copy to a folder above", block: `<copy source="@/a/b" target="@/a"/>`, before: tree{"a/b/x": "1"}, after: tree{"a/b/x": "1", "a/x": "1"}},
	{name: "copy nothing", block: `<copy source="@/a" target="@/b"/>`, code: "FS006"},
	{name: "copy over a different file", block: `<copy source="@/a" target="@/b"/>`, before: tree{"a": "1", "b": "22"}, message: `overwrite="true"`},
	{name: "overwrite", block: `<copy source="@/a" target="@/b" overwrite="true"/>`, before: tree{"a": "1", "b": "22"}, after: tree{"a": "1", "b": "1"}},
	{name: "copy two to one name", block: `<copy source="@/a*/x" target="@/b"/>`, before: tree{"a1/x": "1", "a2/x": "2"}, message: "would become"},
	{name: "copy onto itself", block: `<delete path="@/z"/><copy source="@/a" target="@/a"/>`, before: tree{"a/x": "1", "z": ""}, rule: prepare.RuleOwnSource},
	{name: "copy into itself", block: `<delete path="@/z"/><copy source="@/a" target="@/b/../a/c"/>`, before: tree{"a/x": "1", "z": ""}, rule: prepare.RuleOwnSource},
	{name: "copy a file to its folder", block: `<delete path="@/z"/><copy source="@/a/*" target="@/a"/>`, before: tree{"a/x": "1", "z": ""}, rule: prepare.RuleOwnSource},
	{name: "copy to what the glob will match", block: `<copy source="@/a/*" target="@/a/new"/>`, before: tree{"a/x": "1"}, rule: prepare.RuleOwnSource},
	{name: "copy into a source yet to be made", block: `<mkdir path="@/a"/><copy source="@/a" target="@/a/b"/>`, rule: prepare.RuleOwnSource},

	{name: "chmod nothing", block: `<chmod path="@/a*" permissions="750"/>`, code: "FS009"},
	{name: "chgrp nothing", block: `<chgrp path="@/a" group="staff"/>`, code: "FS009"},
	{name: "setrep nothing", block: `<setrep path="@/a" replication-factor="1"/>`, code: "FS009"},
	{name: "four digits", block: `<delete path="@/a"/><chmod path="@/b" permissions="0755"/>`, before: tree{"a": ""}, code: "FS010"},
	{name: "a symbolic mode", block: `<chmod path="@/a" permissions="u+x"/>`, before: tree{"a": ""}, code: "NumberFormatException"},
	{name: "no group", block: `<chgrp path="@/a" group=""/>`, before: tree{"a": ""}, message: "the group is empty"},
	{name: "no replicas", block: `<setrep path="@/a" replication-factor="0"/>`, before: tree{"a": ""}, message: "replication factor"},
}

func (s scenario) run(t *testing.T, p *place) {
	p.seed(t, s.before)
	before := p.dump(t)
	p.preview(t, s.block)
	require.Equal(t, before, p.dump(t), "after the preview")

	err := p.run(t, s.block)
	if s.code == "" && s.message == "" && s.rule == "" {
		require.NoError(t, err)
	} else {
		require.ErrorContains(t, err, s.message)
		assert.Equal(t, s.rule, ruleOf(err), err)
		if s.code != "" {
			assert.Equal(t, s.code, driver.Code(err), err)
		}
	}
	if s.after == nil {
		s.after = before
	}
	assert.Equal(t, s.after, p.dump(t))
}

// testOperations holds on every file system.
func testOperations(t *testing.T, open func(*testing.T) *place) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { s.run(t, open(t)) })
	}
	t.Run("chmod", func(t *testing.T) { testChmod(t, open) })
	t.Run("effects", func(t *testing.T) { testEffects(t, open(t)) })
	for _, r := range retries {
		t.Run(r.name, func(t *testing.T) { r.run(t, open(t)) })
	}
}

func testChmod(t *testing.T, open func(*testing.T) *place) {
	const set, kept = 0o750, 0o711
	for xml, want := range map[string][3]iofs.FileMode{
		`<chmod path="@/a" permissions="750"/>`:                            {set, set, kept},
		`<chmod path="@/a" permissions="-rwxr-x---" dir-files="false"/>`:   {set, kept, kept},
		`<chmod path="@/a" permissions="750"><recursive/></chmod>`:         {set, set, set},
		`<chmod path="@/a/*" permissions="drwxr-x--t" dir-files="false"/>`: {kept, 0o751 | iofs.ModeSticky, kept},
		`<chmod path="@/a/b/c" permissions="750"><recursive/></chmod>`:     {kept, kept, set},
	} {
		p := open(t)
		p.seed(t, tree{"a/b/c": "1"})
		require.NoError(t, p.run(t, `<chmod path="@/a" permissions="711"><recursive/></chmod>`+xml))
		for i, name := range []string{"a", "a/b", "a/b/c"} {
			assert.Equal(t, want[i], p.stat(t, name).Mode&^iofs.ModeDir, "%s: %s", xml, name)
		}
	}
}

func testEffects(t *testing.T, p *place) {
	p.seed(t, tree{"a/x": "123", "a/y/z": "45", "b": "6", "c": "78"})
	uri := func(name string) string { return p.root.Join(name).String() }
	const block = `<delete path="@/a" skip-trash="true"/><delete path="@/none"/><mkdir path="@/d"/><copy source="@/c" target="@/e"/>`
	want := []driver.Effect{
		{Op: prepare.KindDelete, Path: uri("a"), Files: 2, Bytes: 5},
		{Op: prepare.KindDelete, Path: uri("none"), Unchanged: true},
		{Op: prepare.KindMkdir, Path: uri("d")},
		{Op: prepare.KindCopy, Path: uri("c"), Target: uri("e"), Files: 1, Bytes: 2},
	}
	var foreseen []driver.Effect
	for _, forecast := range p.preview(t, block) {
		foreseen = append(foreseen, forecast.Effects...)
	}
	assert.Equal(t, want, foreseen)
	require.NoError(t, p.run(t, block))
	assert.Equal(t, want, p.effects)
}

// testCluster holds where there are owners, replicas and a trash. stranger may only read in the place.
func testCluster(t *testing.T, open func(*testing.T) *place, group string, stranger dfs.Resolver) {
	t.Run("chgrp and setrep", func(t *testing.T) {
		p := open(t)
		p.seed(t, tree{"a/b/c": "1", "a/f": "2"})
		require.NoError(t, p.run(t, `<chgrp path="@/a" group="`+group+`"/><setrep path="@/a/*" replication-factor="2"/>`))
		assert.Equal(t, group, p.stat(t, "a/b").Group)
		assert.NotEqual(t, group, p.stat(t, "a/b/c").Group)
		assert.Equal(t, 2, p.stat(t, "a/f").Replication)
		assert.NotEqual(t, 2, p.stat(t, "a/b/c").Replication)
	})
	for name, block := range map[string]string{
		"delete": `<delete path="@/a" skip-trash="true"/>`, "mkdir": `<mkdir path="@/b"/>`, "touchz": `<touchz path="@/b"/>`,
		"move": `<move source="@/a" target="@/b"/>`, "copy": `<copy source="@/a" target="@/b"/>`, "chmod": `<chmod path="@/a" permissions="777"/>`,
	} {
		t.Run("denied "+name, func(t *testing.T) {
			p := open(t)
			p.seed(t, tree{"a": "1"})
			p.Files = stranger
			scenario{block: block, code: "FS014"}.run(t, p)
		})
	}
	testTrash(t, open)
}

// resolverFunc is a [dfs.Resolver].
type resolverFunc func(dfs.Path) (dfs.FS, string, error)

func (f resolverFunc) Resolve(p dfs.Path) (dfs.FS, string, error) { return f(p) }

func TestOnFake(t *testing.T) {
	var hdfs *dfstest.HDFS
	open := func(t *testing.T) (p *place) {
		p, hdfs = onFake(t)
		hdfs.AddToGroup(dfstest.User, "staff")
		return p
	}
	testOperations(t, open)
	testCluster(t, open, "staff", resolverFunc(func(p dfs.Path) (dfs.FS, string, error) { return hdfs.As("eve"), p.Name, nil }))
}

func TestOnDisk(t *testing.T) {
	testOperations(t, func(t *testing.T) *place { return newPlace(t, newMounts(t, dfs.Options{}), "file://"+t.TempDir()) })
}

func TestInSandbox(t *testing.T) {
	testOperations(t, func(t *testing.T) *place {
		return newPlace(t, newMounts(t, dfs.Options{Sandbox: t.TempDir()}), "hdfs://nn/work")
	})
}

func TestPrepareTakesARelativePathFromHome(t *testing.T) {
	p, hdfs := onFake(t)
	p.AllowRelative = true
	require.NoError(t, p.run(t, `<mkdir path="out/a"/>`))
	assert.Equal(t, tree{"/user/ada/out/a/": ""}, hdfs.Dump("/user"))
}

func TestADeleteThatIsRefusedFails(t *testing.T) {
	p, hdfs := onFake(t)
	hdfs.Before(dfstest.FailOn(dfstest.OpRename, "/work", iofs.ErrInvalid))
	scenario{block: `<delete path="@/a"/>`, before: tree{"a": "1"}, code: "FS005", message: "skip-trash"}.run(t, p)
	assert.Empty(t, p.effects)
}

func TestTooManyMatchesDeleteNothing(t *testing.T) {
	p, hdfs := onFake(t)
	files := tree{}
	for i := range dfs.MaxMatches + 1 {
		files["/work/"+strconv.Itoa(i)] = ""
	}
	hdfs.Seed(files)
	assert.Equal(t, "FS013", driver.Code(p.run(t, `<delete path="@/*"/>`)))
	assert.Len(t, hdfs.Dump("/work"), len(files))
}
