package hcat_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/actions/hcat/hcattest"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

type (
	table = hcattest.Table
	tree  = dfstest.Tree
)

// site is a metastore and a file system, with both groups on them. Names of files
// are relative to the backend's root, and those of tables to its database.
type site struct {
	hcattest.Backend
	t      testing.TB
	faults *hcattest.Faults
	policy fs.Policy
}

func newSite(t testing.TB, backend hcattest.Backend) *site {
	return &site{Backend: backend, t: t, faults: hcattest.WithFaults(backend.Connector)}
}

func fakeSite(t testing.TB) (*site, *dfstest.HDFS) {
	hdfs := dfstest.New()
	return newSite(t, hcattest.New(hdfs).Backend(hdfs)), hdfs
}

func (s *site) group() hcat.Group {
	return hcat.Group{Metastores: s.faults, Files: &fs.Group{Files: s.Files, NameNode: s.Root.WithName("/"), Policy: s.policy}}
}

func (s *site) driver() driver.Driver {
	group := s.group()
	return driver.Driver{group, group.Files}
}

// text reads s with a hole for each ${...}.
func text(s string) prepare.Text {
	before, rest, found := strings.Cut(s, "${")
	if !found {
		return prepare.Plain(s)
	}
	name, after, _ := strings.Cut(rest, "}")
	return prepare.Concat(prepare.Plain(before), prepare.Empty("${"+name+"}"), text(after))
}

func (s *site) uri(rest string) string        { return "hcat://" + s.Authority + "/" + s.DB + "/" + rest }
func (s *site) path(name string) string       { return s.Root.Join(name).String() }
func (s *site) drop(rest string) prepare.Op   { return prepare.Delete{Path: text(s.uri(rest))} }
func (s *site) add(rest string) prepare.Op    { return prepare.Mkdir{Path: text(s.uri(rest))} }
func (s *site) delete(name string) prepare.Op { return prepare.Delete{Path: text(s.path(name))} }

func (s *site) seed(files tree) tree {
	s.t.Helper()
	dfstest.Seed(s.t, s.FS(s.t), s.Root.Name, files)
	return s.files()
}

func (s *site) files() tree { return dfstest.Dump(s.t, s.FS(s.t), s.Root.Name) }

// expect checks the partitions of the table t, and all the files.
func (s *site) expect(partitions []string, files tree) {
	s.t.Helper()
	assert.Equal(s.t, partitions, s.Partitions(s.t, "t"))
	assert.Equal(s.t, files, s.files())
}

// try runs a block as a new job does, with no journal.
func (s *site) try(block ...prepare.Op) (*recorder, error) {
	heard := &recorder{}
	_, err := s.driver().Run(s.t.Context(), block, driver.Journal{}, heard)
	return heard, err
}

func (s *site) run(block ...prepare.Op) []driver.Effect {
	s.t.Helper()
	heard, err := s.try(block...)
	require.NoError(s.t, err)
	return heard.effects
}

// refused runs a block that must fail at its last operation and change nothing.
func (s *site) refused(block ...prepare.Op) error {
	s.t.Helper()
	heard, err := s.try(block...)
	var failure *driver.Error
	require.ErrorAs(s.t, err, &failure)
	assert.Equal(s.t, block[len(block)-1], failure.Op)
	assert.Empty(s.t, heard.effects)
	return err
}

func (s *site) restore(effect driver.Effect) error {
	return s.group().Restore(s.t.Context(), effect, time.Now())
}

func assertRefusal(t testing.TB, err error, rule prepare.Rule) {
	t.Helper()
	var refusal *prepare.Refusal
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, rule, refusal.Rule)
}

type recorder struct {
	mu       sync.Mutex
	effects  []driver.Effect
	progress []string
}

func (r *recorder) Done(effect driver.Effect) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.effects = append(r.effects, effect)
}

func (r *recorder) Progress(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress = append(r.progress, text)
}

func (r *recorder) Save(context.Context, driver.Journal) error { return nil }
