package cli

import (
	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/doctor"
)

func (c *cli) doctorCommand() *cobra.Command {
	var queue string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings against this machine and the cluster, and say what to fix",
		Long: "Check the settings against this machine and the cluster, and say what to fix.\n" +
			"It changes nothing, but for probe files that it removes. The exit status is 1 if a check fails.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			launcher, err := c.launcher()
			if err != nil {
				return err
			}
			report := doctor.Run(cmd.Context(), doctor.Options{
				Home: c.settings.Home, Launcher: launcher, ConfDir: c.settings.HadoopConfDir, User: caller(),
				Runner: c.settings.Runner, Queue: queue, Sandbox: c.settings.Sandbox,
			})
			failed := report.Count(doctor.Failed) > 0
			value := struct {
				OK       bool          `json:"ok"`
				Findings doctor.Report `json:"findings"`
			}{!failed, report}
			return failedIf(failed, c.result(value, func(out *printer) { printFindings(out, report) }))
		},
	}
	addRunnerFlags(cmd)
	cmd.Flags().StringVar(&queue, "queue", "", "check this YARN `queue` instead of the default one")
	return cmd
}

func printFindings(out *printer, report doctor.Report) {
	for _, finding := range report {
		out.row(string(finding.Status), finding.Check, finding.Detail)
		if finding.Fix != "" {
			out.row("", "", "fix: "+finding.Fix)
		}
	}
	out.line(0, "\n%s, %s", count(int64(report.Count(doctor.Failed)), "failure"), count(int64(report.Count(doctor.Warning)), "warning"))
}
