package fs_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// retry is a block that runs, well or not, and then again from the top.
type retry struct {
	name, block string
	// between is added before the second run. With no after, that run must be refused.
	before, between, after tree
}

const (
	replace = `<delete path="@/t"/><move source="@/s" target="@/t"/>`
	rotate  = `<delete path="@/bak"/><move source="@/t" target="@/bak"/><move source="@/s" target="@/t"/>`
	// needsFlag fails until there is a flag.
	needsFlag = `<chmod path="@/flag" permissions="644"/>`
)

var retries = []retry{
	{name: "rerun of a replace", block: replace, before: tree{"s/x": "1"}},
	{name: "retry of a replace", block: replace + needsFlag, before: tree{"s/x": "1"}, between: tree{"flag": ""}},
	{name: "rerun with a new source", block: replace, before: tree{"s/x": "1"}, between: tree{"s/y": "2"}, after: tree{"t/y": "2"}},
	{name: "rerun of a rotation", block: rotate, before: tree{"s": "new", "t": "old"}},
	{name: "rotation with a new source", block: rotate, before: tree{"s": "2", "t": "1"}, between: tree{"s": "3"}, after: tree{"t": "3", "bak": "2"}},
	{name: "the source is made again, empty", block: replace + `<mkdir path="@/s"/>`, before: tree{"s/x": "1"}},
	{name: "the source is made first, empty", block: `<touchz path="@/s/_READY"/>` + replace, before: tree{"s/x": "1"}},
	{name: "the source is refilled from a template", block: replace + `<copy source="@/template" target="@/s"/>`, before: tree{"s/x": "1", "template/y": "2"}},
	{name: "the source is only topped up", block: `<copy source="@/y" target="@/s/y"/>` + replace, before: tree{"s/x": "1", "y": "2"}},
	{name: "the source is merged with a copy", block: `<copy source="@/a" target="@/s"/>` + replace, before: tree{"a/x": "1", "s/y": "2"}},
	{name: "the source is staged anew", block: `<delete path="@/s"/><copy source="@/a" target="@/s"/>` + replace, before: tree{"a/x": "1"}, after: tree{"a/x": "1", "t/x": "1"}},
	{name: "a flag is published again", block: `<touchz path="@/s"/>` + replace, after: tree{"t": ""}},
	{name: "a move stopped part-way", block: `<delete path="@/t/a"/><move source="@/s/*" target="@/t"/>`, before: tree{"s/a": "1", "s/b": "2", "t/b": "in the way"}},
	{name: "a move by copy and delete", block: `<delete path="@/t"/><copy source="@/s" target="@/t"/><delete path="@/s/x"/>`, before: tree{"s/x": "1", "s/y": "2"}},
	{name: "a move by copy and delete, refilled", block: `<delete path="@/t"/><copy source="@/s" target="@/t"/><delete path="@/s"/><copy source="@/d" target="@/s"/>`, before: tree{"s/x": "1", "d/y": "2"}},
	{name: "moved data would be carried to a delete", block: `<move source="@/t" target="@/junk"/><delete path="@/junk"/><move source="@/s" target="@/t"/>`, before: tree{"s": "new", "t": "old"}},
	{name: "moved data would be overwritten", block: `<copy source="@/d" target="@/t" overwrite="true"/><delete path="@/t/x"/><move source="@/s/x" target="@/t"/>`, before: tree{"s/x": "real", "d/x": "default"}},
	{name: "a retry passes a move that is done", block: `<move source="@/s" target="@/t"/>` + needsFlag, before: tree{"s/x": "1"}, between: tree{"flag": ""}, after: tree{"t/x": "1", "flag": ""}},
}

func (r retry) run(t *testing.T, p *place) {
	p.seed(t, r.before)
	journal, _ := p.runFrom(t, r.block, driver.Journal{})
	require.Positive(t, journal.Reached)
	p.seed(t, r.between)
	between := p.dump(t)
	_, err := p.runFrom(t, r.block, journal.Rewound())
	if r.after != nil {
		require.NoError(t, err)
		assert.Equal(t, r.after, p.dump(t))
		return
	}
	assert.Equal(t, prepare.RuleMovedData, ruleOf(err), err)
	assert.Equal(t, between, p.dump(t))
}

func TestARerunOfAFinishedMoveFindsNoSource(t *testing.T) {
	p, _ := onFake(t)
	p.seed(t, tree{"s": "1"})
	const block = `<move source="@/s" target="@/t"/>`
	journal, err := p.runFrom(t, block, driver.Journal{})
	require.NoError(t, err)
	_, err = p.runFrom(t, block, journal.Rewound())
	assert.Equal(t, "FS006", driver.Code(err))
}

func TestARetryOfARefusedMoveFailsAgain(t *testing.T) {
	p, _ := onFake(t)
	p.seed(t, tree{"s": "1", "t": "2"})
	var journal driver.Journal
	for range 2 {
		var err error
		journal, err = p.runFrom(t, `<move source="@/s" target="@/t"/>`, journal.Rewound())
		assert.Equal(t, "FS008", driver.Code(err))
	}
}

func TestTheReviewOfARetryLooksAtEachOperationAFewTimes(t *testing.T) {
	const moves = 50
	p, hdfs := onFake(t)
	var block strings.Builder
	for i := range moves {
		p.seed(t, tree{fmt.Sprint("s", i): ""})
		fmt.Fprintf(&block, `<delete path="@/t%d"/><touchz path="@/s%[1]d"/><move source="@/s%[1]d" target="@/t%[1]d"/>`, i)
	}
	journal, err := p.runFrom(t, block.String(), driver.Journal{})
	require.NoError(t, err)
	var calls atomic.Int64
	hdfs.Before(func(dfstest.Op, string) error { calls.Add(1); return nil })
	_, err = p.runFrom(t, block.String(), journal.Rewound())
	require.NoError(t, err)
	assert.Less(t, calls.Load(), int64(30*moves))
}
