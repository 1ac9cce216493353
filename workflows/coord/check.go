package coord

import (
	"fmt"
	"slices"
	"time"

	"github.com/howdah-project/howdah/workflows"
)

// Exists reports whether a path, which is not a glob, or the partition of an hcat URI exists.
type Exists func(marker string) (bool, error)

// CheckOptions are for [Coordinator.Check].
type CheckOptions struct {
	// Now decides whether a wait of the input logic is over.
	Now time.Time
	// All goes on past the first instance that is missing, to list every one.
	All bool
}

// Readiness says whether a run has its inputs.
type Readiness struct {
	Ready bool
	// Missing has the markers that were looked up and do not exist.
	Missing []string
	// Waiting says in words what else holds the run back.
	Waiting []string
	// Recheck, if set, is when the run may become ready with no new data.
	Recheck time.Time
	// Inputs are those of a ready run, resolved, and then the named parts of its input logic.
	Inputs []Event
}

// checker makes one check of a run. It looks each marker up once.
type checker struct {
	c      *Coordinator
	run    *Run
	lookup Exists
	CheckOptions
	Readiness
	seen map[string]bool
	// err ends the look-ups.
	err error
}

// Check looks up the inputs of one of the coordinator's runs. An error of exists is wrapped.
func (c *Coordinator) Check(run *Run, exists Exists, options CheckOptions) (Readiness, error) {
	k := &checker{c: c, run: run, lookup: exists, CheckOptions: options, seen: map[string]bool{}}
	k.Inputs = slices.Clone(run.Inputs)
	if c.logic != nil {
		k.Ready = k.decide(c.logic).state == met
	} else {
		k.Ready = k.everyInput()
	}
	switch {
	case k.err != nil:
		return Readiness{}, k.err
	case !k.Ready:
		k.Inputs = nil
		return k.Readiness, nil
	}
	k.settle()
	return Readiness{Ready: true, Inputs: k.Inputs}, nil
}

func (k *checker) exists(marker string) bool {
	there, asked := k.seen[marker]
	if asked || k.err != nil {
		return there
	}
	there, err := k.lookup(marker)
	if err != nil {
		k.err = fmt.Errorf("look for %s: %w", marker, err)
	}
	k.seen[marker] = there
	return there
}

// has is exists for an instance that the run waits for.
func (k *checker) has(e Event, i int) bool {
	marker := e.Marker(e.URIs[i])
	_, asked := k.seen[marker]
	there := k.exists(marker)
	if !there && !asked {
		k.Missing = append(k.Missing, marker)
	}
	return there
}

// everyInput follows Oozie in looking for latest and future only once all else exists.
func (k *checker) everyInput() bool {
	ready := true
	for _, e := range k.run.Inputs {
		_, whole := k.present(e, k.All)
		ready = ready && whole
	}
	listed := ready
	for i, e := range k.run.Inputs {
		if !listed {
			for _, call := range e.Unresolved {
				k.Waiting = append(k.Waiting, fmt.Sprintf("%s: %s is looked for once the other inputs exist", e.Name, call))
			}
		} else if len(e.Unresolved) > 0 {
			found, whole := k.searched(e)
			found.add(e.Paths()...)
			k.Inputs[i], ready = found, ready && whole
		}
	}
	return ready
}

// present returns the listed instances that exist. Unless thorough, it stops at one that does not.
func (k *checker) present(e Event, thorough bool) (found Event, whole bool) {
	for i := range e.URIs {
		if k.has(e, i) {
			found.add(e.path(i))
		} else if !thorough {
			break
		}
	}
	return found, len(found.URIs) == len(e.URIs)
}

// searched returns what an input's calls of latest and future find.
func (k *checker) searched(e Event) (found Event, whole bool) {
	found, whole = Event{Name: e.Name, DoneFlag: e.DoneFlag}, true
	for _, call := range e.Unresolved {
		declared, a := find(k.c.inputs, e.Name), recall(call)
		if declared == nil || a == nil {
			k.err = errChanged(e.Name)
			return found, false
		}
		s, _ := searchOf(a) // Materialize has checked it.
		some, all := k.look(declared.dataset, s)
		if found.add(some.Paths()...); !all {
			whole = false
			k.Waiting = append(k.Waiting, fmt.Sprintf("%s: too few instances of %s exist for %s", e.Name, found.Marker(declared.dataset.template.Value), call))
		}
	}
	return found, whole
}

func errChanged(input string) error {
	return &workflows.Error{File: "the coordinator", Code: CodeLogic, Err: fmt.Errorf("its input %s has changed since this run was made; rerun it with refresh", input)}
}
