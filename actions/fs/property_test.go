package fs_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
)

var seeds = flag.Uint64("seeds", 100, "how many random blocks the property test tries")

// trial is a random tree, each of whose files has its own content, and a random block that succeeds on it.
type trial struct {
	start, end tree
	block      string
}

func newTrial(t *testing.T, seed uint64) trial {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	name := func() string { return "@/" + pick("a", "b", "c", "d") + pick("", "", "", "/x", "/y") }
	pattern := func() string { return name() + pick("", "", "/*") }
	tr := trial{start: tree{}}
	for i := range 6 {
		tr.start[pick("a/", "b/", "c/")+pick("x/", "y/", "")+pick("f", "g", "h")] = strings.Repeat("#", i+1)
	}
	for range 12 {
		target := name()
		longer := tr.block + pick(
			fmt.Sprintf(`<delete path="%s" skip-trash="%s"/>`, pattern(), pick("true", "false")),
			fmt.Sprintf(`<mkdir path="%s"/>`, name()),
			fmt.Sprintf(`<touchz path="%s/_flag"/>`, name()),
			fmt.Sprintf(`<chmod path="%s" permissions="750"/>`, pattern()),
			fmt.Sprintf(`<move source="%s" target="%s"/>`, pattern(), target),
			fmt.Sprintf(`<copy source="%s" target="%s" overwrite="%s"/>`, pattern(), target, pick("true", "false")),
			fmt.Sprintf(`<delete path="%s"/><move source="%s" target="%[1]s"/>`, target, name()),
			fmt.Sprintf(`<delete path="%s"/><mkdir path="%[1]s"/><move source="%s/*" target="%[1]s"/>`, target, name()),
		)
		p, _ := onFake(t)
		if p.seed(t, tr.start); p.run(t, longer) == nil {
			tr.block, tr.end = longer, p.dump(t)
		}
	}
	return tr
}

// cutOff runs the block until the given fault point, after which nothing works:
// there is one before and one after each change, and each save of the journal. It
// returns the journal that Run did, and false if the block has fewer points.
func (tr trial) cutOff(t *testing.T, point int64) (*place, driver.Journal, bool) {
	p, hdfs := onFake(t)
	p.seed(t, tr.start)
	var passed atomic.Int64
	pass := func(points int64) error {
		if passed.Add(points) > point {
			return dfs.ErrUnavailable
		}
		return nil
	}
	hook := func(op dfstest.Op, _ string) error {
		if op.Changes() {
			return pass(1)
		}
		return pass(0)
	}
	hdfs.Before(hook)
	hdfs.After(hook)
	p.recorder = &recorder{onSave: func() error { return pass(1) }}
	journal, err := driver.Driver{p.Group}.Run(t.Context(), p.block(t, tr.block), driver.Journal{}, p.recorder)
	hdfs.Before(nil)
	hdfs.After(nil)
	require.True(t, err == nil || errors.Is(err, dfs.ErrUnavailable), err)
	return p, journal, err != nil
}

func TestAnyBlockCanBeCutOffAndResumed(t *testing.T) {
	for seed := range *seeds {
		tr := newTrial(t, seed)
		for point, cut := int64(0), true; cut && tr.block != ""; point++ {
			var p *place
			var journal driver.Journal
			p, journal, cut = tr.cutOff(t, point)
			if point%3 > 0 || !cut {
				journal = p.saved // A crash, rather than an outage that passes.
			}
			_, err := p.runFrom(t, tr.block, journal)
			require.NoError(t, err, "seed %d, point %d: %s", seed, point, tr.block)
			require.Equal(t, tr.end, p.dump(t), "seed %d, point %d: %s", seed, point, tr.block)
		}
	}
}

// The last point of each block is a rerun of one that has finished.
func TestARetryFromTheTopNeverDestroysMovedData(t *testing.T) {
	var refused, finished int
	for seed := range *seeds {
		tr := newTrial(t, seed)
		for point, cut := int64(0), true; cut && tr.block != ""; point++ {
			var p *place
			var journal driver.Journal
			if p, journal, cut = tr.cutOff(t, point); cut {
				journal = p.saved
			}
			for range 2 {
				var err error
				if journal, err = p.runFrom(t, tr.block, journal.Rewound()); err == nil {
					finished++
				} else if ruleOf(err) != "" {
					refused++
				}
				contents := slices.Collect(maps.Values(p.dump(t)))
				for name, content := range tr.end {
					if moved := content != "" && content != tr.start[name]; moved {
						require.Contains(t, contents, content, "%s is lost; seed %d, point %d: %s on %v", name, seed, point, tr.block, tr.start)
					}
				}
			}
		}
	}
	require.Positive(t, refused)
	require.Positive(t, finished)
}
