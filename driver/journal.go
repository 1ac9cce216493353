package driver

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"

	"github.com/howdah-project/howdah/prepare"
)

// Journal is how far a block has got, and what its attempts must not forget. The
// zero Journal is that of a block that has never run. Operations are known by
// their description, which stays true when a rerun brings an edited definition.
type Journal struct {
	// Next is the index of the first operation that is not known to be done.
	Next int `json:"next,omitempty"`
	// Notes holds what unfinished operations remembered.
	Notes map[string]json.RawMessage `json:"notes,omitempty"`
	// Completed lists the operations that remembered something and then finished.
	Completed map[string]bool `json:"completed,omitempty"`
}

// Rewound returns the journal for a new attempt from the top.
func (j Journal) Rewound() Journal {
	j.Next = 0
	return j
}

// IsZero reports whether the journal holds nothing.
func (j Journal) IsZero() bool { return j.Next == 0 && len(j.Notes) == 0 && len(j.Completed) == 0 }

func (j Journal) clone() Journal {
	return Journal{j.Next, maps.Clone(j.Notes), maps.Clone(j.Completed)}
}

func (j Journal) past(op prepare.Op) Past {
	if len(j.Notes)+len(j.Completed) == 0 {
		return NoRecord
	}
	switch key := prepare.Describe(op); {
	case j.Notes[key] != nil:
		return Interrupted
	case j.Completed[key]:
		return Completed
	}
	return NoRecord
}

// ledger is the journal of a running block.
type ledger struct {
	recorder Recorder

	mu      sync.Mutex
	journal Journal
}

func (l *ledger) complete(s stage) {
	l.journal.Next += s.covers
	for _, step := range s.steps {
		if l.journal.past(step.Op) == Interrupted {
			key := prepare.Describe(step.Op)
			delete(l.journal.Notes, key)
			l.journal.Completed = put(l.journal.Completed, key, true)
		}
	}
}

func put[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

// task is the [Task] of one operation.
type task struct {
	*ledger
	op prepare.Op
}

func (t task) Done(effect Effect)   { t.recorder.Done(effect) }
func (t task) Progress(text string) { t.recorder.Progress(text) }

func (t task) Remember(ctx context.Context, note any) error {
	data, err := json.Marshal(note)
	if err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if key := prepare.Describe(t.op); note == nil {
		delete(t.journal.Notes, key)
	} else {
		t.journal.Notes = put(t.journal.Notes, key, json.RawMessage(data))
	}
	return t.recorder.Save(ctx, t.journal.clone())
}

func (t task) Recall(note any) (bool, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	data, ok := t.journal.Notes[prepare.Describe(t.op)]
	if !ok {
		return false, nil
	}
	if err := json.Unmarshal(data, note); err != nil {
		return false, fmt.Errorf("read the journal: %w", err)
	}
	return true, nil
}
