package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

func (c *cli) runCommand() *cobra.Command {
	var properties propertyFlags
	cmd := &cobra.Command{
		Use:   "run [APP]",
		Short: "Run a workflow to its end, with no server",
		Long:  "Run a workflow to its end, with no server. Ctrl-C kills the job.\n\n" + applicationHelp,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			submission, err := properties.submission(args, c.onThisHost)
			if err != nil {
				return err
			}
			local, err := c.local(ctx)
			if err != nil {
				return err
			}
			if local.Caller, err = local.Caller.As(submission.Properties.Get(workflows.UserProperty)); err != nil {
				return fmt.Errorf("%s %w", workflows.UserProperty, err)
			}
			if local.Defaults, err = c.siteDefaults(); err != nil {
				return err
			}
			application, warnings, err := local.Vet(ctx, submission.Properties)
			if err != nil {
				return err
			}
			c.warn(warnings)
			interrupts := catchInterrupts()
			id, err := local.Engine.Submit(ctx, application, engine.Submission{Start: true})
			if err != nil {
				return err
			}
			return c.attend(ctx, local, id, 0, interrupts)
		},
	}
	properties.register(cmd)
	addSiteFlags(cmd)
	addRunnerFlags(cmd)
	return cmd
}

// catchInterrupts is called before this process takes on a job, so that no signal
// can leave the job without its owner.
func catchInterrupts() <-chan os.Signal {
	interrupts := make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	surviveClosedPipes()
	return interrupts
}

// surviveClosedPipes is for a process with jobs, which "| head" is no reason to abandon.
func surviveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

var errLeft = errors.New("left")

// attend shows a job's progress from the event after the given one, and then its
// end. If the job runs in this process, an interrupt kills it and a second one
// leaves it; otherwise the first one leaves it.
func (c *cli) attend(ctx context.Context, s service.Service, id string, after int64, interrupts <-chan os.Signal) error {
	waiting, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	go func(kill bool) {
		for range interrupts {
			if !kill {
				leave(errLeft)
				return
			}
			kill = false
			c.say("Killing %s. Interrupt again to leave without waiting for that.", id)
			go func() {
				if err := s.Control(waiting, id, engine.Kill); err != nil && !errors.Is(err, engine.ErrState) && waiting.Err() == nil {
					c.say("howdah: %v", err)
				}
			}()
		}
	}(runsHere(s))

	if err := c.showProgress(waiting, s, id, after); err != nil && waiting.Err() == nil {
		return err
	}
	job, err := s.Job(ctx, id)
	if err != nil {
		return err
	}
	// The exit status is the job's, even if nobody reads the rest.
	if err = c.result(job, func(out *printer) { printVerdict(out, job) }); errors.Is(err, syscall.EPIPE) {
		err = nil
	}
	return failedIf(job.Status != store.JobSucceeded, err)
}
