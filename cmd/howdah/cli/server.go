package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/internal/api"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/metrics"
	"github.com/howdah-project/howdah/internal/retention"
	"github.com/howdah-project/howdah/internal/server"
)

func (c *cli) serverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "server",
		Short: "Run jobs for Oozie's clients and for howdah submit",
		Long: "Run jobs for Oozie's clients and for howdah submit. Oozie's REST API is at /oozie.\n\n" +
			"The first start writes the admin's token to the state folder's file \"token\".\n" +
			"SIGTERM stops the server and leaves running actions to the next one.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // A second signal ends the process at once.
			surviveClosedPipes()
			return c.serve(ctx)
		},
	}
	flags := cmd.Flags()
	flags.String("listen", server.DefaultAddress, "the `address` to listen on; port 0 takes a free one")
	flags.String("tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`")
	flags.String("tls-key", "", "the PEM `file` of the certificate's key")
	flags.Bool("allow-plain-http", false, "listen beyond loopback without TLS")
	flags.Bool("trust-callers", false, "let anybody who can connect act as any user, with no token, as Oozie does")
	flags.Int("max-jobs", defaultMaxJobs, "refuse new jobs while this many are unfinished")
	flags.Int("retention-days", defaultRetentionDays, "remove jobs this many days after their end; 0 keeps them")
	flags.String("log-level", "info", "debug, info, warn or error")
	flags.String("log-format", "text", "text or json")
	offer(cmd, "log-level", "debug", "info", "warn", "error")
	offer(cmd, "log-format", "text", "json")
	addSiteFlags(cmd)
	addRunnerFlags(cmd)
	return cmd
}

func (c *cli) serve(ctx context.Context) error {
	s := c.settings
	logger, err := c.serverLogger()
	if err != nil {
		return err
	}
	maxUpload, err := humanize.ParseBytes(s.MaxUpload)
	if err != nil || maxUpload == 0 || maxUpload > math.MaxInt64/2 {
		return fmt.Errorf("max-upload is %q; give a size such as 256MiB", s.MaxUpload)
	}
	binary, err := c.launcher()
	if err == nil {
		_, err = exec.LookPath(binary)
	}
	if err != nil {
		return fmt.Errorf("%w; put %s beside howdah, or name it with the setting launcher", err, launcherName)
	}
	h, err := home.Open(s.Home)
	if err != nil {
		return err
	}
	srv, err := server.Open(ctx, h, server.Listening{Address: s.Listen, CertFile: s.TLSCert, KeyFile: s.TLSKey, AllowPlain: s.AllowPlainHTTP})
	if err != nil {
		return err
	}
	c.closers = append(c.closers, srv.Close)
	if os.Getenv("GOGC") == "" { // Most of a busy server's heap is waiting jobs, which need no headroom.
		debug.SetGCPercent(75)
	}
	measures := metrics.New()
	local, err := c.localWith(ctx, engine.Options{Logger: logger, Served: true, MaxJobs: s.MaxJobs, Observe: func(update engine.Update) {
		measures.Observe(update)
		if job := update.Job; job.Status.Ended() {
			logger.Info("job ended", "job", job.ID, "name", job.Name, "user", job.User, "status", job.Status)
		}
	}})
	if err != nil {
		return err
	}
	measures.Watch(local.Counts)
	if local.Defaults, err = c.readOozieSite(func(text string) { logger.Info(text) }); err != nil {
		return err
	}
	// A mistake in the cluster's settings stops the start, rather than refuse every job.
	if _, err := local.Cluster(c.site(local.Caller.User)); err != nil {
		return err
	}
	if err := c.startMonitor(ctx, h, local.Store, logger, measures); err != nil {
		return err
	}
	hosts := s.Hosts
	if name, err := os.Hostname(); err == nil {
		hosts = append(hosts, name)
	}
	// With every job kept, there are still uploads that no job came to use.
	age := time.Duration(cmp.Or(s.RetentionDays, maxRetentionDays)) * 24 * time.Hour
	sweeper := retention.Sweeper{Home: h, Store: local.Store, Logger: logger, Age: age}
	var sweeping sync.WaitGroup
	defer sweeping.Wait()
	sweepCtx, stop := context.WithCancel(ctx)
	defer stop()
	sweeping.Go(func() { sweeper.Run(sweepCtx) })
	return srv.Serve(ctx, api.Options{
		Service: local, TrustCallers: s.TrustCallers, Hosts: hosts, MaxUpload: int64(maxUpload),
		Version: version(), Logger: logger, Metrics: measures,
	})
}

func (c *cli) serverLogger() (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(c.settings.LogLevel)) != nil {
		return nil, fmt.Errorf("log-level is %q; give debug, info, warn or error", c.settings.LogLevel)
	}
	switch options := (&slog.HandlerOptions{Level: level}); c.settings.LogFormat {
	case "text":
		return slog.New(slog.NewTextHandler(c.stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(c.stderr, options)), nil
	}
	return nil, fmt.Errorf("log-format is %q; give text or json", c.settings.LogFormat)
}
