package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/plan"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/launcher"
	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

func (c *cli) planCommand() *cobra.Command {
	var properties propertyFlags
	var options plan.Options
	var runs runFlags
	cmd := &cobra.Command{
		Use:   "plan [APP]",
		Short: "Show what a workflow would run, destroy and create, or a coordinator's runs, changing nothing",
		Long: "Show what a workflow would run, destroy and create, changing nothing.\n" +
			"For a coordinator or a bundle, list the runs with their inputs, present or missing.\n" +
			"The exit status is 1 if a guard would refuse an operation, or a run would fail.\n\n" + applicationHelp + "\n\n" + kindHelp,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			planner, err := runs.planner()
			if err != nil {
				return err
			}
			submission, kind, err := properties.anySubmission(args, c.onThisHost)
			if err != nil {
				return err
			}
			if submission.Site, err = c.siteDefaults(); err != nil {
				return err
			}
			loader, err := c.loader()
			if err != nil {
				return err
			}
			site := c.site(submission.Properties.Get(workflows.UserProperty))
			if _, err := os.Stat(site.Sandbox); site.Sandbox != "" && errors.Is(err, fs.ErrNotExist) {
				c.say("The sandbox %s does not exist yet, so it counts as empty.", site.Sandbox)
				if site.Sandbox, err = os.MkdirTemp("", "howdah-plan-"); err != nil {
					return err
				}
				defer os.Remove(site.Sandbox)
			}
			cluster, err := actions.Connect(site)
			if err != nil {
				return err
			}
			defer cluster.Close()
			planner.Loader, planner.Cluster, planner.Options = loader, cluster, options
			switch kind {
			case workflows.KindCoordinator:
				return c.planCoordinator(cmd.Context(), planner, submission)
			case workflows.KindBundle:
				return c.planBundle(cmd.Context(), planner, submission)
			default:
				return c.planWorkflow(cmd.Context(), planner, submission)
			}
		},
	}
	properties.register(cmd)
	runs.register(cmd)
	addSiteFlags(cmd)
	cmd.Flags().BoolVar(&options.Origins, "origins", false, "list every property, with where its value comes from")
	return cmd
}

func (c *cli) planWorkflow(ctx context.Context, planner plan.Planner, submission workflows.Submission) error {
	survey, warnings, err := planner.Loader.Vet(ctx, planner.Cluster, submission)
	if err != nil {
		return err
	}
	c.warn(warnings)
	p := plan.Make(ctx, survey, planner.Options)
	return failedIf(p.Refusals() > 0, c.result(p, func(out *printer) {
		printPlan(out, 0, p)
		out.line(0, "\nNothing was changed. Counts are as things stand now, before any action has run.")
		if refusals := p.Refusals(); refusals > 0 {
			out.line(0, "Guards would refuse %s.", count(int64(refusals), "operation"))
		}
	}))
}

var reachedText = map[workflows.Certainty]string{
	workflows.Maybe: "on a branch that the run decides", workflows.OnError: "only after an error", workflows.Never: "not reached with these properties",
}

const runTimeText = "${...} is known only at run time"

func printPlan(out *printer, depth int, p *plan.Plan) {
	out.line(depth, "%s  (%s, as %s)", p.AppName, p.AppPath, p.User)
	printProperties(out, depth+1, p.Properties)
	for _, note := range p.Notes {
		out.line(depth+1, "note: %s", note)
	}
	for _, n := range p.Actions {
		var retries string
		if n.RetryMax > 0 {
			retries = fmt.Sprint("retry-max ", n.RetryMax)
		}
		out.line(depth, "\n%s  (%s)", n.Name, join("; ", n.Type, reachedText[n.Reached], retries))
		printNode(out, depth+1, n)
	}
}

func printNode(out *printer, depth int, n plan.Node) {
	for _, op := range n.Operations {
		printOperation(out, depth, op)
	}
	if n.Command != nil {
		out.line(depth, "run %s", commandLine(n.Command))
	}
	for _, pair := range n.Env {
		out.line(depth+1, "with %s", pair)
	}
	for _, file := range n.Files {
		out.line(depth+1, "with %s from %s", file.Name, file.Source)
	}
	if n.AppPath != "" && n.SubWorkflow == nil {
		out.line(depth, "run the workflow %s, which is not looked into here", n.AppPath)
	}
	switch {
	case n.Type == "decision":
		out.line(depth, "go to %s", cmp.Or(n.Transition, "a node that is known only at run time"))
	case n.Type == "kill":
		out.line(depth, "stop with: %s", n.Message)
	case n.RunTime:
		out.line(depth, "(%s)", runTimeText)
	}
	printProperties(out, depth, n.Configuration)
	for _, note := range n.Notes {
		out.line(depth, "note: %s", note)
	}
	if n.SubWorkflow != nil {
		printPlan(out, depth, n.SubWorkflow)
	}
}

// commandLine quotes as a shell would, but leaves expressions and masks readable.
func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = shellquote.Join(word); strings.Contains(word, "${") || strings.Contains(word, secret.Mask) {
			quoted[i] = strconv.Quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

// maxEffectsShown is for one operation. --json has them all.
const maxEffectsShown = 50

func printOperation(out *printer, depth int, op plan.Operation) {
	verb, noun := join(" ", string(op.Op), op.Value), "path"
	written := verb + " " + join(" -> ", op.Path, op.Target)
	isDelete := op.Op == prepare.KindDelete
	var lines []string
	var files, bytes int64
	for _, effect := range op.Effects {
		line := describeChange(isDelete, launcher.EventOf(effect).Change)
		if isDelete && !effect.Unchanged && effect.Trash == "" && (effect.Partitions == 0 || effect.Files > 0) {
			line += " for good"
		}
		if effect.Partitions > 0 {
			noun = "partition"
		}
		lines, files, bytes = append(lines, line), files+effect.Files, bytes+effect.Bytes
	}
	switch {
	case op.Guard == prepare.RuleMovedData:
		out.line(depth, "%s\n  unless an earlier action makes the source, %s", written, op.Error)
	case op.Guard != "":
		out.line(depth, "%s\n  %s", written, strings.Replace(op.Error, "refused by", "REFUSED by", 1))
	case op.RunTime:
		out.line(depth, "%s (known only at run time)", written)
	case op.Error != "":
		out.line(depth, "%s\n  would fail as things stand: %s", written, op.Error)
	case len(lines) == 0:
		out.line(depth, "%s (matches nothing now)", written)
	case len(lines) == 1:
		out.line(depth, "%s %s", verb, lines[0])
	default:
		out.line(depth, "%s %s, %s:", verb, describeChange(isDelete, history.Change{Path: op.Path, Target: op.Target, Files: files, Bytes: bytes}), count(int64(len(lines)), noun))
		for _, line := range lines[:min(len(lines), maxEffectsShown)] {
			out.line(depth+1, "%s", line)
		}
		if len(lines) > maxEffectsShown {
			out.line(depth+1, "and %d more, which --json lists", len(lines)-maxEffectsShown)
		}
	}
}

func printProperties(out *printer, depth int, properties []plan.Property) {
	for _, p := range properties {
		out.line(depth, "%s = %s  [%s]", p.Name, p.Value, p.Origin)
	}
}
