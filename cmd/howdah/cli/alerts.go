package cli

import (
	"context"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/monitor"
)

func (c *cli) alertsCommand() *cobra.Command {
	query := url.Values{}
	cmd := &cobra.Command{
		Use:   "alerts [ID]",
		Short: "List the monitor's alerts, newest first: all, or those of a workflow or a Hadoop job",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			query["id"] = args
			if since := query.Get("since"); since != "" && !strings.Contains(since, "-") { // An age, which a filter writes as negative.
				query.Set("since", "-"+since)
			}
			alerts, err := c.alerts(cmd.Context(), query)
			if err != nil {
				return err
			}
			return c.result(api.AlertList{Alerts: append([]monitor.Alert{}, alerts...)}, func(out *printer) {
				out.row("TIME", "SEVERITY", "RULE", "OF", "USER", "MESSAGE")
				for _, alert := range alerts {
					out.row(clock(alert.Time), string(alert.Severity), alert.Rule, alert.ID(), alert.User, alert.Message)
				}
			})
		},
	}
	term := func(flag, key, usage string) {
		cmd.Flags().Func(flag, usage, func(written string) error { query.Set(key, written); return nil })
	}
	term("rule", "rule", "only those of the rule with this `name`")
	term("user", "user", "only those of this `user`")
	term("severity", "severity", "only those of at least this `severity`: warning or critical")
	term("since", "since", "only those since this `time`: 2026-01-31T08:00Z, or an age such as 7d, 3h or 30m")
	term("limit", "len", "the `number` to show (default 50)")
	offer(cmd, "severity", monitor.Warning, monitor.Critical)
	return cmd
}

func (c *cli) alerts(ctx context.Context, query url.Values) ([]monitor.Alert, error) {
	filter, err := api.ReadAlertFilter(query)
	if err != nil {
		return nil, err
	}
	s, err := c.service(ctx)
	if err != nil {
		return nil, err
	}
	if filter.ID, err = resolveID(ctx, s, filter.ID); err != nil {
		return nil, err
	}
	if server, ok := s.(*remote); ok {
		query.Set("id", filter.ID)
		return server.Alerts(ctx, query)
	}
	return s.(service.Local).Alerts(ctx, filter)
}
