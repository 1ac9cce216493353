package workflows

import (
	"cmp"
	"slices"
)

// forkCheck gives the verdicts of Oozie 5.2's LiteWorkflowValidator, which walks
// every route through the workflow. Here a node is walked again only if that must
// turn up the first mistake, so the time is linear.
type forkCheck struct {
	w      *Workflow
	walked map[arrival]passage
	// decisions has the outermost decision above each node reached by successes.
	decisions map[Node]*Decision
	forkOf    map[*Join]*Fork
	joinsOf   map[*Fork][]*Join
	// confused says that a mistake has made the pairing of forks and joins a guess,
	// so that further reports would be noise.
	confused bool
	problems Problems
}

// route is how the walk came to a node.
type route struct {
	from     NodeHead
	fork     *Fork
	decision *Decision
	failed   bool
}

type arrival struct {
	node   Node
	failed bool
}

// passage records a walk onward from a node.
type passage struct {
	fork *Fork
	// bound says that it met a join or the end, which suit only one fork or none.
	bound bool
}

func (w *Workflow) checkForks() Problems {
	c := forkCheck{
		w:         w,
		walked:    map[arrival]passage{},
		decisions: map[Node]*Decision{},
		forkOf:    map[*Join]*Fork{},
		joinsOf:   map[*Fork][]*Join{},
	}
	var forks, joins []NodeHead
	for _, i := range w.order {
		switch node := w.Nodes[i].(type) {
		case *Fork:
			forks = append(forks, node.NodeHead)
		case *Join:
			joins = append(joins, node.NodeHead)
		}
	}
	if len(forks) != len(joins) {
		c.unpaired(slices.Concat(forks, joins)[0], CodeForkJoinCount, "the workflow reaches %d fork(s) and %d join(s); give each fork a join of its own", len(forks), len(joins))
		return c.problems
	}
	c.walk(w.Start, route{})
	return c.problems.distinct()
}

func (c *forkCheck) report(at NodeHead, code, format string, args ...any) {
	if !c.confused {
		c.problems.add(c.w.place(at.Line), code, format, args...)
	}
}

func (c *forkCheck) unpaired(at NodeHead, code, format string, args ...any) {
	c.report(at, code, format, args...)
	c.confused = true
}

// walk reports whether the passage from a node is bound to its fork.
func (c *forkCheck) walk(name string, r route) (bound bool) {
	node := c.w.Node(name)
	switch node := node.(type) {
	case *Kill:
		return false
	case *End:
		if r.fork != nil {
			c.report(r.from, CodeEndInFork, "%s leads to the end from inside the fork %s; lead it to the fork's join", r.from.Name, r.fork.Name)
		}
		return true
	case *Join:
		c.join(node, r)
		return true
	}
	if !r.failed {
		c.reachedOnce(node, r)
	}
	key := arrival{node, r.failed}
	earlier, again := c.walked[key]
	if !again || earlier.bound && earlier.fork != r.fork && len(c.problems) == 0 {
		c.walked[key] = passage{r.fork, c.leave(node, r)}
	}
	return c.walked[key].bound
}

// reachedOnce refuses a node that successes could reach twice. Two routes are
// taken to exclude each other only if they share their outermost decision.
func (c *forkCheck) reachedOnce(node Node, r route) {
	if earlier, again := c.decisions[node]; !again {
		c.decisions[node] = r.decision
	} else if earlier == nil || earlier != r.decision {
		c.report(node.Head(), CodeReachedTwice, "%s can be reached twice, the second time from %s; join the paths before it", node.Head().Name, r.from.Name)
	}
}

func (c *forkCheck) leave(node Node, r route) (bound bool) {
	r.from = node.Head()
	switch node := node.(type) {
	case *Fork:
		return c.fork(node, r)
	case *Decision:
		r.decision = cmp.Or(r.decision, node)
		for _, name := range node.Transitions() {
			bound = c.walk(name, r) || bound
		}
	case *Action:
		bound = c.walk(node.OK, r)
		r.failed = true
		bound = c.walk(node.Error, r) || bound
	}
	return bound
}

func (c *forkCheck) fork(fork *Fork, outer route) (bound bool) {
	before := len(c.problems)
	var paths []string
	listed := map[string]bool{}
	for _, name := range fork.Paths {
		if node := c.w.Node(name); !listed[name] {
			listed[name], paths = true, append(paths, name)
		} else if !is[*Join](node) && !is[*Kill](node) {
			c.problems.add(c.w.place(fork.Line), CodePathTwice, "the fork %s starts %s twice; keep one <path>", fork.Name, name)
		}
	}
	inner := outer
	inner.fork = fork
	for _, name := range paths {
		c.walk(name, inner)
	}
	switch joins := c.joinsOf[fork]; {
	case len(joins) == 1:
		outer.from = joins[0].NodeHead
		return c.walk(joins[0].To, outer)
	case len(c.problems) > before:
		c.confused = true
	case len(joins) == 0:
		c.unpaired(fork.NodeHead, CodeForkWithoutJoin, "no path of the fork %s reaches a join; lead them all to one", fork.Name)
	default:
		c.unpaired(fork.NodeHead, CodeSeveralJoins, "the paths of the fork %s reach both %s and %s; lead them all to one join", fork.Name, joins[0].Name, joins[1].Name)
	}
	return false
}

func (c *forkCheck) join(join *Join, r route) {
	switch owner := c.forkOf[join]; {
	case r.fork == nil:
		c.unpaired(join.NodeHead, CodeJoinWithoutFork, "the join %s is reached outside any fork; lead only a fork's paths to it", join.Name)
	case owner == nil:
		c.forkOf[join], c.joinsOf[r.fork] = r.fork, append(c.joinsOf[r.fork], join)
	case owner != r.fork:
		c.unpaired(join.NodeHead, CodeSharedJoin, "the join %s ends both the forks %s and %s; give each a join of its own", join.Name, owner.Name, r.fork.Name)
	}
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}
