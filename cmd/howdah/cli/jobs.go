package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/server"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

func (c *cli) jobsCommand() *cobra.Command {
	var page store.Page
	var kind string
	terms := url.Values{}
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "List jobs, newest first",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter, err := api.ReadFilter(terms)
			if err != nil {
				return err
			}
			if page.Limit < 1 || page.Offset < 0 {
				return errors.New("--limit takes 1 or more, and --offset 0 or more")
			}
			if !slices.Contains(workflows.Kinds(), workflows.Kind(kind)) {
				return fmt.Errorf("--kind is one of %v, not %q", workflows.Kinds(), kind)
			}
			s, err := c.service(cmd.Context())
			if err != nil {
				return err
			} else if kind != string(workflows.KindWorkflow) {
				return c.listSchedules(cmd.Context(), s, workflows.Kind(kind), filter, page)
			}
			return c.listWorkflows(cmd.Context(), s, filter, page)
		},
	}
	flags := cmd.Flags()
	term := func(flag, key string, values func(string) []string, usage string) {
		flags.Func(flag, usage, func(written string) error {
			terms[key] = append(terms[key], values(written)...)
			return nil
		})
	}
	one := func(written string) []string { return []string{written} }
	several := func(written string) []string { return strings.Split(written, ",") }
	moment := func(written string) []string {
		if !strings.Contains(written, "-") { // An age, which a filter writes as negative.
			written = "-" + written
		}
		return one(written)
	}
	term("status", "status", several, "only jobs with one of these `statuses`")
	term("user", "user", several, "only the jobs of these `users`")
	term("name", "name", one, "only jobs of this application `name`")
	term("search", "text", one, "only jobs whose name or user holds this `text`")
	term("since", "startcreatedtime", moment, "only jobs made since this `time`: 2026-01-31T08:00Z, or an age such as 7d, 3h or 30m")
	offer(cmd, "status", store.ScheduleStatuses...)
	flags.StringVar(&kind, "kind", string(workflows.KindWorkflow), "list the jobs of this `kind`: workflow, coordinator or bundle")
	offer(cmd, "kind", workflows.Kinds()...)
	flags.IntVar(&page.Limit, "limit", 50, "how many to show")
	flags.IntVar(&page.Offset, "offset", 0, "how many to pass over")
	return cmd
}

func (c *cli) listWorkflows(ctx context.Context, s service.Service, filter store.Filter, page store.Page) error {
	list, err := s.Jobs(ctx, filter, page)
	if err != nil {
		return err
	}
	defer c.sayShown(len(list.Workflows), list.Total)
	return c.result(list, func(out *printer) {
		out.row("ID", "NAME", "STATUS", "USER", "STARTED", "TIME")
		for _, job := range list.Workflows {
			status := string(job.Status)
			if job.Interrupted {
				status += " (interrupted)"
			}
			out.row(job.ID, job.AppName, status, job.User, clock(job.StartTime.Time), duration(job.Millis))
		}
	})
}

func (c *cli) sayShown(shown, total int) {
	if !c.json && shown < total {
		c.say("%d of %d jobs; --limit and --offset show others", shown, total)
	}
}

// jobCall is a call of a command about one job.
type jobCall struct {
	service.Service
	ctx context.Context
	// action is the optional second argument.
	id, action string
}

// lastJob stands for the id of the newest job that is not a sub-workflow.
const lastJob = "last"

// jobCommand makes a command that takes a job's id, and up to maxArgs arguments in all.
func (c *cli) jobCommand(use, short string, maxArgs int, run func(jobCall) error) *cobra.Command {
	return &cobra.Command{
		Use:               use,
		Short:             short,
		Long:              short + ".\n\nID is a job's id, or \"" + lastJob + "\" for the newest workflow. ID@N is a coordinator's run.",
		Args:              cobra.RangeArgs(1, maxArgs),
		ValidArgsFunction: c.completeJob,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			call := jobCall{ctx: cmd.Context()}
			if len(args) > 1 {
				call.action = args[1]
			}
			if call.Service, err = c.service(call.ctx); err != nil {
				return err
			}
			if call.id, err = resolveID(call.ctx, call.Service, args[0]); err != nil {
				return err
			}
			return run(call)
		},
	}
}

// steerCommand is jobCommand for a command that changes the job.
func (c *cli) steerCommand(use, short string, run func(jobCall) error) *cobra.Command {
	return c.jobCommand(use, short, 1, func(call jobCall) (err error) {
		if call.Service, err = c.ownerOf(call); err != nil {
			return err
		}
		return run(call)
	})
}

// ownerOf turns to this state folder's server, if it is running, for a server's job. What
// a command then sets going runs there, and what it follows outlasts a restart.
func (c *cli) ownerOf(call jobCall) (service.Service, error) {
	local, ok := call.Service.(service.Local)
	if !ok {
		return call.Service, nil
	}
	if !call.scheduled() {
		if job, err := local.Record(call.ctx, call.id); err != nil || !job.Served {
			return local, err
		}
	}
	if _, err := server.Find(local.Home); errors.Is(err, server.ErrNoServer) {
		return local, nil
	}
	return c.remote()
}

func resolveID(ctx context.Context, s service.Service, written string) (string, error) {
	if id := strings.TrimSpace(written); id != lastJob {
		return id, nil
	}
	list, err := s.Jobs(ctx, store.Filter{}, store.Page{Limit: 1})
	if err != nil {
		return "", err
	}
	if len(list.Workflows) == 0 {
		return "", fmt.Errorf("%w: none has been run yet", store.ErrNotFound)
	}
	job := &list.Workflows[0]
	for job.ParentID != "" && store.KindOf(string(job.ParentID)) == workflows.KindWorkflow {
		if job, err = s.Job(ctx, string(job.ParentID)); err != nil {
			return "", err
		}
	}
	return job.ID, nil
}

// completeJob offers recent jobs, and then the actions of the one chosen.
func (c *cli) completeJob(cmd *cobra.Command, args []string, _ string) (choices []cobra.Completion, _ cobra.ShellCompDirective) {
	ctx := cmd.Context()
	var s service.Service
	var err error
	if c.settings, err = loadSettings(cmd.Flags()); err == nil {
		s, err = c.service(ctx)
	}
	if err == nil && len(args) > 0 {
		args[0], err = resolveID(ctx, s, args[0])
	}
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	if len(args) == 0 {
		if list, err := s.Jobs(ctx, store.Filter{}, store.Page{Limit: 50}); err == nil {
			for _, job := range list.Workflows {
				choices = append(choices, cobra.CompletionWithDesc(job.ID, printable(job.AppName)+" "+string(job.Status)))
			}
		}
	} else if job, err := s.Job(ctx, args[0]); err == nil && cmd.Args(cmd, append(args, "")) == nil {
		for _, action := range job.Actions {
			if len(action.Attempts) > 0 {
				choices = append(choices, action.Name)
			}
		}
	}
	return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
