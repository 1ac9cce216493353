package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/workflows"
)

// submitFlags are those of submit, besides -c and -D.
type submitFlags struct {
	wait, noStart, upload bool
	as                    string
}

func (c *cli) submitCommand() *cobra.Command {
	var properties propertyFlags
	var flags submitFlags
	cmd := &cobra.Command{
		Use:   "submit [APP]",
		Short: "Give a workflow, a coordinator or a bundle to the server, and print the job's id",
		Long: "Give a workflow, a coordinator or a bundle to the server, and print the job's id.\n\n" +
			"The server is the one at --url, or else this state folder's, or else the one at the\n" +
			"default address. A local APP is uploaded, unless the server is this state folder's.\n\n" + applicationHelp,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("as") && flags.as == "" {
				return errors.New("--as names no user")
			}
			submission, kind, err := properties.anySubmission(args, dfs.LocalPath)
			if err != nil {
				return err
			}
			return c.submit(cmd.Context(), kind, submission.Properties, flags)
		},
	}
	properties.register(cmd)
	cmd.Flags().BoolVar(&flags.wait, "wait", false, "show progress until the job ends; the exit status is 1 unless it succeeded")
	cmd.Flags().BoolVar(&flags.noStart, "no-start", false, "leave the job in PREP, for howdah start")
	cmd.Flags().BoolVar(&flags.upload, "upload", false, "upload a local APP even to this state folder's server")
	cmd.Flags().StringVar(&flags.as, "as", "", "run the job as this `user` (for admins)")
	return cmd
}

func (c *cli) submit(ctx context.Context, kind workflows.Kind, properties workflows.Properties, flags submitFlags) error {
	// A bundle is left to its kick-off time, which a start would override.
	if flags.noStart && kind != workflows.KindWorkflow {
		return fmt.Errorf("--no-start is for a workflow; a %s starts by itself, at the time that it names", kind)
	}
	to, err := c.remote()
	if err != nil {
		return err
	}
	if c.settings.Sandbox != "" && (to.own == nil || to.own.Sandbox == "") {
		return errors.New("a sandbox is set, and the server may use the real cluster; rehearse with howdah run, or unset the sandbox")
	}
	to.As = flags.as
	if user := properties[workflows.UserProperty]; user.Origin == originFlag && user.Value != flags.as {
		c.say("warning: -D %s does not choose whom a server runs the job as; the token does, or an admin's --as", workflows.UserProperty)
	}
	delete(properties, workflows.UserProperty)
	if err := c.deliver(ctx, to, properties, kind.PathProperty(), flags.upload); err != nil {
		return err
	}
	accepted, err := to.Submit(ctx, service.Submission{Properties: properties, Start: !flags.noStart && kind != workflows.KindBundle})
	if err != nil {
		return err
	}
	c.warn(accepted.Warnings)
	// The id comes first, so that a script has it whatever becomes of the wait.
	if !flags.wait || !c.json {
		err = c.result(accepted, func(out *printer) { out.line(0, "%s", accepted.ID) })
		c.stdout = c.stderr
	}
	if err != nil || !flags.wait {
		return err
	}
	if call := (jobCall{Service: to, ctx: ctx, id: accepted.ID}); call.scheduled() {
		return c.attendSchedule(call)
	}
	return c.attend(ctx, to, accepted.ID, 0, catchInterrupts())
}

// deliver points the properties at where the server finds a local APP. Another server
// gets a copy even if it has the same path, since that may hold something else there.
func (c *cli) deliver(ctx context.Context, to *remote, properties workflows.Properties, key string, upload bool) error {
	written := properties[key]
	p, err := dfs.ParsePath(written.Value)
	if written.Origin != originArgument || err != nil || !p.IsLocal() {
		return nil //nolint:nilerr // The server says what is wrong with a path that it is to read.
	}
	// With a token or --as the job may be no admin's, and then cannot name the server's disk.
	if to.own != nil && !upload && c.settings.Token == "" && to.As == "" {
		p = service.HostPath(actions.Site{Sandbox: to.own.Sandbox}, p.Name)
	} else {
		folder, file := p.Name, ""
		if info, err := os.Stat(folder); err == nil && !info.IsDir() {
			folder, file = filepath.Split(folder)
		}
		if p, err = to.Upload(ctx, folder); err != nil {
			return err
		}
		p = p.Join(file)
		c.say("Uploaded %s to the server's %s", folder, p.Name)
	}
	properties.Set(key, p.String(), written.Origin)
	return nil
}
