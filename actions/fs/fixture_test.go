package fs_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/beevik/etree"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

type tree = dfstest.Tree

// place is an empty folder on some file system, and a group that works there.
type place struct {
	*fs.Group
	fsys dfs.FS
	root dfs.Path
	// recorder is that of the latest run.
	*recorder
}

func newPlace(t testing.TB, files dfs.Resolver, root string) *place {
	uri := mustParse(t, root)
	fsys, _, err := files.Resolve(uri)
	require.NoError(t, err)
	require.NoError(t, fsys.MkdirAll(t.Context(), uri.Name, 0o777))
	return &place{Group: &fs.Group{Files: files, NameNode: uri.WithName("/")}, fsys: fsys, root: uri}
}

func mustParse(t testing.TB, written string) dfs.Path {
	p, err := dfs.ParsePath(written)
	require.NoError(t, err)
	return p
}

func newMounts(t testing.TB, options dfs.Options) *dfs.Mounts {
	mounts, err := dfs.NewMounts(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, mounts.Close()) })
	return mounts
}

func onFake(t testing.TB) (*place, *dfstest.HDFS) {
	hdfs := dfstest.New()
	return newPlace(t, hdfs, "hdfs://nn/work"), hdfs
}

// block reads operations, in whose paths @ is the place's folder and ∅ an expression that came out empty.
func (p *place) block(t testing.TB, xml string) (block prepare.Block) {
	doc := etree.NewDocument()
	require.NoError(t, doc.ReadFromString("<fs>"+strings.ReplaceAll(xml, "@", p.root.Name)+"</fs>"))
	for e := range doc.Root().ChildElementsSeq() {
		op, ok := prepare.DecodeOp(e, func(name string) (text prepare.Text) {
			for i, part := range strings.Split(e.SelectAttrValue(name, ""), "∅") {
				if i > 0 {
					text = prepare.Concat(text, prepare.Empty("${x}"))
				}
				text = prepare.Concat(text, prepare.Plain(part))
			}
			return text
		})
		require.True(t, ok, e.Tag)
		block = append(block, op)
	}
	return block
}

func (p *place) run(t testing.TB, xml string) error {
	_, err := p.runFrom(t, xml, driver.Journal{})
	return err
}

func (p *place) runFrom(t testing.TB, xml string, journal driver.Journal) (driver.Journal, error) {
	p.recorder = &recorder{saved: journal}
	return driver.Driver{p.Group}.Run(t.Context(), p.block(t, xml), journal, p.recorder)
}

func (p *place) preview(t testing.TB, xml string) []driver.Forecast {
	return driver.Driver{p.Group}.Preview(t.Context(), p.block(t, xml), driver.Journal{})
}

func (p *place) seed(t testing.TB, files tree) { dfstest.Seed(t, p.fsys, p.root.Name, files) }
func (p *place) dump(t testing.TB) tree        { return dfstest.Dump(t, p.fsys, p.root.Name) }

func (p *place) stat(t testing.TB, name string) dfs.Info {
	info, err := p.fsys.Stat(t.Context(), p.root.Join(name).Name)
	require.NoError(t, err)
	return info
}

type recorder struct {
	mu      sync.Mutex
	effects []driver.Effect
	saved   driver.Journal
	// onSave, if set, is called before and after each save, and can fail it.
	onSave func() error
}

func (r *recorder) Done(effect driver.Effect) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.effects = append(r.effects, effect)
}

func (*recorder) Progress(string) {}

func (r *recorder) Save(_ context.Context, journal driver.Journal) error {
	if r.onSave == nil {
		r.saved = journal
		return nil
	}
	if err := r.onSave(); err != nil {
		return err
	}
	r.saved = journal
	return r.onSave()
}

func ruleOf(err error) prepare.Rule {
	if refusal, ok := errors.AsType[*prepare.Refusal](err); ok {
		return refusal.Rule
	}
	return ""
}
