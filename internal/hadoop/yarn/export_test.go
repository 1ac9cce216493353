package yarn

import "context"

func (c *Client) NodesInUse(ctx context.Context, id string) ([]string, error) {
	return c.nodesInUse(ctx, id)
}
