package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/notify"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/internal/runner/cluster"
	localrunner "github.com/howdah-project/howdah/internal/runner/local"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/workflows"
)

const launcherName = "howdah-launcher"

// noticeGrace is how long a process that is ending waits for its last notifications.
const noticeGrace = 5 * time.Second

func (c *cli) loader() (*app.Loader, error) {
	policy := fs.Policy{
		SkipTrash: c.settings.SkipTrash,
		Screen:    fs.ScreenOf(c.settings.monitor.Builtin),
		Protected: []fs.Protected{{Path: service.RealPath(c.settings.Home), What: "Howdah's own state", Within: true}},
	}
	for _, written := range c.settings.ProtectedPaths {
		p, err := dfs.ParsePath(strings.TrimSpace(written))
		if err != nil || !p.IsAbs() || strings.ContainsAny(strings.ReplaceAll(p.Name+"/", "/*/", "/"), "*?[{") {
			return nil, fmt.Errorf("the protected path %q must be absolute, with no wildcard but * for a whole segment", written)
		}
		policy.Protected = append(policy.Protected, fs.Protected{Path: p, What: "a path that the operator protects", Within: true})
	}
	return &app.Loader{Catalog: c.catalog, Policy: policy}, nil
}

// site returns the cluster of a job that this process starts for user.
func (c *cli) site(user string) actions.Site {
	return actions.Site{User: user, ConfDir: c.settings.HadoopConfDir, Sandbox: c.settings.Sandbox, Runner: c.settings.Runner, ShareLib: c.settings.ShareLib}
}

// caller is the user, as Hadoop's own tools find it.
func caller() string {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return cmp.Or(os.Getenv("USER"), fmt.Sprint("uid", os.Getuid()))
}

func (c *cli) launcher() (string, error) {
	if c.settings.Launcher != "" {
		return c.settings.Launcher, nil
	}
	self, err := os.Executable()
	return filepath.Join(filepath.Dir(self), launcherName), err
}

// openStore opens this machine's state, until the command ends.
func (c *cli) openStore(ctx context.Context) (home.Home, *store.Store, error) {
	h, err := home.Open(c.settings.Home)
	if err != nil {
		return h, nil, err
	}
	s, err := store.Open(ctx, h.Store())
	if err == nil {
		c.closers = append(c.closers, s.Close)
	}
	return h, s, err
}

// localWith starts an engine on this machine's state, until the command ends.
// The caller may set the options that are not parts.
func (c *cli) localWith(ctx context.Context, options engine.Options) (local service.Local, err error) {
	if options.Loader, err = c.loader(); err != nil {
		return local, err
	}
	mailer, err := c.mailer()
	if err != nil {
		return local, err
	}
	options.Loader.Catalog.Types = maps.Clone(c.catalog.Types)
	options.Loader.Catalog.Types[workflows.TypeEmail] = actions.EmailType(mailer.Send)
	if options.Home, options.Store, err = c.openStore(ctx); err != nil {
		return local, err
	}
	options.Amend = withHistory(options.Store)
	options.Loader.Uploads = func(user, name string) bool { return strings.HasPrefix(name, options.Home.Uploads(user)) }
	binary, err := c.launcher()
	if err != nil {
		return local, err
	}
	// Both, since a job keeps the runner that it was submitted with.
	options.Runner = runner.Choice{
		Local:   localrunner.New(localrunner.Options{Launcher: binary, Scratch: options.Home.Work(), Cache: options.Home.Cache(), MaxLaunchers: c.settings.MaxLaunchers}),
		Cluster: cluster.New(cluster.Options{Launcher: binary, MaxLaunchers: c.settings.MaxLaunchers, Lease: c.settings.Lease}),
	}
	c.closers = append(c.closers, options.Runner.Close)
	options.Connect, options.MaxLaunchers = actions.Connect, c.settings.MaxLaunchers
	if options.Logger == nil {
		options.Logger = slog.New(slog.NewTextHandler(c.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	notifier, observe := notify.New(notify.Options{Logger: options.Logger}), options.Observe
	c.closers = append(c.closers, func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noticeGrace)
		defer cancel()
		return notifier.Close(ctx)
	})
	deliver, err := c.listen(ctx, options.Home, options.Store, options.Logger)
	if err != nil {
		return local, err
	}
	if options.Served { // Any other process serves the listeners only once it has changed a job.
		deliver()
	}
	options.Observe = func(update engine.Update) {
		deliver()
		if notifier.Observe(update); observe != nil {
			observe(update)
		}
	}
	// Whoever can open the state folder can do anything to it.
	local.Caller, local.Site = auth.Identity{User: caller(), Admin: true}, c.site("")
	if local.Engine, err = engine.New(options); err == nil {
		c.closers = append(c.closers, local.Close)
	}
	return local, err
}

func (c *cli) local(ctx context.Context) (service.Local, error) {
	return c.localWith(ctx, engine.Options{})
}

// service returns where jobs are read and steered: the server that the settings name,
// or else this machine's state.
func (c *cli) service(ctx context.Context) (service.Service, error) {
	if c.settings.URL != "" {
		return c.remote()
	}
	return c.local(ctx)
}

// storeCommand makes a command that works on the state folder's store, and never through a server.
func (c *cli) storeCommand(use, short string, args int, run func(*cobra.Command, *store.Store, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args), RunE: func(cmd *cobra.Command, args []string) error {
		if c.settings.URL != "" {
			if named, err := c.remote(); err != nil || named.own == nil {
				return cmp.Or(err, fmt.Errorf("%s works on the state folder %s, whose server is not the one at %s; "+
					"run it on that server's machine, or unset HOWDAH_URL", cmd.CommandPath(), c.settings.Home, c.settings.URL))
			}
		}
		_, s, err := c.openStore(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd, s, args)
	}}
}

// runsHere reports whether this process has taken on a job, which then needs it to stay.
func runsHere(s service.Service) bool {
	local, ok := s.(service.Local)
	return ok && local.Counts().Taken > 0
}
