package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/scheduler"
	"github.com/howdah-project/howdah/internal/store"
)

// orderFlags gathers an order to a coordinator or a bundle.
type orderFlags struct {
	scheduler.Order
	wait bool
}

func (f *orderFlags) registerRuns(cmd *cobra.Command) {
	choice := func(flag string, parse func(string) ([]store.Span, error), usage string) {
		cmd.Flags().Func(flag, usage, func(written string) error {
			spans, err := parse(written)
			f.Runs = append(f.Runs, spans...)
			return err
		})
	}
	choice("runs", scheduler.ParseNumbers, "a coordinator's runs with these `numbers`, such as 1,4-7")
	choice("dates", scheduler.ParseDates, "a coordinator's runs with these nominal `times`, such as 2026-01-01T00:00Z::2026-01-31T00:00Z")
}

// registerSetting makes a flag of a setting of Oozie's change.
func (f *orderFlags) registerSetting(cmd *cobra.Command, flag, key, usage string) {
	cmd.Flags().Func(flag, usage, func(written string) error { return f.Set(key, written) })
}

// give sends the order, and shows what has come of it. The id of a run chooses that run.
func (c *cli) give(call jobCall, command engine.Command, f orderFlags) error {
	if id, number, ok := store.SplitRunID(call.id); ok {
		call.id, f.Runs = id, append(f.Runs, store.Span{First: number, Last: number})
	}
	f.Command = command
	steered, err := call.Steer(call.ctx, call.id, f.Order)
	if err != nil {
		return err
	}
	c.warn(steered.Warnings)
	switch call.id = steered.ID; {
	case f.wait && !f.DryRun:
		c.say("Waiting for the end of %s.", call.id)
		return c.attendSchedule(call)
	case len(steered.Runs) == 0 && command != scheduler.Update && command != scheduler.Backfill:
		_, err := c.showScheduleVerdict(call, command == engine.Kill)
		return err
	}
	return c.result(steered, func(out *printer) {
		printRuns(out, steered.Runs)
		for _, deleted := range steered.Deletes {
			out.line(0, "would delete %s", describeChange(true, deleted))
		}
		if command == scheduler.Backfill {
			out.line(0, "%s", steered.ID)
		} else if command == scheduler.Update && steered.Diff != "" {
			out.line(0, "%s", strings.TrimSpace(steered.Diff))
		}
	})
}

// takesRuns lets a command of workflows take a coordinator or a bundle too. It returns the order's flags.
func (c *cli) takesRuns(cmd *cobra.Command, command engine.Command, workflowOnly ...string) *orderFlags {
	f, forWorkflow := new(orderFlags), cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scheduled, foreign := jobCall{id: strings.TrimSpace(args[0])}.scheduled(), workflowOnly
		if !scheduled {
			foreign = []string{"runs", "dates", "coordinators", "refresh", "no-cleanup", "dry-run"}
		}
		for _, flag := range foreign {
			if cmd.Flags().Changed(flag) {
				return fmt.Errorf("--%s is not for a %s; see %s --help", flag, store.KindOf(args[0]), cmd.CommandPath())
			}
		}
		if !scheduled {
			return forWorkflow(cmd, args)
		}
		// A command that lacks the flag leaves it false.
		f.wait, _ = cmd.Flags().GetBool("wait")
		f.FailedOnly, _ = cmd.Flags().GetBool("failed")
		return c.orderCommand("", "", command, f).RunE(cmd, args)
	}
	return f
}

func (c *cli) orderCommand(use, short string, command engine.Command, f *orderFlags) *cobra.Command {
	return c.steerCommand(use, short, func(call jobCall) error { return c.give(call, command, *f) })
}

// steeringCommands are those of workflows, which take coordinators and bundles too, and those of coordinators alone.
func (c *cli) steeringCommands() []*cobra.Command {
	start, suspend, resume, kill, rerun := c.startCommand(), c.suspendCommand(), c.resumeCommand(), c.killCommand(), c.rerunCommand()
	c.takesRuns(start, engine.Start)
	c.takesRuns(suspend, engine.Suspend)
	c.takesRuns(resume, engine.Resume)
	c.takesRuns(kill, engine.Kill).registerRuns(kill)
	f := c.takesRuns(rerun, scheduler.Rerun, "skip", "config", "define")
	f.registerRuns(rerun)
	rerun.Flags().StringSliceVar(&f.Coordinators, "coordinators", nil, "only these `coordinators` of a bundle")
	rerun.Flags().BoolVar(&f.Refresh, "refresh", false, "resolve a run's coord:latest and coord:future anew")
	rerun.Flags().BoolVar(&f.NoCleanUp, "no-cleanup", false, "do not delete a run's outputs first")
	rerun.Flags().BoolVar(&f.DryRun, "dry-run", false, "list the runs and what their clean-up would delete, and change nothing")
	return []*cobra.Command{start, kill, suspend, resume, rerun, c.restoreCommand(), c.changeCommand(), c.updateCommand(), c.ignoreCommand(), c.backfillCommand()}
}

func (c *cli) changeCommand() *cobra.Command {
	f := new(orderFlags)
	cmd := c.orderCommand("change ID", "Change a coordinator's or a bundle's end, pause or concurrency", scheduler.Change, f)
	f.registerSetting(cmd, "end", "endtime", "make no run for this `time` or later, such as 2026-01-31T00:00Z")
	f.registerSetting(cmd, "pause", "pausetime", "hold the runs for this `time` and later; '' lifts the pause")
	f.registerSetting(cmd, "concurrency", "concurrency", "let this `number` of runs go at once; -1 is no limit")
	f.registerSetting(cmd, "status", "status", "`RUNNING` has a coordinator that was killed go on")
	return cmd
}

func (c *cli) updateCommand() *cobra.Command {
	var f orderFlags
	var properties propertyFlags
	cmd := c.steerCommand("update ID", "Read a coordinator's definition again, for the runs that have not started", func(call jobCall) (err error) {
		if f.Properties, err = properties.read(""); err != nil {
			return err
		}
		return c.give(call, scheduler.Update, f)
	})
	properties.register(cmd)
	cmd.Flags().BoolVar(&f.DryRun, "dry-run", false, "show the difference, and change nothing")
	return cmd
}

func (c *cli) ignoreCommand() *cobra.Command {
	f := new(orderFlags)
	cmd := c.orderCommand("ignore ID", "Leave failed runs out of their coordinator's status, or a coordinator out of its bundle's", scheduler.Ignore, f)
	f.registerRuns(cmd)
	return cmd
}

func (c *cli) backfillCommand() *cobra.Command {
	var f orderFlags
	var from, to string
	cmd := c.steerCommand("backfill ID --from TIME --to TIME", "Run a coordinator for a range of times, as a job of its own", func(call jobCall) (err error) {
		if from == "" || to == "" {
			return errors.New("give the range with --from and --to, as 2026-01-31T00:00Z")
		}
		if f.Runs, err = scheduler.ParseDates(from + "::" + to); err != nil {
			return err
		}
		return c.give(call, scheduler.Backfill, f)
	})
	cmd.Flags().StringVar(&from, "from", "", "the first `time` of the range, which may be before the coordinator's start")
	cmd.Flags().StringVar(&to, "to", "", "the last `time` of the range")
	f.registerSetting(cmd, "concurrency", "concurrency", "let this `number` of runs go at once (default 1)")
	cmd.Flags().BoolVar(&f.wait, "wait", false, "wait for the end; the exit status is 1 unless every run succeeded")
	return cmd
}
