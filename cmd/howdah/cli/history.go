package cli

import (
	"bufio"
	"errors"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/history"
)

func (c *cli) historyCommand() *cobra.Command {
	return c.jobCommand("history ID", "Print a job's events, one JSON object to a line", 1, func(call jobCall) error {
		out := bufio.NewWriter(c.stdout)
		lines := history.NewJSONWriter(out)
		for event, err := range call.History(call.ctx, call.id, 0) {
			if err == nil {
				err = lines.Write(event)
			}
			if err != nil {
				return errors.Join(err, out.Flush())
			}
		}
		return out.Flush()
	})
}
