package service

import (
	"context"

	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/monitor"
)

// Alerts returns the latest that match, newest first. Only an admin gets other users'.
func (l Local) Alerts(ctx context.Context, filter store.AlertFilter) ([]monitor.Alert, error) {
	user, err := l.Caller.VisibleTo()
	if err != nil {
		return nil, err
	}
	if user != "" {
		if filter.User != "" && filter.User != user {
			return nil, nil
		}
		filter.User = user
	}
	return l.Store.Alerts(ctx, filter)
}
