package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/tasklogs"
)

const followInterval = 200 * time.Millisecond

// typeAction is the type of an action's own attempts, beside those of its children's.
const typeAction tasklogs.Type = "action"

// logOptions are the flags of the logs command.
type logOptions struct {
	filter           tasklogs.Filter
	attempt, tail    int
	grep             *regexp.Regexp
	save             string
	follow, headings bool
}

func (c *cli) logsCommand() *cobra.Command {
	var o logOptions
	var cmd *cobra.Command
	cmd = c.jobCommand("logs ID [ACTION]", "Print or save the logs of every attempt, and of its child jobs' tasks", 2, func(call jobCall) (err error) {
		if err := o.settle(cmd, c.json); err != nil {
			return err
		}
		finder, err := c.newLogFinder(call, o)
		if err != nil {
			return err
		}
		out, err := c.newLogOutput(o, finder)
		if err != nil {
			return err
		}
		for !finder.last {
			attempts, err := finder.find()
			if err == nil {
				err = out.add(call.ctx, attempts)
			}
			if err != nil {
				return err
			}
			if !finder.last {
				time.Sleep(followInterval)
			}
		}
		return failedIf(len(finder.reported) > 0, out.finish())
	})
	cmd.Long += " It may also be JOB@ACTION, or the job_… or application_… id of anything on the cluster." +
		"\n\nThe exit status is 1 if a log has expired or cannot be read."
	o.register(cmd)
	return cmd
}

func (o *logOptions) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&o.attempt, "attempt", 0, "only the action's attempt with this `number`")
	flags.Func("status", "only attempts with these `statuses`: running, succeeded, failed, killed, unknown", func(written string) error {
		o.filter.Statuses = appendWords(o.filter.Statuses, strings.ToUpper(written))
		return nil
	})
	flags.Func("type", "only attempts of these `types`: action, master, map, reduce, container", func(written string) error {
		o.filter.Types = appendWords(o.filter.Types, strings.ToLower(written))
		return nil
	})
	flags.StringSliceVar(&o.filter.Streams, "stream", nil, "only these `streams`: "+strings.Join(tasklogs.Streams, ", "))
	offer(cmd, "status", tasklogs.Statuses...)
	offer(cmd, "type", append([]tasklogs.Type{typeAction}, tasklogs.Types...)...)
	offer(cmd, "stream", tasklogs.Streams...)
	flags.IntVarP(&o.tail, "tail", "n", 0, "only this `number` of last lines of each log")
	flags.Func("grep", "only the lines that match this `regexp`", func(written string) (err error) {
		o.grep, err = regexp.Compile(written)
		return err
	})
	flags.BoolVar(&o.headings, "headings", false, "name each log before its lines (the default, unless one stream is printed without --grep)")
	flags.BoolVarP(&o.follow, "follow", "f", false, "go on until the job, the action or the application ends")
	flags.StringVar(&o.save, "save", "", "write the logs into this `folder`, going on with what it has already")
}

func appendWords[T ~string](to []T, written string) []T {
	for word := range strings.SplitSeq(written, ",") {
		to = append(to, T(strings.TrimSpace(word)))
	}
	return to
}

// settle checks the flags, and fills in the defaults that depend on others.
func (o *logOptions) settle(cmd *cobra.Command, json bool) error {
	given := cmd.Flags().Changed
	switch {
	case json && o.follow:
		return errors.New("--json prints one value, so it cannot follow")
	case o.tail < 0:
		return fmt.Errorf("--tail takes 0 or more, not %d", o.tail)
	case given("save") && o.save == "":
		return errors.New("--save takes the name of a folder")
	case o.save != "" && (given("tail") || o.grep != nil):
		return errors.New("--save writes whole logs; leave out --tail and --grep, or send the output to a file instead")
	}
	if !given("tail") {
		o.tail = tasklogs.AllLines
	}
	if !given("headings") {
		o.headings = len(o.filter.Streams) != 1 || o.grep != nil
	}
	filter, _ := o.taskFilter()
	return filter.Check()
}

// taskFilter returns the filter for applications' attempts, and whether any can pass.
func (o *logOptions) taskFilter() (filter tasklogs.Filter, wanted bool) {
	filter = o.filter
	filter.Types = slices.DeleteFunc(slices.Clone(filter.Types), func(t tasklogs.Type) bool { return t == typeAction })
	return filter, len(filter.Types) > 0 || len(o.filter.Types) == 0
}
