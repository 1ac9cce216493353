package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/view"
)

func (c *cli) restoreCommand() *cobra.Command {
	return c.jobCommand("restore ID [ACTION]", "Put back what a job sent to the trash, never overwriting", 2, func(call jobCall) error {
		report, err := call.Restore(call.ctx, call.id, call.action)
		if err != nil && len(report) == 0 {
			return err
		}
		printErr := c.result(append([]view.Restored{}, report...), func(out *printer) {
			if len(report) == 0 {
				out.line(0, "Nothing was deleted, so there is nothing to restore.")
			}
			for _, r := range report {
				verdict := "restored"
				if !r.Restored {
					verdict = "NOT restored"
				}
				r.Trash = ""
				out.line(0, "%s", join(": ", verdict+" "+describeChange(true, r.Change), r.Note))
			}
		})
		return failedIf(slices.ContainsFunc(report, func(r view.Restored) bool { return !r.Restored }), errors.Join(err, printErr))
	})
}
