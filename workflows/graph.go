package workflows

import (
	"maps"
	"slices"
	"strings"
)

const maxNodeName = 128

// graph walks the nodes that can be reached from the start, depth first and in
// document order, as LiteWorkflowValidator does; so its first problem is Oozie's.
type graph struct {
	w *Workflow
	// unread has names that were reported already, as part of another mistake.
	unread map[string]bool
	state  []walkState
	path   []string
	// broken says that some transition leads nowhere or in a circle.
	broken   bool
	problems Problems
}

type walkState byte

const (
	unseen walkState = iota
	onPath
	finished
)

// checkGraph reports bad names, unknown targets and cycles. If there are none, it
// orders the nodes and records what is wrong with forks and joins.
func (w *Workflow) checkGraph(startLine int, unread map[string]bool) Problems {
	g := graph{w: w, unread: unread, state: make([]walkState, len(w.Nodes))}
	g.follow(NodeHead{"<start>", startLine}, w.Start)
	if !g.broken {
		w.order = w.sorted()
		w.forkJoin = w.checkForks()
	}
	return g.problems
}

func (g *graph) follow(from NodeHead, name string) {
	i, exists := g.w.index[name]
	switch {
	case !exists:
		g.broken = true
		g.unknown(from, name)
	case g.state[i] == onPath:
		g.broken = true
		if name != from.Name {
			g.problems.add(g.w.place(from.Line), CodeCycle, "%s leads back to %s (%s); a workflow cannot loop, so change a transition", from.Name, name, g.cycle(name))
		}
	case g.state[i] == unseen:
		g.visit(i)
	}
}

// maxSuggestions bounds the searches for a near name, which each read every node's.
const maxSuggestions = 20

func (g *graph) unknown(from NodeHead, name string) {
	if g.unread[name] || g.unread[""] || !identifier.MatchString(name) {
		return
	}
	g.unread[name] = true
	advice := "add it or name another"
	if len(g.problems) < maxSuggestions {
		advice = suggest(name, maps.Keys(g.w.index), advice)
	}
	g.problems.add(g.w.place(from.Line), CodeUnknownNode, "%s leads to %s, but there is no such node; %s", from.Name, name, advice)
}

func (g *graph) visit(i int) {
	node := g.w.Nodes[i]
	head := node.Head()
	if len(head.Name) > maxNodeName {
		g.problems.add(g.w.place(head.Line), CodeNodeName, "the name %.20s... is longer than %d characters; shorten it", head.Name, maxNodeName)
	}
	g.state[i], g.path = onPath, append(g.path, head.Name)
	for _, name := range slices.Compact(slices.Clone(node.Transitions())) {
		g.follow(head, name)
	}
	g.state[i], g.path = finished, g.path[:len(g.path)-1]
}

// cycle shows the path from name back to itself, less the start of a long one.
func (g *graph) cycle(name string) string {
	const longest = 10
	tail := g.path[max(0, len(g.path)-longest):]
	if i := slices.Index(tail, name); i >= 0 {
		return strings.Join(tail[i:], " > ") + " > " + name
	}
	return name + " > ... > " + strings.Join(tail, " > ") + " > " + name
}

// sorted returns the reachable nodes, each after all that lead to it. Where there
// is a choice, earlier transitions come first, and so success before failure.
func (w *Workflow) sorted() []int {
	var order []int
	seen := make([]bool, len(w.Nodes))
	var visit func(int)
	visit = func(i int) {
		if seen[i] {
			return
		}
		seen[i] = true
		for _, name := range slices.Backward(w.Nodes[i].Transitions()) {
			visit(w.index[name])
		}
		order = append(order, i)
	}
	visit(w.index[w.Start])
	slices.Reverse(order)
	return order
}
