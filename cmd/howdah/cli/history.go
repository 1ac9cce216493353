package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/api"
)

const historyHelp = `Print events, one JSON object to a line.

ID is a workflow job's id, "last" for the newest job, or any job_… or application_… on the
cluster. FILE is a path or URI of such lines, or - for stdin. With neither, --follow prints
the events of all jobs from now on.`

func (c *cli) historyCommand() *cobra.Command {
	var filter history.Filter
	var follow, summarise, schema bool
	cmd := &cobra.Command{
		Use:   "history [ID | FILE]",
		Short: "Print a job's events, one JSON object to a line",
		Long:  historyHelp,
		Args:  cobra.MaximumNArgs(1),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, written string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if isHistoryFile(written) {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return c.completeJob(cmd, args, written)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case schema:
				_, err := io.WriteString(c.stdout, history.Schema)
				return err
			case len(args) == 0 && !follow || len(args) == 1 && strings.TrimSpace(args[0]) == "":
				return fmt.Errorf("usage: %s; see %s --help", cmd.UseLine(), cmd.CommandPath())
			case summarise && follow:
				return errors.New("--summary is of what has happened so far; give it without --follow")
			}
			buffer := bufio.NewWriter(c.stdout)
			out := eventSink{Writer: history.NewJSONWriter(buffer), filter: filter, follow: follow, flush: buffer.Flush}
			summary := &history.Summary{Jobs: []*history.JobSummary{}}
			if summarise {
				out.Writer = summary
			}
			if err := cmp.Or(c.readHistory(cmd.Context(), strings.Join(args, ""), out), buffer.Flush()); err != nil || !summarise {
				return err
			}
			return c.result(summary, func(out *printer) { printSummary(out, summary) })
		},
	}
	flags := cmd.Flags()
	flags.Func("kind", "only events of these `kinds`", func(written string) error {
		kinds, err := history.ParseKinds(written)
		filter.Kinds = append(filter.Kinds, kinds...)
		return err
	})
	flags.StringSliceVar(&filter.Types, "type", nil, "only events of these `types`, such as FINISHED")
	flags.StringSliceVar(&filter.Statuses, "status", nil, "only events with one of these `statuses`, such as FAILED")
	flags.StringSliceVar(&filter.Actions, "action", nil, "only the events of these `actions`")
	flags.Func("since", "only events since this `time`: 2026-01-31T08:00Z, or an age such as 7d, 3h or 30m", func(written string) error {
		if !strings.Contains(written, "-") {
			written = "-" + written
		}
		times, err := api.ReadFilter(url.Values{"startcreatedtime": {written}})
		if filter.Since = times.CreatedFrom; err != nil {
			return errors.New("write 2026-01-31T08:00Z, or an age such as 7d, 3h or 30m")
		}
		return nil
	})
	flags.BoolVarP(&follow, "follow", "f", false, "go on printing until the job ends")
	flags.BoolVar(&summarise, "summary", false, "sum the events up by job and action")
	flags.BoolVar(&schema, "schema", false, "print the JSON Schema of an event")
	offer(cmd, "kind", history.Kinds...)
	return cmd
}

// eventSink is where the history command's events go.
type eventSink struct {
	history.Writer
	filter history.Filter
	follow bool
	// flush is called before any wait for more.
	flush func() error
}

func (s eventSink) Write(event history.Event) error {
	if !s.filter.Match(event) {
		return nil
	}
	return s.Writer.Write(event)
}

func (c *cli) readHistory(ctx context.Context, source string, out eventSink) error {
	if isHistoryFile(source) {
		return c.readHistoryFile(ctx, source, out)
	}
	s, err := c.service(ctx)
	if err != nil {
		return err
	}
	id, err := resolveID(ctx, s, source)
	if err != nil {
		return err
	}
	return readJobHistory(ctx, s, id, out)
}
