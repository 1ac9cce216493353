package driver_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

var errBroken = errors.New("broken")

// group claims paths that start with a slash. It refuses those with a hole or
// "refused" in them, merges touchz with touchz, and reports each step as one effect.
type group struct {
	apply  func(op prepare.Op, task driver.Task) error
	review func(steps []driver.Checked) (int, error)
}

func (group) Claims(op prepare.Op) bool { return strings.HasPrefix(op.Subject().Value, "/") }

func (g group) Check(_ context.Context, op prepare.Op) (driver.Step, error) {
	if err := prepare.CheckHoles(op.Subject()); err != nil {
		return nil, err
	}
	if strings.Contains(op.Subject().Value, "refused") {
		return nil, errBroken
	}
	s := &step{g, op, op.Subject().Value}
	if op.Kind() == prepare.KindTouchz {
		return merger{s}, nil
	}
	return s, nil
}

func (g group) Review(_ context.Context, steps []driver.Checked) (int, error) {
	if g.review == nil {
		return 0, nil
	}
	return g.review(steps)
}

type step struct {
	group
	op    prepare.Op
	paths string
}

func (s *step) Reach() string { return s.op.Subject().Value }

func (s *step) Preview(context.Context) ([]driver.Effect, error) {
	return []driver.Effect{{Op: s.op.Kind(), Path: s.paths}}, nil
}

func (s *step) Apply(_ context.Context, task driver.Task) error {
	if s.apply != nil {
		if err := s.apply(s.op, task); err != nil {
			return err
		}
	}
	task.Done(driver.Effect{Op: s.op.Kind(), Path: s.paths})
	return nil
}

type merger struct{ *step }

func (m merger) Merge(next driver.Step) bool {
	other, ok := next.(merger)
	if ok {
		m.paths += "+" + other.paths
	}
	return ok
}

type recorder struct {
	mu      sync.Mutex
	done    []string
	saved   []driver.Journal
	saveErr error
}

func (r *recorder) Done(effect driver.Effect) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done = append(r.done, effect.Path)
}

func (*recorder) Progress(string) {}

func (r *recorder) Save(_ context.Context, journal driver.Journal) error {
	r.saved = append(r.saved, journal)
	return r.saveErr
}

func del(path string) prepare.Op    { return prepare.Delete{Path: prepare.Plain(path)} }
func mkdir(path string) prepare.Op  { return prepare.Mkdir{Path: prepare.Plain(path)} }
func touchz(path string) prepare.Op { return prepare.Touchz{Path: prepare.Plain(path)} }
func move(path string) prepare.Op {
	return prepare.Move{Source: prepare.Plain(path), Target: prepare.Plain("/to")}
}

func failOn(path string) func(prepare.Op, driver.Task) error {
	return func(op prepare.Op, _ driver.Task) error {
		if op.Subject().Value == path {
			return errBroken
		}
		return nil
	}
}

func TestNothingRunsUnlessTheWholeBlockPasses(t *testing.T) {
	long := slices.Repeat(prepare.Block{del("/a")}, 100)
	refuseLast := func(steps []driver.Checked) (int, error) { return len(steps) - 1, errBroken }
	for name, test := range map[string]struct {
		group group
		tail  prepare.Block
		cause error
	}{
		"check":     {group{}, prepare.Block{del("/refused/1"), del("/refused/2")}, errBroken},
		"unclaimed": {group{}, prepare.Block{del("elsewhere")}, driver.ErrUnclaimed},
		"review":    {group{review: refuseLast}, prepare.Block{mkdir("/last")}, errBroken},
	} {
		var r recorder
		journal, err := driver.Driver{test.group}.Run(t.Context(), slices.Concat(long, test.tail), driver.Journal{}, &r)
		assert.Equal(t, &driver.Error{Op: test.tail[0], Err: test.cause}, err, name)
		assert.Empty(t, r.done, name)
		assert.Zero(t, journal, name)
	}
}

func TestTheFirstClaimantGetsTheOperation(t *testing.T) {
	_, err := driver.Driver{group{}, group{apply: failOn("/a")}}.Run(t.Context(), prepare.Block{del("/a")}, driver.Journal{}, new(recorder))
	require.NoError(t, err)
}

func TestAShortBlockStopsAtItsFirstFailure(t *testing.T) {
	var r recorder
	_, err := driver.Driver{group{apply: failOn("/c")}}.Run(t.Context(), prepare.Block{del("/a"), mkdir("/b"), del("/c"), del("/d")}, driver.Journal{}, &r)
	require.EqualError(t, err, "delete /c: broken")
	assert.Equal(t, []string{"/a", "/b"}, r.done)
}

func TestCancellingStopsBeforeTheNextOperation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var r recorder
	g := group{apply: func(prepare.Op, driver.Task) error { cancel(); return nil }}
	_, err := driver.Driver{g}.Run(ctx, prepare.Block{del("/a"), del("/b")}, driver.Journal{}, &r)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, []string{"/a"}, r.done)
}

func TestALongRunKeepsOrderWherePathsOverlap(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		var block prepare.Block
		for i := range 400 {
			path := ""
			for range 4 - random.IntN(1+random.IntN(4)) {
				path += fmt.Sprint("/", random.IntN(6))
			}
			// The unused choice tells equal paths apart.
			block = append(block, prepare.Delete{Path: prepare.Plain(path), Trash: prepare.TrashChoice(fmt.Sprint(i))})
		}
		var mu sync.Mutex
		place := map[prepare.TrashChoice]int{}
		g := group{apply: func(op prepare.Op, _ driver.Task) error {
			mu.Lock()
			defer mu.Unlock()
			place[op.(prepare.Delete).Trash] = len(place)
			return nil
		}}
		_, err := driver.Driver{g}.Run(t.Context(), block, driver.Journal{}, new(recorder))
		require.NoError(t, err)
		require.Len(t, place, len(block))
		for j, later := range block {
			for _, earlier := range block[:j] {
				if a, b := earlier.(prepare.Delete), later.(prepare.Delete); dfs.Within(a.Path.Value, b.Path.Value) || dfs.Within(b.Path.Value, a.Path.Value) {
					require.Less(t, place[a.Trash], place[b.Trash], "seed %d: %s and %s", seed, a.Path, b.Path)
				}
			}
		}
	}
}

func TestALongRunAppliesSeparatePathsSideBySide(t *testing.T) {
	var block prepare.Block
	for i := range 40 {
		block = append(block, del(fmt.Sprint("/", i)))
	}
	meeting := make(chan struct{})
	g := group{apply: func(op prepare.Op, _ driver.Task) error {
		switch op.Subject().Value {
		case "/0":
			<-meeting
		case "/39":
			close(meeting)
		}
		return nil
	}}
	var r recorder
	_, err := driver.Driver{g}.Run(t.Context(), block, driver.Journal{}, &r)
	require.NoError(t, err)
	assert.Len(t, r.done, 40)
}

func TestALongRunStartsNothingThatOverlapsAFailure(t *testing.T) {
	block := slices.Concat(prepare.Block{del("/bad"), mkdir("/bad/x")}, slices.Repeat(prepare.Block{del("/other")}, 20), prepare.Block{move("/m")})
	var r recorder
	journal, err := driver.Driver{group{apply: failOn("/bad")}}.Run(t.Context(), block, driver.Journal{}, &r)
	require.ErrorIs(t, err, errBroken)
	assert.NotContains(t, r.done, "/bad/x")
	assert.NotContains(t, r.done, "/m")
	assert.Zero(t, journal.Next)
}

func TestJournal(t *testing.T) {
	block := prepare.Block{del("/a"), mkdir("/b"), move("/c"), move("/d"), del("/e")}
	var pasts []driver.Past
	var recalled string
	fails := true
	d := driver.Driver{group{
		review: func(steps []driver.Checked) (int, error) {
			pasts = nil
			for _, step := range steps {
				pasts = append(pasts, step.Past)
			}
			return 0, nil
		},
		apply: func(op prepare.Op, task driver.Task) error {
			if op.Subject().Value != "/d" {
				return nil
			}
			if _, err := task.Recall(&recalled); err != nil || !fails {
				return err
			}
			return errors.Join(task.Remember(t.Context(), "half"), errBroken)
		},
	}}
	var first recorder
	journal, err := d.Run(t.Context(), block, driver.Journal{}, &first)
	require.ErrorIs(t, err, errBroken)
	assert.Equal(t, []driver.Journal{{Next: 2, Reached: 2}, {Next: 3, Reached: 3}, journal}, first.saved)
	assert.Empty(t, recalled)
	fails = false

	var resumed recorder
	end, err := d.Run(t.Context(), block, journal, &resumed)
	require.NoError(t, err)
	assert.Equal(t, []string{"/d", "/e"}, resumed.done)
	assert.Equal(t, "half", recalled)
	assert.Equal(t, 5, end.Next)
	assert.Empty(t, end.Notes)
	assert.Len(t, journal.Notes, 1, "the caller's journal is left as it was")

	var retried recorder
	_, err = d.Run(t.Context(), block, journal.Rewound(), &retried)
	require.NoError(t, err)
	assert.Equal(t, []string{"/a", "/b", "/c", "/d", "/e"}, retried.done)
	assert.Equal(t, []driver.Past{driver.Completed, driver.Completed, driver.Completed, driver.Interrupted, driver.NoRecord}, pasts)
}

func TestEqualOperationsHaveTheirOwnNotes(t *testing.T) {
	var recalls []bool
	d := driver.Driver{group{apply: func(_ prepare.Op, task driver.Task) error {
		found, err := task.Recall(new(int))
		if recalls = append(recalls, found); len(recalls) == 2 {
			return errors.Join(task.Remember(t.Context(), 1), errBroken)
		}
		return err
	}}}
	block := prepare.Block{move("/a"), move("/a")}
	journal, err := d.Run(t.Context(), block, driver.Journal{}, new(recorder))
	require.ErrorIs(t, err, errBroken)
	_, err = d.Run(t.Context(), block, journal.Rewound(), new(recorder))
	require.NoError(t, err)
	assert.Equal(t, []bool{false, false, false, true}, recalls)
}

func TestNoStageRunsBeforeTheLastIsDurable(t *testing.T) {
	r := recorder{saveErr: errBroken}
	_, err := driver.Driver{group{}}.Run(t.Context(), prepare.Block{del("/a"), move("/b")}, driver.Journal{}, &r)
	require.ErrorIs(t, err, errBroken)
	assert.Equal(t, []string{"/a"}, r.done)
}

func TestMerge(t *testing.T) {
	var r recorder
	journal, err := driver.Driver{group{}}.Run(t.Context(), prepare.Block{touchz("/a"), touchz("/b"), del("/c"), touchz("/d")}, driver.Journal{}, &r)
	require.NoError(t, err)
	assert.Equal(t, []string{"/a+/b", "/c", "/d"}, r.done)
	assert.Equal(t, 2, r.saved[0].Next)
	assert.Equal(t, 4, journal.Next)
}

func TestPreviewGoesPastRefusalsAndAppliesNothing(t *testing.T) {
	unknown := prepare.Text{Value: "/refused/${wf:id()}", Pending: true}
	block := prepare.Block{
		del("/refused"), del("/a"), prepare.Delete{Path: unknown},
		prepare.Delete{Path: prepare.Concat(prepare.Plain("/data/"), prepare.Empty("${day}"), unknown)},
	}
	g := group{apply: func(prepare.Op, driver.Task) error { t.Error("applied"); return nil }}
	forecasts := driver.Driver{g}.Preview(t.Context(), block, driver.Journal{})
	assert.Equal(t, []driver.Forecast{
		{Op: block[0], Err: errBroken},
		{Op: block[1], Effects: []driver.Effect{{Op: prepare.KindDelete, Path: "/a"}}},
		{Op: block[2], Pending: true},
	}, forecasts[:3])
	assert.True(t, forecasts[3].Pending)
	require.ErrorContains(t, forecasts[3].Err, "${day} is empty")
}

func TestPreviewShowsTheReviewsRefusal(t *testing.T) {
	g := group{review: func([]driver.Checked) (int, error) { return 1, errBroken }}
	forecasts := driver.Driver{g}.Preview(t.Context(), prepare.Block{del("/a"), del("/b")}, driver.Journal{})
	assert.Len(t, forecasts[0].Effects, 1)
	assert.Equal(t, driver.Forecast{Op: del("/b"), Err: errBroken}, forecasts[1])
}

func TestCode(t *testing.T) {
	err := &driver.Error{Op: del("/a"), Err: driver.WithCode("outer", driver.WithCode("inner", errBroken))}
	assert.Equal(t, "outer", driver.Code(err))
	require.ErrorIs(t, err, errBroken)
	assert.Empty(t, driver.Code(errBroken))
	require.NoError(t, driver.WithCode("none", nil))
}
