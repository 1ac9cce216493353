package workflows

import "slices"

// Certainty says when a job reaches a node.
type Certainty string

// The certainties.
const (
	// Sure nodes are reached whenever the job's actions succeed.
	Sure Certainty = "sure"
	// Maybe nodes depend on a decision that is not yet settled.
	Maybe Certainty = "maybe"
	// OnError nodes are reached only after an action has failed.
	OnError Certainty = "on-error"
	// Never nodes lie behind a branch that a settled decision does not take.
	Never Certainty = "never"
)

// certainties rates every node, given where each may lead when it succeeds.
func (w *Workflow) certainties(onward [][]string) []Certainty {
	rated := slices.Repeat([]Certainty{Never}, len(w.Nodes))
	if len(w.order) == 0 {
		return rated
	}
	reach := func(name string, how Certainty) {
		if i := w.index[name]; rated[i] != Maybe {
			rated[i] = how
		}
	}
	reach(w.Start, Maybe)
	for _, i := range w.order {
		if rated[i] == Never {
			continue
		}
		for _, name := range onward[i] {
			reach(name, rated[i])
		}
		if action, ok := w.Nodes[i].(*Action); ok {
			reach(action.Error, OnError)
		}
	}
	w.markSure(rated, w.funnels(onward)[w.order[0]], false)
	return rated
}

// markSure follows the funnels from a node that is sure. All paths of a sure fork
// are sure, but its join only if every path must arrive, which the fork's own funnel tells.
func (w *Workflow) markSure(rated []Certainty, at *funnel, inFork bool) {
	for ; at.next != nil && rated[at.node] != Sure; at = at.next {
		rated[at.node] = Sure
		if is[*Fork](w.Nodes[at.node]) {
			for _, path := range at.onward {
				if !is[*Join](w.Nodes[path.node]) {
					w.markSure(rated, path, true)
				}
			}
		} else if inFork && at.next.next != nil && is[*Join](w.Nodes[at.next.node]) {
			return
		}
	}
}

// funnel is a node in the tree of post-dominators, whose root is the job's end.
type funnel struct {
	node   int
	onward []*funnel
	// next is the nearest node that every route onward passes through; nil at the root.
	next *funnel
	// skip is an ancestor, at skew-binary distances, which makes meet logarithmic.
	skip  *funnel
	depth int
}

func (w *Workflow) funnels(onward [][]string) []*funnel {
	root := &funnel{}
	root.skip = root
	funnels := make([]*funnel, len(w.Nodes))
	for _, i := range slices.Backward(w.order) {
		f := &funnel{node: i, next: root}
		for n, name := range onward[i] {
			target := funnels[w.index[name]]
			if f.onward = append(f.onward, target); n == 0 {
				f.next = target
			}
			f.next = meet(f.next, target)
		}
		f.depth, f.skip = f.next.depth+1, f.next
		if far := f.next.skip; f.next.depth-far.depth == far.depth-far.skip.depth {
			f.skip = far.skip
		}
		funnels[i] = f
	}
	return funnels
}

// meet returns the nearest common ancestor.
func meet(a, b *funnel) *funnel {
	for a != b {
		if a.depth < b.depth {
			a, b = b, a
		}
		switch {
		case a.depth > b.depth && a.skip.depth >= b.depth:
			a = a.skip
		case a.depth > b.depth:
			a = a.next
		case a.skip != b.skip:
			a, b = a.skip, b.skip
		default:
			a, b = a.next, b.next
		}
	}
	return a
}
