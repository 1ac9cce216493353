package mail

import (
	"context"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/workflows"
)

// Alerter returns a function that sends plain text to the operator's recipients, or
// writes it to a sandbox if one is named. It fails if a recipient is no address.
func (s *Sender) Alerter(ctx context.Context, to []string, sandbox string) (func(ctx context.Context, id, subject, body string) error, error) {
	cluster := &actions.Cluster{Site: actions.Site{Sandbox: sandbox}}
	_, err := s.compose(ctx, actions.Call{Cluster: cluster}, workflows.Email{To: to})
	return func(ctx context.Context, id, subject, body string) error {
		return s.Send(ctx, actions.Call{ID: id, Cluster: cluster}, workflows.Email{To: to, Subject: subject, Body: body})
	}, err
}
