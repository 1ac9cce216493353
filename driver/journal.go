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
// zero Journal is that of a block that has never run.
type Journal struct {
	// Next is the index of the first operation that is not known to be done.
	Next int `json:"next,omitempty"`
	// Reached is the highest that Next has been in any attempt.
	Reached int `json:"reached,omitempty"`
	// Notes holds what unfinished operations remembered, by their description,
	// which stays true when a rerun brings an edited definition. Equal operations
	// are numbered.
	Notes map[string]json.RawMessage `json:"notes,omitempty"`
}

// Rewound returns the journal for a new attempt from the top.
func (j Journal) Rewound() Journal {
	j.Next = 0
	return j
}

func (j Journal) clone() Journal {
	j.Notes = maps.Clone(j.Notes)
	return j
}

// remaining returns the operations that are not done, with what the journal says of them.
func (j Journal) remaining(block prepare.Block) []Checked {
	steps, seen := make([]Checked, len(block)), make(map[string]int, len(block))
	for i, op := range block {
		key := prepare.Describe(op)
		if seen[key]++; seen[key] > 1 {
			key = fmt.Sprintf("%d: %s", seen[key], key)
		}
		steps[i] = Checked{Op: op, key: key}
		if j.Notes[key] != nil {
			steps[i].Past = Interrupted
		} else if i < j.Reached {
			steps[i].Past = Completed
		}
	}
	return steps[min(j.Next, len(steps)):]
}

// ledger is the journal of a running block.
type ledger struct {
	recorder Recorder

	mu      sync.Mutex
	journal Journal
}

func (l *ledger) complete(s stage) {
	l.journal.Next += s.covers
	l.journal.Reached = max(l.journal.Reached, l.journal.Next)
	for _, step := range s.steps {
		delete(l.journal.Notes, step.key)
	}
}

// task is the [Task] of one operation.
type task struct {
	*ledger
	key string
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
	switch key := t.key; {
	case note == nil:
		delete(t.journal.Notes, key)
	case t.journal.Notes == nil:
		t.journal.Notes = map[string]json.RawMessage{key: data}
	default:
		t.journal.Notes[key] = data
	}
	return t.recorder.Save(ctx, t.journal.clone())
}

func (t task) Recall(note any) (bool, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	data, ok := t.journal.Notes[t.key]
	if !ok {
		return false, nil
	}
	if err := json.Unmarshal(data, note); err != nil {
		return false, fmt.Errorf("read the journal: %w", err)
	}
	return true, nil
}
