package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/alerts"
	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/metrics"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/watch"
)

func (c *cli) monitorCommand() *cobra.Command {
	var metricsAddress string
	cmd := &cobra.Command{
		Use:   "monitor",
		Short: "Watch this state folder's jobs and the cluster's, and raise alerts",
		Long: "Watch this state folder's jobs and the cluster's, and raise alerts. A server does this too.\n\n" +
			"The rules are set under the key \"monitor\" of the settings file.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			surviveClosedPipes()
			return c.monitorAlone(ctx, metricsAddress)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&metricsAddress, "metrics-listen", "", "serve /metrics, with no credential, at this `address`")
	flags.String("hadoop-conf-dir", "", "the `folder` of Hadoop's site files (HADOOP_CONF_DIR)")
	flags.String("log-level", "info", "debug, info, warn or error")
	flags.String("log-format", "text", "text or json")
	return cmd
}

func (c *cli) monitorAlone(ctx context.Context, metricsAddress string) error {
	logger, err := c.serverLogger()
	if err != nil {
		return err
	}
	h, s, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	startListeners, err := c.listen(ctx, h, s, logger)
	if err != nil {
		return err
	}
	startListeners()
	measures := metrics.New()
	if metricsAddress != "" {
		listener, err := net.Listen("tcp", metricsAddress)
		if err != nil {
			return fmt.Errorf("%w; give --metrics-listen a free address such as 127.0.0.1:11001", err)
		}
		web := &http.Server{Handler: measures.Handler(), ReadHeaderTimeout: 10 * time.Second}
		c.closers = append(c.closers, web.Close)
		go func() { _ = web.Serve(listener) }() // It ends when it is closed.
		logger.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	}
	if err := c.startMonitor(ctx, h, s, logger, measures); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// startMonitor runs the monitor until the command ends. Of the processes that share a state
// folder one watches and sends email, and the others stand by.
func (c *cli) startMonitor(ctx context.Context, h home.Home, s *store.Store, logger *slog.Logger, measures *metrics.Metrics) error {
	settings := c.settings.monitor
	options := watch.Options{
		Home: h, Store: s, Logger: logger, Rules: append(settings.Rules(), c.rules...),
		Interval: settings.Interval, MaxRequests: settings.MaxRequests, AuditLog: settings.AuditLog,
		Retention: time.Duration(cmp.Or(c.settings.RetentionDays, maxRetentionDays)) * 24 * time.Hour,
	}
	if err := c.connectMonitor(&options); err != nil {
		return err
	}
	email, err := c.alertEmail(ctx)
	if err != nil {
		return err
	}
	counter, err := alerts.NewCourier(ctx, s, "", measures.Alerts(options.Rules))
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(ctx)
	lock := flock.New(h.Path("monitor.lock"))
	c.closers = append(c.closers, func() error {
		stop()
		running.Wait()
		return lock.Close()
	})
	deliver := func(what string, courier *alerts.Courier) {
		running.Go(func() { watch.Repeat(ctx, logger, what, min(settings.Interval, time.Second), courier.Deliver) })
	}
	deliver("count alerts", counter)
	running.Go(func() {
		standingBy := sync.OnceFunc(func() { logger.Info("another process monitors this state folder; standing by") })
		watch.Repeat(ctx, logger, "start", settings.Interval, func(ctx context.Context) error {
			if locked, err := lock.TryLock(); !locked {
				standingBy()
				return err
			}
			if email != nil {
				mailer, err := alerts.NewCourier(ctx, s, "email", email)
				if err != nil {
					return err
				}
				deliver("send alerts by email", mailer)
			}
			watch.Run(ctx, options)
			return nil
		})
	})
	return nil
}

// connectMonitor adds the cluster to options.
func (c *cli) connectMonitor(options *watch.Options) error {
	cluster, err := actions.Connect(actions.Site{User: caller(), ConfDir: c.settings.HadoopConfDir, Sandbox: c.settings.Sandbox})
	if err != nil {
		return err
	}
	c.closers = append(c.closers, cluster.Close)
	if options.AuditLog != "" {
		if _, err := os.Stat(options.AuditLog); err != nil {
			return fmt.Errorf("monitor: audit-log: %w; name the NameNode's hdfs-audit.log, on this machine", err)
		}
		if root := cluster.DefaultFS; root.Scheme != "" && !root.IsLocal() {
			if options.Files, _, err = cluster.Files.Resolve(root.WithName("/user")); err != nil {
				return err
			}
		}
	}
	if cluster.YARN != nil && c.settings.monitor.Cluster {
		options.YARN = cluster.YARN
		options.Jobs, err = mapreduce.NewReader(hadoop.NewConf(cluster.Conf), caller())
	}
	return err
}

// alertEmail returns nil if the settings name no recipient.
func (c *cli) alertEmail(ctx context.Context) (alerts.Receiver, error) {
	to := c.settings.monitor.Email
	if len(to) == 0 {
		return nil, nil
	}
	mailer, err := c.mailer()
	if err != nil {
		return nil, err
	}
	send, err := mailer.Alerter(ctx, to, c.settings.Sandbox)
	if err != nil {
		return nil, fmt.Errorf("monitor: email must be a list of addresses: %w", errors.Unwrap(err))
	}
	return alerts.Email(send), nil
}

// withHistory gives an action's history to the guard against mass deletes.
func withHistory(s *store.Store) func(context.Context, *store.Job, string, *actions.Work) error {
	return func(ctx context.Context, job *store.Job, action string, work *actions.Work) (err error) {
		if shared := work.Policy.Screen; shared != nil && shared.MassDelete != nil && len(work.Block) > 0 {
			own := *shared
			own.Earlier, err = s.Samples(ctx, watch.ActionSeries(job.User, job.Name, action), "")
			work.Policy.Screen = &own
		}
		return err
	}
}
