package tasklogs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// nodesAge is how long the list of nodes is believed.
const nodesAge = 2 * time.Second

// nodes is the live NodeManagers. It is safe for concurrent use.
type nodes struct {
	yarn *yarn.Client

	mu     sync.Mutex
	list   []yarn.Node
	listed time.Time
}

// at returns the server at an address, if the ResourceManager lists it. Addresses
// come from masters and from clients, and neither may send this process elsewhere.
func (n *nodes) at(ctx context.Context, address string) (yarn.LogServer, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if time.Since(n.listed) > nodesAge {
		list, err := n.yarn.Nodes(ctx)
		if err != nil {
			return yarn.LogServer{}, err
		}
		n.list, n.listed = list, time.Now()
	}
	i := slices.IndexFunc(n.list, func(node yarn.Node) bool { return strings.EqualFold(node.Address, address) })
	if i < 0 {
		return yarn.LogServer{}, fmt.Errorf("%w: %q is not a live node", yarn.ErrUnavailable, address)
	}
	return n.yarn.NodeLogs(n.list[i]), nil
}
