package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// Node is a NodeManager that is in touch with the ResourceManager.
type Node struct {
	// Address is its web address, as host:port.
	Address string
	// State is NEW, RUNNING, UNHEALTHY or DECOMMISSIONING. Only a RUNNING node is given containers.
	State string
	// Health says what is wrong with an unhealthy node.
	Health string
	// MemoryMB is what it offers to containers, used or not.
	MemoryMB int
}

// Nodes returns the nodes that are not lost, shut down or decommissioned.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	var reply struct {
		Nodes struct {
			Node hadoop.List[struct {
				NodeHTTPAddress, State, HealthReport string
				UsedMemoryMB, AvailMemoryMB          int
			}]
		}
	}
	if err := c.get(ctx, "/nodes", url.Values{"states": {"NEW,RUNNING,UNHEALTHY,DECOMMISSIONING"}}, &reply); err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	var nodes []Node
	for _, n := range reply.Nodes.Node {
		nodes = append(nodes, Node{Address: n.NodeHTTPAddress, State: n.State, Health: n.HealthReport, MemoryMB: n.UsedMemoryMB + n.AvailMemoryMB})
	}
	return nodes, nil
}

// NodeSetting is [Client.Setting] for one of the [Client.Nodes].
func (c *Client) NodeSetting(ctx context.Context, node Node, key string) (string, error) {
	var reply struct{ Property struct{ Value string } }
	err := c.ask(ctx, "the NodeManager", node.Address, settingURL(key), &reply)
	return reply.Property.Value, err
}

func (c *Client) askNode(ctx context.Context, address, path string, reply any) error {
	return c.ask(ctx, "the NodeManager", address, url.URL{Path: "/ws/v1/node" + path}, reply)
}

// nodeContainer is a NodeManager's view of a container.
type nodeContainer struct{ ID, State string }

func (n nodeContainer) done() bool { return n.State == "DONE" }

// ContainerGone reports whether a node has ended a container's whole process
// group. False means only that this is not proven: a NodeManager that has
// restarted, for one, may have left the container running. The address may come
// from an untrusted file: unless the ResourceManager lists that node, nothing
// is sent there and the error is [ErrNotFound]. A true answer takes about half a second.
func (c *Client) ContainerGone(ctx context.Context, nodeHTTPAddress, containerID string) (bool, error) {
	name, err := parseContainerID(containerID)
	if err != nil {
		return false, err
	}
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return false, err
	}
	at := slices.IndexFunc(nodes, func(n Node) bool { return strings.EqualFold(n.Address, nodeHTTPAddress) })
	if at < 0 {
		return false, fmt.Errorf("asking about %s: %w: %q is not a live node", containerID, ErrNotFound, nodeHTTPAddress)
	}
	var reply struct{ Container nodeContainer }
	err = c.askNode(ctx, nodes[at].Address, "/containers/"+containerID, &reply)
	gone := reply.Container.done()
	if errors.Is(err, ErrNotFound) {
		gone, err = c.witnessed(ctx, nodes[at].Address, name)
	}
	if err != nil || !gone {
		return false, err
	}
	err = sleep(ctx, c.killDelay())
	return err == nil, err
}

// witnessed reports whether a NodeManager has been up since before a container
// began, in which case it can have forgotten the container only by ending it.
func (c *Client) witnessed(ctx context.Context, address string, name containerName) (bool, error) {
	var reply struct{ NodeInfo struct{ NMStartupTime int64 } }
	if err := c.askNode(ctx, address, "/info", &reply); err != nil {
		return false, err
	}
	earliest := name.clusterStart
	switch app, err := c.Application(ctx, name.application); {
	case err == nil:
		earliest = app.Started
	case !errors.Is(err, ErrNotFound):
		return false, err
	}
	up := fromMillis(reply.NodeInfo.NMStartupTime)
	return !up.IsZero() && up.Before(earliest), nil
}

// killDelay is how long processes can outlive their container. A NodeManager
// calls a container done when its first process has ended, and sends the rest
// of the group SIGKILL later, from a timer.
func (c *Client) killDelay() time.Duration {
	const slack = 250 * time.Millisecond
	return c.site.millis("yarn.nodemanager.sleep-delay-before-sigkill.ms", 250*time.Millisecond) + slack
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
