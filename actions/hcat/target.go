package hcat

import (
	"context"
	"errors"
	"sync"

	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// target is the table that a step works on.
type target struct {
	store Metastore
	// uri has no spec.
	uri URI
	// reviewed is the table as it was before the block's first change, once the
	// step has passed [Group.Review]. Only previews use it.
	reviewed *survey
	// mayBeGone is true if a later operation of the block drops the table, which
	// an earlier attempt may have got to.
	mayBeGone bool
}

func (t *target) aim() *target { return t }

func (t *target) isAt(other *target) bool {
	return t.uri.Authority == other.uri.Authority && t.uri.Table == other.uri.Table
}

// survey reads the table afresh. It is nil if the table is missing.
func (t *target) survey(ctx context.Context) (*survey, error) {
	table, err := t.store.Table(ctx, t.uri.Table)
	if errors.Is(err, ErrNoTable) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &survey{store: t.store, table: table}, nil
}

// glance is survey for a preview.
func (t *target) glance(ctx context.Context) (*survey, error) {
	if t.reviewed != nil {
		return t.reviewed, nil
	}
	return t.survey(ctx)
}

// missing returns the error, if it is one, of naming partitions of a missing table.
func (t *target) missing() error {
	if _, improvises := t.store.(improviser); improvises || t.mayBeGone {
		return nil
	}
	return noTable(t.uri.Table)
}

func (t *target) unchanged(kind prepare.Kind, spec Spec) driver.Effect {
	return driver.Effect{Op: kind, Path: URI{t.uri.Authority, t.uri.Table, spec}.String(), Unchanged: true}
}

func (t *target) effect(kind prepare.Kind, p Partition) driver.Effect {
	return driver.Effect{Op: kind, Path: t.uri.record(p.Name), Target: p.Location.String(), Partitions: 1}
}

// survey is one look at a table. It reads each list when it is first needed, and
// is safe for concurrent use.
type survey struct {
	store Metastore
	table Table

	index  lazy[partitionIndex]
	layout lazy[layout]
}

// partitionIndex gives the sorted names of the partitions that have a pair.
type partitionIndex struct {
	names  []string
	byPair map[Pair][]string
}

func (s *survey) readIndex(ctx context.Context) (partitionIndex, error) {
	return s.index.get(func() (index partitionIndex, err error) {
		if len(s.table.Keys) == 0 {
			return index, nil
		}
		index.names, err = s.store.PartitionNames(ctx, s.table, nil)
		index.byPair = map[Pair][]string{}
		for _, name := range index.names {
			for _, pair := range specOf(name) {
				index.byPair[pair] = append(index.byPair[pair], name)
			}
		}
		return index, err
	})
}

// match returns the names of the partitions that have every pair of spec.
func (x partitionIndex) match(spec Spec) []string {
	fewest := x.names
	for _, pair := range spec {
		if names := x.byPair[pair]; len(names) < len(fewest) {
			fewest = names
		}
	}
	return matching(append([]string(nil), fewest...), spec)
}

// lazy is a value that is worked out once.
type lazy[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (l *lazy[T]) get(work func() (T, error)) (T, error) {
	l.once.Do(func() { l.value, l.err = work() })
	return l.value, l.err
}
