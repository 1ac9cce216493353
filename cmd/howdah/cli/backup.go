package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/store"
)

func (c *cli) backupCommand() *cobra.Command {
	cmd := c.storeCommand("backup FILE", "Copy the store to a new file, while jobs go on", 1, func(cmd *cobra.Command, s *store.Store, args []string) error {
		if err := s.Backup(cmd.Context(), args[0]); err != nil {
			return err
		}
		return c.result(map[string]string{"file": args[0]}, func(out *printer) { out.line(0, "Backed up to %s", args[0]) })
	})
	cmd.Long = cmd.Short + ".\n\nThe copy holds jobs with their properties, secrets included, their history, and the\n" +
		"users' tokens, hashed. Logs and uploaded applications are not part of it."
	// A mistyped HOWDAH_HOME must not give a good-looking backup of nothing.
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if _, err := os.Stat(home.Home(c.settings.Home).Store()); err != nil {
			return fmt.Errorf("there is nothing to back up: %w; check HOWDAH_HOME", err)
		}
		return nil
	}
	return cmd
}
