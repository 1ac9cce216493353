package cli

import (
	"errors"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/internal/workflowtest"
)

func (c *cli) testCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test PATH...",
		Short: "Run workflow tests on a fake HDFS and metastore, with stubs for programs",
		Long: "Run workflow tests on a fake HDFS and metastore, with stubs for programs.\n\n" +
			"A folder is searched for *" + workflowtest.Suffix + " files.\nThe exit status is 1 if a case fails, and 2 if a test file is wrong.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cases, err := workflowtest.Load(args...)
			if err != nil {
				return err
			}
			loader, err := c.loader()
			if err != nil {
				return err
			}
			// An interrupted case still removes its state folder.
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			tester := workflowtest.Tester{Catalog: loader.Catalog, Policy: loader.Policy}
			reports, errs := make([]workflowtest.Report, len(cases)), make([]error, len(cases))
			var pool errgroup.Group
			pool.SetLimit(runtime.GOMAXPROCS(0))
			for i, test := range cases {
				pool.Go(func() error { reports[i], errs[i] = tester.Run(ctx, test); return ctx.Err() })
			}
			if err := pool.Wait(); err != nil {
				return errors.New("interrupted")
			}
			// Cases that share a mistake report it once.
			errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
			if errs = slices.CompactFunc(errs, func(a, b error) bool { return a.Error() == b.Error() }); len(errs) > 0 {
				return errors.Join(errs...)
			}
			failed := slices.ContainsFunc(reports, func(r workflowtest.Report) bool { return !r.Passed })
			return failedIf(failed, c.result(reports, func(out *printer) { printReports(out, reports) }))
		},
	}
}

func printReports(out *printer, reports []workflowtest.Report) {
	var failed int
	for _, r := range reports {
		if r.Passed {
			out.line(0, "ok    %s: %s", r.File, r.Name)
			continue
		}
		failed++
		out.line(0, "FAIL  %s: %s", r.File, r.Name)
		for _, d := range r.Differences {
			out.line(1, "%s:%d: %s", r.File, d.Line, d.What)
			out.line(2, "want: %s\ngot:  %s", d.Want, d.Got)
		}
		if r.Refused == "" {
			out.line(1, "the job went %s and ended %s", strings.Join(r.Route, " -> "), join(": ", string(r.Status), r.Message))
		}
		for _, e := range r.Errors {
			out.line(1, "%s failed: %s", e.Action, join(": ", e.Code, e.Message))
		}
	}
	out.line(0, "%s, %d failed", count(int64(len(reports)), "case"), failed)
}
