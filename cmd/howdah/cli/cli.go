// Package cli is the howdah command: flags, settings, wiring and printing. A build
// with action types or groups of its own calls [Main] with its catalog.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/ooziesite"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/monitor"
)

// Exit statuses, besides 0.
const (
	// exitFailed is for a job that did not succeed, and a checked file that is invalid.
	exitFailed = 1
	// exitRefused is for a call or an input that was refused.
	exitRefused = 2
)

// errFailed ends a command with exitFailed. The command has said why.
var errFailed = errors.New("failed")

// cli is one run of the command.
type cli struct {
	// fromOozie is the oozie-site file, once it has been read.
	fromOozie *ooziesite.Settings

	catalog        actions.Catalog
	rules          []monitor.Rule
	stdout, stderr io.Writer
	settings       settings
	json           bool
	// closers are run, last first, when the command has ended.
	closers []func() error
}

// Main runs the command line of this process, and returns its exit status. The monitor
// applies the given rules besides its own.
func Main(catalog actions.Catalog, rules ...monitor.Rule) int {
	c := &cli{catalog: catalog, rules: rules, stdout: os.Stdout, stderr: os.Stderr}
	err := c.root().ExecuteContext(context.Background())
	for _, closer := range slices.Backward(c.closers) {
		if err := closer(); err != nil {
			c.say("howdah: warning: %v", err)
		}
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return exitFailed
	case errors.Is(err, store.ErrNotFound):
		err = fmt.Errorf("%w; howdah jobs lists those of %s", err, cmp.Or(c.settings.URL, c.settings.Home))
	}
	c.say("howdah: %v", err)
	return exitRefused
}

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "howdah",
		Short:         "Howdah runs Apache Oozie applications unchanged",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !needsSettings(cmd) {
				return nil
			}
			c.settings, err = loadSettings(cmd.Flags())
			return err
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.BoolVar(&c.json, "json", false, "print one JSON value on stdout")
	flags.String("settings", "", "read settings from this `file` too")
	flags.String("home", "", "the state `folder` (HOWDAH_HOME)")
	flags.String("url", "", "read and steer jobs on the server at this `URL` (HOWDAH_URL), with the token in HOWDAH_TOKEN")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Check and run workflows", c.validateCommand(), c.planCommand(), c.testCommand(), c.runCommand(), c.submitCommand())
	group("Read jobs", c.jobsCommand(), c.statusCommand(), c.logsCommand(), c.historyCommand(), c.alertsCommand())
	group("Steer a job", c.steeringCommands()...)
	group("Operate a server", c.serverCommand(), c.monitorCommand(), c.tokenCommand(), c.backupCommand(), c.doctorCommand())
	explainArguments(root)
	return root
}

// needsSettings is false for cobra's own commands, so that a wrong setting does not hide the help.
func needsSettings(cmd *cobra.Command) bool {
	return cmd.HasParent() && (cmd.GroupID != "" || needsSettings(cmd.Parent()))
}

// explainArguments has a wrong number of arguments answered with the command's form.
func explainArguments(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if check := cmd.Args; check != nil && !cmd.HasSubCommands() {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if check(cmd, args) != nil {
					return fmt.Errorf("usage: %s; see %s --help", cmd.UseLine(), cmd.CommandPath())
				}
				return nil
			}
		}
		explainArguments(cmd)
	}
}

// offer has a shell complete a flag with the given values.
func offer[T ~string](cmd *cobra.Command, flag string, values ...T) {
	choices := make([]cobra.Completion, len(values))
	for i, value := range values {
		choices[i] = string(value)
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// say writes a line of progress or advice to stderr.
func (c *cli) say(format string, args ...any) {
	fmt.Fprintln(c.stderr, printable(fmt.Sprintf(format, args...)))
}

// result prints value as JSON if that was asked for, and otherwise calls text.
func (c *cli) result(value any, text func(out *printer)) error {
	if c.json {
		encoder := json.NewEncoder(c.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	out := newPrinter(c.stdout)
	text(out)
	return out.flush()
}

// failedIf returns err if there is one, and else errFailed if failed is true.
func failedIf(failed bool, err error) error {
	if err == nil && failed {
		return errFailed
	}
	return err
}
