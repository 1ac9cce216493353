package yarn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/internal/hadoop"
)

const stopPoll = 100 * time.Millisecond

// Stop kills an application, unless it has ended, and returns nil once no node
// runs any of its containers; also if YARN does not know it.
//
// Every live node is asked, since YARN keeps no list of the nodes that an
// application used. One that does not answer is waited for until the
// ResourceManager calls it lost, unless the application is known to have had
// nothing there. If ctx ends first, the error says what Stop was waiting for.
// An unavailable ResourceManager fails it at once, and it is safe to repeat.
func (c *Client) Stop(ctx context.Context, id string) error {
	if err := c.stop(ctx, id); err != nil {
		return fmt.Errorf("stopping %s: %w", id, err)
	}
	return nil
}

func (c *Client) stop(ctx context.Context, id string) error {
	suspect := func(string) bool { return false }
	switch app, err := c.Application(ctx, id); {
	case errors.Is(err, ErrNotFound):
	case err != nil:
		return err
	case !app.Ended():
		if suspect, err = c.killAndWait(ctx, id); err != nil {
			return err
		}
	case !app.Finished.IsZero() && time.Since(app.Finished) > 2*c.site.millis("yarn.nm.liveness-monitor.expiry-interval-ms", 10*time.Minute):
		return nil // every node has been told since, or is lost
	default:
		suspect = func(string) bool { return app.MasterNode != "" || app.MemorySeconds > 0 }
	}
	return c.awaitNodes(ctx, id, suspect)
}

// killAndWait ends a live application, and returns a test for the nodes where it had containers.
func (c *Client) killAndWait(ctx context.Context, id string) (func(node string) bool, error) {
	used, err := c.nodesInUse(ctx, id)
	known := err == nil
	for {
		if err := c.Kill(ctx, id); err != nil {
			return nil, err
		}
		app, err := c.Application(ctx, id)
		if err != nil {
			return nil, err
		}
		if app.Ended() {
			return func(node string) bool { return !known || node == app.MasterNode || slices.Contains(used, node) }, nil
		}
		if err := sleep(ctx, stopPoll); err != nil {
			return nil, fmt.Errorf("it is still %s: %w", app.State, err)
		}
	}
}

// nodesInUse returns the web addresses of the nodes of a live application's
// masters and present containers.
func (c *Client) nodesInUse(ctx context.Context, id string) ([]string, error) {
	type placed struct{ AppAttemptID, NodeHTTPAddress string }
	var attempts struct {
		AppAttempts struct{ AppAttempt hadoop.List[placed] }
	}
	if err := c.get(ctx, "/apps/"+id+"/appattempts", nil, &attempts); err != nil {
		return nil, err
	}
	var nodes []string
	for _, attempt := range attempts.AppAttempts.AppAttempt {
		// Releases differ in whether the list has a wrapper.
		var reply struct {
			Container  hadoop.List[placed]
			Containers struct{ Container hadoop.List[placed] }
		}
		if err := c.get(ctx, "/apps/"+id+"/appattempts/"+attempt.AppAttemptID+"/containers", nil, &reply); err != nil {
			return nil, err
		}
		for _, p := range slices.Concat(reply.Container, reply.Containers.Container, []placed{attempt}) {
			nodes = append(nodes, strings.TrimPrefix(p.NodeHTTPAddress, c.scheme+"://"))
		}
	}
	return nodes, nil
}

// awaitNodes returns once no node has shown a live container of an application
// twice running. The pause between the two outlasts a container's last
// processes, and the second look catches a launch that was under way.
func (c *Client) awaitNodes(ctx context.Context, id string, suspect func(node string) bool) error {
	var last error
	for wait, wasClear := stopPoll, false; ; wait = min(wait*5/4, 5*time.Second) {
		obstacle, err := c.obstacle(ctx, id, suspect)
		switch {
		case err != nil:
		case obstacle != nil:
			wasClear, last, err = false, obstacle, sleep(ctx, wait)
		case wasClear:
			return nil
		default:
			wasClear, last, err = true, nil, sleep(ctx, c.killDelay())
		}
		if err != nil && last != nil && ctx.Err() != nil {
			return fmt.Errorf("%w: %w", last, err)
		}
		if err != nil {
			return err
		}
	}
}

// obstacle returns one reason to think that an application still runs somewhere, or nil.
func (c *Client) obstacle(ctx context.Context, id string, suspect func(node string) bool) (obstacle, err error) {
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	var asking errgroup.Group
	asking.SetLimit(32)
	for _, node := range nodes {
		asking.Go(func() error {
			container, err := c.liveContainer(ctx, node.Address, id)
			switch {
			case container != "":
				return fmt.Errorf("%s still runs on %s", container, node.Address)
			case err != nil && suspect(node.Address):
				return fmt.Errorf("waiting until a node that may run it answers, or is called lost: %w", err)
			}
			return nil
		})
	}
	return asking.Wait(), ctx.Err()
}

// liveContainer returns a container of an application that a node has not finished with, or "".
func (c *Client) liveContainer(ctx context.Context, address, id string) (string, error) {
	var reply struct {
		Containers struct{ Container hadoop.List[nodeContainer] }
	}
	if err := c.askNode(ctx, address, "/containers", &reply); err != nil {
		return "", err
	}
	for _, container := range reply.Containers.Container {
		if name, err := parseContainerID(container.ID); err == nil && name.application == id && !container.done() {
			return container.ID, nil
		}
	}
	return "", nil
}
