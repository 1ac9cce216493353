package workflows

import "slices"

// forkCheck gives the verdicts of LiteWorkflowValidator, which looks at a node
// only on the first route that reaches it. After a mistake the pairing of forks
// and joins is a guess, so only mistakes that do not depend on it are still reported.
type forkCheck struct {
	w       *Workflow
	visited map[Node]bool
	// decisions has the outermost decision above each node reached by successes.
	decisions map[Node]*Decision
	forkOf    map[*Join]*Fork
	joinsOf   map[*Fork][]*Join
	// confused says that a mistake has made the pairing unreliable.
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

func (w *Workflow) checkForks() Problems {
	c := forkCheck{
		w:         w,
		visited:   map[Node]bool{},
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

func (c *forkCheck) walk(name string, r route) {
	switch node := c.w.Node(name).(type) {
	case *Kill:
	case *End:
		if r.fork != nil {
			c.report(r.from, CodeEndInFork, "%s leads to the end from inside the fork %s; lead it to the fork's join", r.from.Name, r.fork.Name)
		}
	case *Join:
		c.join(node, r)
	default:
		if c.firstVisit(node, r) {
			c.leave(node, r)
		}
	}
}

// firstVisit also refuses a node that successes could reach twice. Two routes are
// taken to exclude each other only if they share their outermost decision.
func (c *forkCheck) firstVisit(node Node, r route) bool {
	if earlier, again := c.decisions[node]; !r.failed && !again {
		c.decisions[node] = r.decision
	} else if !r.failed && (earlier == nil || earlier != r.decision) {
		c.report(node.Head(), CodeReachedTwice, "%s can be reached twice, the second time from %s; join the paths before it", node.Head().Name, r.from.Name)
	}
	first := !c.visited[node]
	c.visited[node] = true
	return first
}

func (c *forkCheck) leave(node Node, r route) {
	r.from = node.Head()
	switch node := node.(type) {
	case *Fork:
		c.fork(node, r)
	case *Decision:
		if r.decision == nil {
			r.decision = node
		}
		for _, name := range node.Transitions() {
			c.walk(name, r)
		}
	case *Action:
		c.walk(node.OK, r)
		r.failed = true
		c.walk(node.Error, r)
	}
}

func (c *forkCheck) fork(fork *Fork, outer route) {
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
		c.walk(joins[0].To, outer)
	case len(c.problems) > before:
		c.confused = true
	case len(joins) == 0:
		c.unpaired(fork.NodeHead, CodeForkWithoutJoin, "no path of the fork %s reaches a join; lead them all to one", fork.Name)
	default:
		c.unpaired(fork.NodeHead, CodeSeveralJoins, "the paths of the fork %s reach both %s and %s; lead them all to one join", fork.Name, joins[0].Name, joins[1].Name)
	}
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
