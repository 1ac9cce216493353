package hcat_test

import (
	"errors"
	"fmt"
	iofs "io/fs"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/actions/hcat/hcattest"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

func TestGroup(t *testing.T) {
	runScenarios(t, func(t *testing.T) *site {
		s, _ := fakeSite(t)
		return s
	})
}

// runScenarios holds what must be true of the group on any metastore.
func runScenarios(t *testing.T, open func(*testing.T) *site) {
	for name, scenario := range map[string]func(*testing.T, *site){
		"a partial spec drops exactly its partitions":     dropsExactly,
		"a folder's name is not a glob":                   folderIsNoGlob,
		"data goes to the trash unless skipped":           usesTrash,
		"an external table keeps its data":                keepsExternalData,
		"a folder that holds other data stays":            sparesSharedFolders,
		"shared and nested folders go with their tenants": removesSharedFolders,
		"a table goes with its outlying partitions":       dropsTable,
		"mkdir adds a partition once":                     addsOnce,
		"mistakes are found before the first change":      checksFirst,
		"a protected folder is refused":                   guardsFolders,
		"a drop that HDFS refuses is finished later":      finishesAfterDenial,
		"a drop that the metastore refuses is undone":     restoresAfterRefusal,
		"groups mix in document order":                    mixesInOrder,
		"a rerun does not drop moved data":                keepsMovedData,
		"a block that drops its table can be repeated":    repeatsTableDrop,
		"operations on one table merge":                   merges,
		"a preview is what a run does":                    previews,
		"restore brings back folder and partition":        restoresPartition,
		"restore never overwrites":                        restoreKeepsNewData,
		"restore can be cut off":                          restoreResumes,
		"restore brings back a table's files":             restoresTableFiles,
		"exists":                                          exists,
	} {
		t.Run(name, func(t *testing.T) { scenario(t, open(t)) })
	}
}

// twoDays makes the managed table t, and returns its files.
func twoDays(s *site) tree {
	s.Create(s.t, table{Name: "t", Partitions: []string{"dt=1", "dt=2"}})
	return s.seed(tree{"t/dt=1/a": "one", "t/dt=1/b/c": "more", "t/dt=2/a": "two"})
}

var bothDays = []string{"dt=1", "dt=2"}

func dropsExactly(t *testing.T, s *site) {
	s.Create(t, table{Name: "t", Partitions: []string{"dt=1;r=eu", "dt=1;r=us", "dt=11;r=eu", "dt=11;r=e_", "dt=2;r=us", "dt=01;r=eu"}})
	assert.Len(t, s.run(s.drop("t/dt=1")), 2)
	assert.Len(t, s.run(s.drop("T/R=e_;DT=11")), 1)
	assert.Len(t, s.run(s.drop("t/r=us")), 1)
	assert.Equal(t, []driver.Effect{{Op: prepare.KindDelete, Path: s.uri("t/dt=*"), Unchanged: true}}, s.run(s.drop("t/dt=*")))
	s.expect([]string{"dt=01;r=eu", "dt=11;r=eu"}, tree{"t/dt=01/r=eu/": "", "t/dt=11/r=eu/": "", "t/dt=1/": "", "t/dt=2/": ""})
}

func folderIsNoGlob(t *testing.T, s *site) {
	s.Create(t, table{Name: "t", Partitions: []string{"dt=1", "dt=10:00"}, Locations: map[string]string{"dt=1": "far/[ab]*"}})
	s.seed(tree{"far/[ab]*/x": "1", "far/a/x": "2", "t/dt=10%3A00/x": "3"})
	s.run(s.drop("t/dt=1"), s.drop("t/dt=10:00"))
	s.expect(nil, tree{"far/a/x": "2", "t/": ""})
}

func usesTrash(t *testing.T, s *site) {
	twoDays(s)
	effects := s.run(s.drop("t/dt=1"), prepare.Delete{Path: text(s.uri("t/dt=2")), Trash: prepare.SkipTrash})
	trash := s.FS(t).Home() + "/.Trash/Current" + s.Root.Name
	assert.Equal(t, []driver.Effect{
		{Op: prepare.KindDelete, Path: s.uri("t/dt=1"), Target: s.path("t/dt=1"), Trash: s.Root.WithName(trash + "/t/dt=1").String(), Files: 2, Bytes: 7, Partitions: 1},
		{Op: prepare.KindDelete, Path: s.uri("t/dt=2"), Target: s.path("t/dt=2"), Files: 1, Bytes: 3, Partitions: 1},
	}, effects)
	assert.Equal(t, tree{"t/dt=1/a": "one", "t/dt=1/b/c": "more"}, dfstest.Dump(t, s.FS(t), trash))
	require.ErrorIs(t, s.restore(effects[1]), iofs.ErrNotExist)
	s.expect(nil, tree{"t/": ""})
}

func keepsExternalData(t *testing.T, s *site) {
	s.Create(t, table{Name: "t", External: true, Partitions: bothDays, Locations: map[string]string{"dt=1": "far"}})
	files := s.seed(tree{"far/a": "1", "t/dt=2/a": "2"})
	effects := s.run(s.drop("t/dt=1"))
	require.Equal(t, []driver.Effect{{Op: prepare.KindDelete, Path: s.uri("t/dt=1"), Target: s.path("far"), Partitions: 1}}, effects)
	s.expect([]string{"dt=2"}, files)
	require.NoError(t, s.restore(effects[0]))
	s.expect(bothDays, files)
	assert.Equal(t, []driver.Effect{{Op: prepare.KindDelete, Path: s.uri("t"), Target: s.path("t"), Partitions: 2}}, s.run(s.drop("t")))
	assert.Equal(t, files, s.files())
}

func sparesSharedFolders(t *testing.T, s *site) {
	s.Create(t, table{
		Name: "t", Location: "db/t",
		Partitions: []string{"g=go;k=table", "g=go;k=above", "g=go;k=same", "g=go;k=holds", "g=stay;k=1", "g=stay;k=2"},
		Locations: map[string]string{
			"g=go;k=table": "db/t", "g=go;k=above": "db",
			"g=go;k=same": "twin", "g=stay;k=1": "twin",
			"g=go;k=holds": "outer", "g=stay;k=2": "outer/inner",
		},
	})
	files := s.seed(tree{"db/t/a": "1", "db/other/a": "2", "twin/a": "3", "outer/inner/a": "4"})
	heard, err := s.try(s.drop("t/g=go"))
	require.NoError(t, err)
	s.expect([]string{"g=stay;k=1", "g=stay;k=2"}, files)
	assert.Len(t, heard.effects, 4)
	assert.Contains(t, strings.Join(heard.progress, "\n"), "keeping "+s.path("twin"))
}

func removesSharedFolders(t *testing.T, s *site) {
	s.Create(t, table{
		Name: "t", Partitions: []string{"g=1;k=a", "g=1;k=b", "g=1;k=c"},
		Locations: map[string]string{"g=1;k=a": "outer", "g=1;k=b": "outer", "g=1;k=c": "outer/inner"},
	})
	s.seed(tree{"outer/a": "1", "outer/inner/a": "22"})
	var bytes []int64
	for _, effect := range s.run(s.drop("t/g=1")) {
		bytes = append(bytes, effect.Bytes)
	}
	assert.Equal(t, []int64{2, 1, 0}, bytes)
	s.expect(nil, tree{"t/": ""})
}

func dropsTable(t *testing.T, s *site) {
	s.Create(t, table{Name: "t", Location: "db/t", Partitions: []string{"dt=1", "dt=2", "dt=3"}, Locations: map[string]string{"dt=2": "far", "dt=3": "db"}})
	s.Create(t, table{Name: "flat"})
	s.seed(tree{"db/t/dt=1/a": "1", "far/a": "22", "db/other/a": "3", "flat/a": "4"})
	effects := s.run(s.drop("t"), s.drop("flat"))
	for i := range effects {
		assert.NotEmpty(t, effects[i].Trash)
		effects[i].Trash = ""
	}
	assert.ElementsMatch(t, []driver.Effect{
		{Op: prepare.KindDelete, Path: s.uri("t"), Target: s.path("far"), Files: 1, Bytes: 2},
		{Op: prepare.KindDelete, Path: s.uri("t"), Target: s.path("db/t"), Files: 1, Bytes: 1, Partitions: 3},
		{Op: prepare.KindDelete, Path: s.uri("flat"), Target: s.path("flat"), Files: 1, Bytes: 1},
	}, effects)
	assert.Equal(t, tree{"db/other/a": "3"}, s.files())
	assert.Equal(t, []driver.Effect{{Op: prepare.KindDelete, Path: s.uri("t"), Unchanged: true}}, s.run(s.drop("t")))
}

func addsOnce(t *testing.T, s *site) {
	s.Create(t, table{Name: "t", Keys: []string{"dt", "r"}})
	s.seed(tree{"t/dt=1/r=eu/a": "1", "t/other": "2"})
	assert.Equal(t, []driver.Effect{
		{Op: prepare.KindMkdir, Path: s.uri("t/dt=1;r=eu"), Target: s.path("t/dt=1/r=eu"), Partitions: 1},
		{Op: prepare.KindMkdir, Path: s.uri("t/dt=1;r=eu"), Unchanged: true},
	}, s.run(s.add("t/r=eu;dt=1"), s.add("t/dt=1;r=eu")))
	assert.True(t, s.run(s.add("t/dt=1;r=eu"))[0].Unchanged)
	s.expect([]string{"dt=1;r=eu"}, tree{"t/dt=1/r=eu/a": "1", "t/other": "2"})
	s.run(s.drop("t/dt=1;r=eu"))
	s.expect(nil, tree{"t/dt=1/": "", "t/other": "2"})
}

func checksFirst(t *testing.T, s *site) {
	s.Create(t, table{Name: "t", Partitions: []string{"dt=1;r=eu"}})
	s.Create(t, table{Name: "flat"})
	files := s.seed(tree{"out/a": "1"})
	for want, ops := range map[string][]prepare.Op{
		"day is not a partition key of " + s.DB + ".t; its keys are dt, r": {s.drop("t/day=1")},
		"hr is not a partition key":                                        {s.add("t/dt=1;r=eu;hr=1")},
		"no value for the key r":                                           {s.add("t/dt=2")},
		"is not partitioned":                                               {s.drop("flat/dt=1")},
		"no such table: " + s.DB + ".gone":                                 {s.drop("gone/dt=1")},
		"no such table: " + s.DB + ".lost":                                 {s.add("lost/dt=1")},
		"cannot create a table":                                            {s.add("t")},
		"an earlier delete of the block drops":                             {s.drop("t"), s.add("t/dt=1;r=eu")},
		"takes only delete and mkdir; to touchz":                           {prepare.Touchz{Path: text(s.uri("t/dt=1"))}},
		"${x} is empty, so the URI may have lost":                          {s.drop("t${x}")},
		"${x} is empty, so the partition spec, wh":                         {s.drop("t/dt=1${x}")},
		"${y} is empty, so the partition spec, wh":                         {s.drop("t/${y}dt=1/")},
	} {
		err := s.refused(append([]prepare.Op{s.delete("out"), s.drop("t/dt=1")}, ops...)...)
		require.ErrorContains(t, err, want)
		require.NotErrorIs(t, err, dfs.ErrUnavailable)
	}
	s.expect([]string{"dt=1;r=eu"}, files)
	s.run(s.drop("t/dt=1${suffix};r=eu${suffix}"))
	assert.Empty(t, s.Partitions(t, "t"))
}

func guardsFolders(t *testing.T, s *site) {
	s.Create(t, table{Name: "t", Partitions: bothDays, Locations: map[string]string{"dt=2": "gold"}})
	files := s.seed(tree{"t/dt=1/a": "1", "gold/a": "2"})
	s.policy.Protected = []fs.Protected{{Path: s.Root.Join("gold"), What: "the gold"}}
	for _, op := range []prepare.Op{s.drop("t/dt=2"), s.drop("t")} {
		err := s.refused(s.drop("t/dt=1"), op)
		assertRefusal(t, err, prepare.RuleProtected)
		require.ErrorContains(t, err, "of the partition dt=2")
	}
	s.expect(bothDays, files)

	// The check before the block cannot see a partition that the block itself adds.
	s.policy.Protected = []fs.Protected{{Path: s.Root.Join("t/dt=3"), What: "the gold"}}
	_, err := s.try(s.add("t/dt=3"), s.drop("t/dt=1"), s.drop("t/dt=3"))
	assertRefusal(t, err, prepare.RuleProtected)
	assert.Equal(t, []string{"dt=1", "dt=2", "dt=3"}, s.Partitions(t, "t"))
}

func finishesAfterDenial(t *testing.T, s *site) {
	s.Create(t, table{Name: "t", Partitions: []string{"dt=1;r=eu", "dt=2;r=eu"}})
	s.seed(tree{"t/dt=1/r=eu/a": "1", "t/dt=2/r=eu/a": "2"})
	locked := s.Root.Join("t/dt=2").Name
	require.NoError(t, s.FS(t).Chmod(t.Context(), locked, 0o555))
	_, err := s.try(s.drop("t/r=eu"))
	require.ErrorIs(t, err, iofs.ErrPermission)
	s.expect([]string{"dt=2;r=eu"}, tree{"t/dt=1/": "", "t/dt=2/r=eu/a": "2"})

	require.NoError(t, s.FS(t).Chmod(t.Context(), locked, 0o755))
	s.run(s.drop("t/r=eu"))
	s.expect(nil, tree{"t/dt=1/": "", "t/dt=2/": ""})
}

func restoresAfterRefusal(t *testing.T, s *site) {
	files := twoDays(s)
	s.faults.Before(hcattest.FailOn(hcattest.OpDropPartitions, errors.New("not allowed")))
	heard, err := s.try(s.drop("t/dt=1"))
	require.ErrorContains(t, err, "not allowed; the metastore may still list")
	require.Len(t, heard.effects, 1)
	require.NoError(t, s.restore(heard.effects[0]))
	s.expect(bothDays, files)
}

// load is the block that replaces a partition with what lies in stage.
func load(s *site) []prepare.Op {
	return []prepare.Op{s.drop("t/dt=1"), prepare.Move{Source: text(s.path("stage")), Target: text(s.path("t/dt=1"))}, s.add("t/dt=1")}
}

func mixesInOrder(t *testing.T, s *site) {
	twoDays(s)
	s.seed(tree{"stage/new": "new"})
	block := append(load(s), s.add("t/dt=3"), s.delete("t/dt=3"), s.drop("t/dt=2"), prepare.Mkdir{Path: text(s.path("t/dt=2"))})
	var done []string
	for _, effect := range s.run(block...) {
		done = append(done, fmt.Sprint(effect.Op, " ", effect.Path))
	}
	assert.Equal(t, []string{
		"delete " + s.uri("t/dt=1"), "move " + s.path("stage"), "mkdir " + s.uri("t/dt=1"), "mkdir " + s.uri("t/dt=3"),
		"delete " + s.path("t/dt=3"), "delete " + s.uri("t/dt=2"), "mkdir " + s.path("t/dt=2"),
	}, done)
	s.expect([]string{"dt=1", "dt=3"}, tree{"t/dt=1/new": "new", "t/dt=2/": ""})
}

func keepsMovedData(t *testing.T, s *site) {
	twoDays(s)
	s.seed(tree{"stage/new": "new"})
	s.run(load(s)...)
	_, err := s.try(load(s)...)
	assertRefusal(t, err, prepare.RuleMovedData)
	require.ErrorContains(t, err, "delete "+s.uri("t/dt=1"))
	s.expect(bothDays, tree{"t/dt=1/new": "new", "t/dt=2/a": "two"})
}

func repeatsTableDrop(t *testing.T, s *site) {
	twoDays(s)
	for range 2 {
		s.run(s.drop("t/dt=1"), s.add("t/dt=3"), s.drop("t"))
		assert.Empty(t, s.files())
	}
}

func merges(t *testing.T, s *site) {
	s.Create(t, table{Name: "t", Keys: []string{"dt"}})
	s.Create(t, table{Name: "u", Partitions: []string{"dt=0"}})
	var calls atomic.Int64
	s.faults.Before(func(hcattest.Op, hcat.TableName) error { calls.Add(1); return nil })
	const n = 520
	var adds, drops []prepare.Op
	for i := range n {
		adds, drops = append(adds, s.add(fmt.Sprint("t/dt=", i))), append(drops, s.drop(fmt.Sprint("t/dt=", i)))
	}
	assert.Len(t, s.run(adds...), n)
	assert.Len(t, s.Partitions(t, "t"), n)
	assert.Len(t, s.driver().Preview(t.Context(), drops, driver.Journal{}), n)
	assert.Len(t, s.run(append(drops[1:], s.drop("u/dt=0"))...), n)
	assert.Less(t, calls.Load(), int64(30))
	s.expect([]string{"dt=0"}, tree{"t/dt=0/": "", "u/": ""})
}

func previews(t *testing.T, s *site) {
	twoDays(s)
	s.Create(t, table{Name: "u", Partitions: []string{"dt=1;r=eu", "dt=1;r=us"}})
	s.Create(t, table{Name: "v", Partitions: bothDays, Locations: map[string]string{"dt=2": "far"}})
	files := s.seed(tree{"u/dt=1/r=eu/a": "1", "v/dt=1/a": "1", "far/a": "22"})
	block := prepare.Block{s.drop("t/dt=1"), s.drop("t/dt=9"), s.add("t/dt=2"), s.add("t/dt=3"), s.drop("u/dt=1"), s.drop("v"), s.drop("gone")}
	// With an operation that is not yet known, the driver previews without a review.
	unreviewed := append(prepare.Block{prepare.Mkdir{Path: prepare.Text{Pending: true}}}, block...)
	var foreseen [2][]driver.Effect
	for i, block := range []prepare.Block{block, unreviewed} {
		for _, forecast := range s.driver().Preview(t.Context(), block, driver.Journal{}) {
			require.NoError(t, forecast.Err)
			foreseen[i] = append(foreseen[i], forecast.Effects...)
		}
	}
	s.expect(bothDays, files)
	assert.Equal(t, foreseen[0], foreseen[1])
	assert.ElementsMatch(t, foreseen[0], s.run(block...))
	for _, forecast := range s.driver().Preview(t.Context(), prepare.Block{s.drop("t/x=1"), s.add("t/x=1"), s.drop("gone/x=1"), s.add("gone/x=1")}, driver.Journal{}) {
		require.Error(t, forecast.Err)
	}
}

func restoresPartition(t *testing.T, s *site) {
	created := s.Create(t, table{Name: "t", Partitions: []string{"dt=1;k=far"}, Locations: map[string]string{"dt=1;k=far": "far"}})
	odd, err := created.PartitionName(hcat.Spec{{Key: "dt", Value: "1"}, {Key: "k", Value: "a/b;c=%41"}})
	require.NoError(t, err)
	_, err = s.Store(t).AddPartitions(t.Context(), created, []hcat.Partition{{Name: odd}})
	require.NoError(t, err)
	files, partitions := s.seed(tree{"far/a": "1", "t/" + odd + "/a": "2"}), s.Partitions(t, "t")
	effects := s.run(s.drop("t/dt=1"))
	require.Len(t, effects, 2)
	for _, effect := range effects {
		require.NoError(t, s.restore(effect))
		require.ErrorIs(t, s.restore(effect), iofs.ErrNotExist)
	}
	s.expect(partitions, files)

	// The empty partition that a mkdir leaves gives way, if it is in the same place.
	effects = s.run(s.drop("t/k=far"), s.add("t/dt=1;k=far"))
	require.ErrorIs(t, s.restore(effects[0]), iofs.ErrExist)
	s.run(s.add("t/dt=2;k=x"))
	files = s.seed(tree{"t/dt=2/k=x/a": "3"})
	require.NoError(t, s.restore(s.run(s.drop("t/dt=2"), s.add("t/dt=2;k=x"))[0]))
	assert.Equal(t, files, s.files())
}

func restoreKeepsNewData(t *testing.T, s *site) {
	twoDays(s)
	effect := s.run(s.drop("t/dt=1"))[0]
	files := s.seed(tree{"t/dt=1/new": "new"})
	require.ErrorIs(t, s.restore(effect), iofs.ErrExist)
	require.NoError(t, s.FS(t).RemoveAll(t.Context(), s.FS(t).Home()+"/.Trash"))
	require.ErrorIs(t, s.restore(effect), iofs.ErrNotExist)
	s.expect([]string{"dt=2"}, files)
}

func restoreResumes(t *testing.T, s *site) {
	files := twoDays(s)
	effect := s.run(s.drop("t/dt=1"))[0]
	s.faults.Before(hcattest.FailOn(hcattest.OpAddPartitions, dfs.ErrUnavailable))
	require.ErrorIs(t, s.restore(effect), dfs.ErrUnavailable)
	s.faults.Before(nil)
	require.NoError(t, s.restore(effect))
	s.expect(bothDays, files)
}

func restoresTableFiles(t *testing.T, s *site) {
	files := twoDays(s)
	effects := s.run(s.drop("t/dt=1"), s.drop("t"))
	require.NoError(t, s.restore(effects[1]))
	assert.Contains(t, hcat.RestoreNote(effects[1]), "not the definition of "+s.DB+".t")
	assert.Empty(t, hcat.RestoreNote(driver.Effect{Path: s.path("t")}))
	err := s.restore(effects[0])
	require.ErrorIs(t, err, hcat.ErrNoTable)
	require.ErrorContains(t, err, "the files are back")
	assert.Equal(t, files, s.files())
}

func exists(t *testing.T, s *site) {
	s.Create(t, table{Name: "t", Partitions: []string{"dt=11;r=eu"}})
	s.Create(t, table{Name: "bare", Keys: []string{"dt"}})
	s.Create(t, table{Name: "flat"})
	for rest, want := range map[string]bool{
		"t/dt=11;r=eu": true, "t/r=eu": true, "t/dt=1": false, "t/dt=11;r=e.": false,
		"t": true, "t/": true, "bare": false, "flat": true, "gone": false,
	} {
		got, err := hcat.Exists(t.Context(), s.Connector, s.uri(rest))
		require.NoError(t, err, rest)
		assert.Equal(t, want, got, rest)
	}
	for rest, want := range map[string]string{"gone/dt=1": "no such table", "t/day=1": "not a partition key", "t/dt=": "write key=value"} {
		_, err := hcat.Exists(t.Context(), s.Connector, s.uri(rest))
		require.ErrorContains(t, err, want)
	}
}

// A block that is cut off at any call to either service, before or after the call
// takes effect, is finished by a job that knows nothing of it, and loses no file.
func TestCutOffAnywhere(t *testing.T) {
	for _, lostReply := range []bool{false, true} {
		cuts := 0
		for ; ; cuts++ {
			s, hdfs := fakeSite(t)
			s.Create(t, table{Name: "t", Partitions: []string{"dt=1;r=eu", "dt=1;r=us", "dt=2;r=eu"}, Locations: map[string]string{"dt=1;r=us": "far"}})
			s.Create(t, table{Name: "u", Partitions: bothDays, Locations: map[string]string{"dt=2": "away"}})
			s.seed(tree{"t/dt=1/r=eu/a": "1", "far/a": "2", "t/dt=2/r=eu/a": "3", "u/dt=1/a": "4", "away/a": "5"})
			block := []prepare.Op{s.drop("t/dt=1"), s.drop("u"), s.add("t/dt=1;r=eu")}

			var calls atomic.Int64
			cut := func() error {
				if calls.Add(1) > int64(cuts) {
					return dfs.ErrUnavailable
				}
				return nil
			}
			hookFiles, hookMetastore := hdfs.Before, s.faults.Before
			if lostReply {
				hookFiles, hookMetastore = hdfs.After, s.faults.After
			}
			hookFiles(func(dfstest.Op, string) error { return cut() })
			hookMetastore(func(hcattest.Op, hcat.TableName) error { return cut() })
			_, err := s.try(block...)
			if err == nil {
				break
			}
			require.ErrorIs(t, err, dfs.ErrUnavailable)
			hookFiles(nil)
			hookMetastore(nil)

			s.run(block...)
			s.expect([]string{"dt=1;r=eu", "dt=2;r=eu"}, tree{"t/dt=1/r=eu/": "", "t/dt=2/r=eu/a": "3"})
			var trashed []string
			for _, content := range hdfs.Dump("/user") {
				trashed = append(trashed, content)
			}
			assert.Subset(t, trashed, []string{"1", "2", "4", "5"})
		}
		assert.Greater(t, cuts, 20)
	}
}
