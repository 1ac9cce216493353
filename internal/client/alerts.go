package client

import (
	"context"
	"net/url"

	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/monitor"
)

// Alerts returns the caller's, by the parameters of [api.ReadAlertFilter].
func (c *Client) Alerts(ctx context.Context, query url.Values) ([]monitor.Alert, error) {
	var list api.AlertList
	err := c.read(ctx, get("/howdah/v1/alerts", query), &list)
	return list.Alerts, err
}
