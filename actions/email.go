package actions

import (
	"context"
	"strings"

	"github.com/howdah-project/howdah/workflows"
)

// EmailType returns the email action, with send as the way that its messages go out.
// It runs in the engine: the mail server's password reaches no action directory, and
// a message about a failed cluster needs nothing of that cluster.
func EmailType(send func(context.Context, Call, workflows.Email) error) Type {
	return Type{Describe: describeEmail, Run: withBody(send)}
}

func describeEmail(action *workflows.Resolved, p *Program) error {
	email := action.Body.(*workflows.Email)
	summary := []string{"email", "--subject", email.Subject}
	add := func(flag string, values []string) {
		if len(values) > 0 {
			summary = append(summary, flag, strings.Join(values, ","))
		}
	}
	add("--to", email.To)
	add("--cc", email.CC)
	add("--bcc", email.BCC)
	add("--attach", email.Attachments)
	p.Resources, p.Conf = nil, nil
	return p.setRoutine(Routine{Type: workflows.TypeEmail, Summary: summary, Light: true}, email)
}
