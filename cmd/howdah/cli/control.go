package cli

import (
	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/engine"
)

func (c *cli) killCommand() *cobra.Command {
	return c.steerCommand("kill ID", "Kill a job, and wait until nothing of it is running", func(call jobCall) error {
		if err := call.Control(call.ctx, call.id, engine.Kill); err != nil {
			return err
		}
		if err := call.Wait(call.ctx, call.id); err != nil {
			return err
		}
		return c.showVerdict(call)
	})
}

func (c *cli) suspendCommand() *cobra.Command {
	return c.steerCommand("suspend ID", "Let a job's running actions finish, and start no more", func(call jobCall) error {
		if err := call.Control(call.ctx, call.id, engine.Suspend); err != nil {
			return err
		}
		return c.showVerdict(call)
	})
}

func (c *cli) startCommand() *cobra.Command {
	return c.goingCommand(engine.Start, "Start a job that was submitted with --no-start")
}

func (c *cli) resumeCommand() *cobra.Command {
	return c.goingCommand(engine.Resume, "Go on with a job that was suspended, or whose process died")
}

// goingCommand makes a command that sets a job going.
func (c *cli) goingCommand(command engine.Command, short string) *cobra.Command {
	var wait bool
	cmd := c.steerCommand(string(command)+" ID", short, func(call jobCall) error {
		return c.setGoing(call, wait, func() error { return call.Control(call.ctx, call.id, command) })
	})
	addWaitFlag(cmd, &wait)
	addRunnerFlags(cmd)
	return cmd
}

func (c *cli) rerunCommand() *cobra.Command {
	var rerun engine.Rerun
	var properties propertyFlags
	var wait bool
	cmd := c.steerCommand("rerun ID", "Run a job that has ended again, under the same id", func(call jobCall) (err error) {
		if rerun.Properties, err = properties.read(""); err != nil {
			return err
		}
		return c.setGoing(call, wait, func() error {
			warnings, err := call.Rerun(call.ctx, call.id, rerun)
			c.warn(warnings)
			return err
		})
	})
	cmd.Flags().BoolVar(&rerun.FailedOnly, "failed", false, "keep the outcome of every node that ended OK")
	cmd.Flags().StringSliceVar(&rerun.Skip, "skip", nil, "keep the outcome of these `nodes`")
	properties.register(cmd)
	addWaitFlag(cmd, &wait)
	addRunnerFlags(cmd)
	return cmd
}

func addWaitFlag(cmd *cobra.Command, wait *bool) {
	cmd.Flags().BoolVar(wait, "wait", false, "show progress until the job ends, even if another process runs it")
}

// setGoing calls start, and stays with the job if asked to or if it now runs in this process.
func (c *cli) setGoing(call jobCall, wait bool, start func() error) error {
	var seen int64
	for event, err := range call.History(call.ctx, call.id, 0) {
		if err != nil {
			return err
		}
		seen = event.Seq
	}
	interrupts := catchInterrupts()
	if err := start(); err != nil {
		return err
	}
	if wait || runsHere(call.Service) {
		return c.attend(call.ctx, call.Service, call.id, seen, interrupts)
	}
	return c.showVerdict(call)
}

func (c *cli) showVerdict(call jobCall) error {
	job, err := call.Job(call.ctx, call.id)
	if err != nil {
		return err
	}
	return c.result(job, func(out *printer) { printVerdict(out, job) })
}
