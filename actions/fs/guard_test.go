package fs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions/actiontest"
	"github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/prepare"
)

var guarded = tree{
	"user/ada/out/f": "1", "user/ada/.howdah/job/f": "1", "user/bob/f": "1", "home/eve/f": "1",
	"apps/etl/workflow.xml": "1", "apps/etl/out/f": "1", "gold/2026/f": "1", "data/day/f": "1", "work/canary": "1", "work/src/f": "22",
}

// guardedPlace returns a place whose whole file system is a fake or a sandbox.
func guardedPlace(t *testing.T, files dfs.Resolver) *place {
	p := newPlace(t, files, "hdfs://nn:8020/work")
	p.Policy.Protected = []fs.Protected{
		{Path: mustParse(t, "hdfs://nn:8020/apps/etl"), What: "the application's directory"},
		{Path: mustParse(t, "/gold"), What: "the operator's", Within: true},
	}
	dfstest.Seed(t, p.fsys, "/", guarded)
	return p
}

func eachGuardedPlace(t *testing.T, test func(t *testing.T, p *place)) {
	t.Run("fake", func(t *testing.T) { test(t, guardedPlace(t, dfstest.New())) })
	t.Run("sandbox", func(t *testing.T) {
		test(t, guardedPlace(t, newMounts(t, dfs.Options{Sandbox: t.TempDir(), User: "ada"})))
	})
}

// refuses checks that the block is refused before a delete that comes ahead of it.
func (p *place) refuses(t *testing.T, rule prepare.Rule, xml string) {
	t.Helper()
	err := p.run(t, `<delete path="/work/canary"/>`+xml)
	require.Equal(t, rule, ruleOf(err), "%s: %v", xml, err)
	require.Empty(t, p.effects, xml)
	assert.Equal(t, rule, ruleOf(p.preview(t, xml)[0].Err), xml)
}

func (p *place) refusesToDestroy(t *testing.T, rule prepare.Rule, paths ...string) {
	t.Helper()
	for _, path := range paths {
		p.refuses(t, rule, `<delete path="`+path+`"/>`)
		p.refuses(t, rule, `<delete path="`+path+`" skip-trash="true"/>`)
		target := mustParse(t, strings.ReplaceAll(path, "∅", "")).WithName("/work")
		p.refuses(t, rule, `<move source="`+path+`" target="`+target.String()+`"/>`)
	}
}

func TestProtectedPathsInEverySpelling(t *testing.T) {
	eachGuardedPlace(t, func(t *testing.T, p *place) {
		p.AllowRelative = true
		p.refusesToDestroy(t, prepare.RuleProtected,
			"/", "hdfs://nn:8020", "hdfs:///", "/..", "/data/..", "/*", "/*/*", "/{data/..,x}", "/data/{..,x/y}",
			"/user", "/user/ada", "/user/bob", "/user/absent", "/home/eve", "/user/ada/", "/user//ada", "/user/./ada", "/user/ada/out/..",
			".", "..", "out/..", "*", "../bob", `/user/\ada`, "/us?r", "/user/a*", "/user/[a-c]??", "/{user,x}/ada", "/{user/ada,x/y}",
			"/user/bob/*", "/user/bob/?*", "/user/bob/*/*", "/user/bob/{*,.*}", "/user/bob/[!_]*", "/user/b*/*", "/{x/y,user/bob/*}",
			"/user/ada/.howdah", "/user/ada/.howdah/job", "/user/ada/.how*", "/user/bob/.howdah",
			"/apps", "/apps/etl", "/apps/etl/*", "/apps/e*", "/apps/etl/out/..",
			"hdfs://NN:8020/apps/etl", "hdfs://nn/apps/etl", "hdfs://10.0.0.1:8020/apps/etl", "HDFS://nn:8020/apps/etl",
			"hdfs:/apps/etl", "//nn/apps/etl", "webhdfs://nn:9870/apps/etl", "hdfs://nn:8020//apps//etl//",
			"/gold", "/gold/2026/f", "/gold/absent", "/g*/2026", "/*/2026",
		)
		assert.Equal(t, guarded, dfstest.Dump(t, p.fsys, "/"))
	})
}

func TestOrdinaryDeletesPass(t *testing.T) {
	eachGuardedPlace(t, func(t *testing.T, p *place) {
		for _, path := range []string{"/user/ada/out/*", "/user/ada/out", "/user/bob/f*", "/user/*/tmp", "/apps/etl/out", "/apps/etl2", "/golden", "/data/*", "/data"} {
			require.NoError(t, p.run(t, `<delete path="`+path+`"/>`), path)
		}
	})
}

func TestOverwritingIsGuarded(t *testing.T) {
	eachGuardedPlace(t, func(t *testing.T, p *place) {
		for _, pair := range [][2]string{
			{"/work/src", "/gold/2026"}, {"/work/src/*", "/gold/2026"}, {"/work/src/f", "/gold/2026/f"}, {"/work/src", "/user/bob"},
			{"/work/src", "/apps/etl"}, {"/work/later", "/gold/2026"},
		} {
			p.refuses(t, prepare.RuleProtected, fmt.Sprintf(`<copy source="%s" target="%s" overwrite="true"/>`, pair[0], pair[1]))
		}
		require.NoError(t, p.run(t, `<copy source="/work/src/f" target="/user/ada" overwrite="true"/>`))
	})
}

func TestHoles(t *testing.T) {
	eachGuardedPlace(t, func(t *testing.T, p *place) {
		p.refusesToDestroy(t, prepare.RuleEmptyValue, "/data/∅", "/data/∅*", "/data/∅/day", "∅/data", "hdfs://nn:8020∅/data", "/data/{x/y,∅,y/z}")
		for _, xml := range []string{
			`<move source="/work/src" target="/data/∅"/>`, `<copy source="/data/∅" target="/work/t"/>`, `<copy source="/work/src" target="/data/∅"/>`,
			`<chmod path="/data/∅" permissions="777"/>`, `<chgrp path="/data/∅" group="g"/>`, `<setrep path="/data/∅*" replication-factor="1"/>`,
		} {
			p.refuses(t, prepare.RuleEmptyValue, xml)
		}
	})
}

// The launcher reads the block from prepare.xml.
func TestAHoleSurvivesFunctionsAndTheActionDirectory(t *testing.T) {
	for _, path := range []string{
		`/data/${wf:conf('day')}`, `${concat('/data/', wf:conf('day'))}`, `${trim(concat(concat('/data/', wf:conf('day')), '* '))}`,
		`/data/${wf:actionData('earlier')['day']}`,
	} {
		kit := actiontest.New()
		kit.HDFS.Seed(tree{"/data/day/f": "1"})
		result, err := kit.Run(t.Context(), `<shell xmlns="uri:oozie:shell-action:0.3"><prepare><delete path="`+path+`"/></prepare><exec>true</exec></shell>`)
		require.NoError(t, err)
		assert.Equal(t, "GUARD", result.Code, path)
		assert.True(t, result.Final, path)
		assert.Contains(t, result.Message, "'day'", path)
		assert.Equal(t, tree{"/data/day/f": "1"}, kit.HDFS.Dump("/"), path)
	}
}

func TestProtectedPathsBehindAMountTable(t *testing.T) {
	hdfs := dfstest.New()
	p := guardedPlace(t, mounted(hdfs, map[string]string{"g": "/gold", "u": "/user", "user": "/homes", "silver": "/real/silver", "gold": "/other", "work": "/work"}))
	p.Policy.Protected = append(p.Policy.Protected, fs.Protected{Path: mustParse(t, "viewfs://v/silver/keep"), What: "silver"})
	p.refusesToDestroy(t, prepare.RuleProtected,
		"viewfs://v/g/2026", "viewfs://v/g/2*", "viewfs://v/u/bob", "viewfs://v/user/bob", "viewfs://v/gold/x", "viewfs://v/silver/keep", "hdfs://nn/real/silver/keep")
}

func TestCopyIntoItselfByAnotherAddress(t *testing.T) {
	p, hdfs := onFake(t)
	type address struct {
		dfs.FS
		authority string
	}
	p.Files = resolverFunc(func(p dfs.Path) (dfs.FS, string, error) {
		return address{hdfs.As(dfstest.User), p.Authority}, p.Name, nil
	})
	p.seed(t, tree{"a/x": "1", "canary": ""})
	p.refuses(t, prepare.RuleOwnSource, `<copy source="hdfs://nn@/a" target="hdfs://alias@/a/b"/>`)
	err := p.run(t, `<copy source="@/a" target="@/new"/><copy source="hdfs://nn@/new" target="hdfs://alias@/new/b"/>`)
	assert.Equal(t, prepare.RuleOwnSource, ruleOf(err), err)
}

// linkedSandbox returns a guarded sandbox with links in it, and a folder outside it that holds f.
func linkedSandbox(t *testing.T) (p *place, dir, outside string) {
	dir, outside = t.TempDir(), t.TempDir()
	p = guardedPlace(t, newMounts(t, dfs.Options{Sandbox: dir, User: "ada"}))
	require.NoError(t, os.WriteFile(filepath.Join(outside, "f"), nil, 0o600))
	for link, target := range map[string]string{
		"work/escape": outside, "work/up": "../data", "work/here": "src", "g": "gold", "b": "user/bob", "a": "apps",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	return p, dir, outside
}

func TestLinksInASandbox(t *testing.T) {
	p, dir, outside := linkedSandbox(t)
	p.refusesToDestroy(t, prepare.RuleLink, "/work/escape/f", "/work/escape/*", "/work/escape/f*", "/work/up/day", "/work/u*/day")
	p.refusesToDestroy(t, prepare.RuleProtected, "/g/2026", "/g/2*", "/b/*", "/a/etl", "/a/e*")
	p.refuses(t, prepare.RuleProtected, `<copy source="/work/src" target="/b" overwrite="true"/>`)
	p.refuses(t, prepare.RuleLink, `<copy source="/work/src" target="/work/up" overwrite="true"/>`)
	p.refuses(t, prepare.RuleOwnSource, `<copy source="/work/src" target="/work/here/sub"/>`)

	require.NoError(t, p.run(t, `<delete path="/work/here/f"/><delete path="/g"/><delete path="/work"/>`))
	assert.FileExists(t, filepath.Join(outside, "f"))
	assert.FileExists(t, filepath.Join(dir, "data/day/f"))
	assert.FileExists(t, filepath.Join(dir, "gold/2026/f"))
	assert.NoDirExists(t, filepath.Join(dir, "work"))
}

func TestALinkThatTheBlockMovesIntoPlace(t *testing.T) {
	p, dir, _ := linkedSandbox(t)
	err := p.run(t, `<move source="/g" target="/later"/><delete path="/later/2026"/>`)
	assert.Equal(t, prepare.RuleProtected, ruleOf(err))
	assert.FileExists(t, filepath.Join(dir, "gold/2026/f"))
}

func TestWhatASandboxProtects(t *testing.T) {
	p, dir, outside := linkedSandbox(t)
	p.Policy.Protected = append(p.Policy.Protected, fs.Protected{Path: mustParse(t, "file://localhost"+dir+"/data/day"), What: "state in the sandbox"})
	dfstest.Seed(t, p.fsys, "/", tree{hcat.StandinFolder + "/db.t.yaml": ""})
	p.refusesToDestroy(t, prepare.RuleProtected,
		"/"+hcat.StandinFolder, "/"+hcat.StandinFolder+"/db.t.yaml", "/.h*", "file:///"+hcat.StandinFolder, "/data", "file://localhost"+outside+"/f")
}

// Only the dry run is aimed at the real disk.
func TestGuardsOnTheRealDisk(t *testing.T) {
	dir := t.TempDir()
	p := newPlace(t, newMounts(t, dfs.Options{}), "file://"+dir)
	p.seed(t, tree{"real/app/workflow.xml": "", "state/db": "", "out/f": "", "far/f": ""})
	for link, target := range map[string]string{"alias": "real", "out/latest": "../far", "current": "real/app"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	p.Policy.Protected = []fs.Protected{
		{Path: mustParse(t, "file://"+dir+"/alias/app"), What: "the application's directory"},
		{Path: mustParse(t, "file://localhost"+dir+"/state"), What: "Howdah's own state", Within: true},
		{Path: mustParse(t, "hdfs://nn"+dir+"/far"), What: "a cluster's path"},
	}
	for path, rule := range map[string]prepare.Rule{
		"/": prepare.RuleProtected, "/home": prepare.RuleProtected, "/root": prepare.RuleProtected, dfs.Local().Home(): prepare.RuleProtected,
		"@": prepare.RuleProtected, "@/alias": prepare.RuleProtected, "@/real/app": prepare.RuleProtected, "@/current/*": prepare.RuleProtected,
		"file://localhost@/state/db": prepare.RuleProtected, "@/out/latest/f": prepare.RuleLink,
		"@/out/latest": "", "@/out/*": "", "@/far": "", "@/current": "",
	} {
		assert.Equal(t, rule, ruleOf(p.preview(t, `<delete path="`+path+`"/>`)[0].Err), path)
	}
}
