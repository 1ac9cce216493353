package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
)

const launcherName = "howdah-launcher"

// hostPath names a file on the real disk, which in a sandbox takes an authority.
func hostPath(name string) dfs.Path {
	return dfs.Path{Scheme: "file", Authority: "localhost", Name: name}
}

func (c *cli) loader() (*app.Loader, error) {
	policy := fs.Policy{
		SkipTrash: c.settings.SkipTrash,
		Protected: []fs.Protected{{Path: hostPath(c.settings.Home), What: "Howdah's own state", Within: true}},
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
	return actions.Site{User: user, ConfDir: c.settings.HadoopConfDir, Sandbox: c.settings.Sandbox}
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

// openEngine starts an engine on this machine's state, until the command ends.
// The caller may set the options that are not parts.
func (c *cli) openEngine(ctx context.Context, options engine.Options) (*engine.Engine, error) {
	var err error
	if options.Loader, err = c.loader(); err != nil {
		return nil, err
	}
	if options.Home, err = home.Open(c.settings.Home); err != nil {
		return nil, err
	}
	if options.Store, err = store.Open(ctx, options.Home.Store()); err != nil {
		return nil, err
	}
	c.closers = append(c.closers, options.Store.Close)
	binary, err := c.launcher()
	if err != nil {
		return nil, err
	}
	options.Runner = runner.NewLocal(runner.LocalOptions{Launcher: binary, Scratch: options.Home.Work(), MaxLaunchers: c.settings.MaxLaunchers})
	c.closers = append(c.closers, options.Runner.Close)
	options.Connect = actions.Connect
	if options.Logger == nil {
		options.Logger = slog.New(slog.NewTextHandler(c.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	e, err := engine.New(options)
	if err == nil {
		c.closers = append(c.closers, e.Close)
	}
	return e, err
}

func (c *cli) local(ctx context.Context) (service.Local, error) {
	e, err := c.openEngine(ctx, engine.Options{})
	return service.Local{Engine: e, Caller: caller()}, err
}

// service returns where jobs are read and steered.
func (c *cli) service(ctx context.Context) (service.Service, error) { return c.local(ctx) }

// runsHere reports whether this process has taken on a job, which then needs it to stay.
func runsHere(s service.Service) bool {
	local, ok := s.(service.Local)
	return ok && local.Counts().Taken > 0
}
