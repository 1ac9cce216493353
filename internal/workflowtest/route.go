package workflowtest

import (
	"slices"

	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

// routeOf lists the nodes that a job entered. A fork's paths come whole, one after
// the other in document order, so that timing does not show.
func routeOf(w *workflows.Workflow, entered map[string]*store.Action) []string {
	var route []string
	// follow goes from a node to the end of its path, and returns the join there, if any.
	var follow func(name string) string
	follow = func(name string) string {
		for joined := false; entered[name] != nil && !slices.Contains(route, name); {
			node := w.Node(name)
			if _, isJoin := node.(*workflows.Join); isJoin && !joined {
				return name
			}
			route = append(route, name)
			name, joined = entered[name].Transition, false
			if fork, ok := node.(*workflows.Fork); ok {
				for _, path := range fork.Paths {
					if join := follow(path); join != "" {
						name, joined = join, true
					}
				}
			}
		}
		return ""
	}
	follow(w.Start)
	return route
}

// anyNodes stands in an expected route for any number of nodes.
const anyNodes = "..."

func routeMatches(want, route []string) bool {
	switch {
	case len(want) == 0:
		return len(route) == 0
	case want[0] == anyNodes:
		return routeMatches(want[1:], route) || len(route) > 0 && routeMatches(want, route[1:])
	}
	return len(route) > 0 && want[0] == route[0] && routeMatches(want[1:], route[1:])
}
