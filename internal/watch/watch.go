// Package watch fetches what the monitor's rules judge: Howdah's own attempts from the
// store, applications from YARN, and calls from the NameNode's audit log. Each source
// raises its alerts before it saves its checkpoint, so a crash repeats work and loses
// none, and the store drops the repeats.
package watch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/monitor"
)

// The defaults of [Options].
const (
	DefaultInterval    = 2 * time.Second
	DefaultMaxRequests = 200
)

// Options are a watcher's parts and limits.
type Options struct {
	Home   home.Home
	Store  *store.Store
	Logger *slog.Logger
	Rules  []monitor.Rule
	// Interval is the time between two looks at a source.
	Interval time.Duration
	// Retention is how long alerts are kept.
	Retention time.Duration

	// YARN and Jobs are nil if no cluster is watched.
	YARN *yarn.Client
	Jobs *mapreduce.Reader
	// MaxRequests bounds the requests a second to masters and the history server.
	MaxRequests int

	// AuditLog, if set, is the NameNode's, on this machine. Files, if set, is that NameNode.
	AuditLog string
	Files    dfs.FS
}

// watcher is what the sources share.
type watcher struct {
	Options
	// parents has the [monitor.Subject] of the running action that started an application.
	parents sync.Map
	// deletions has the [monitor.Deletion] that the audit log shows for an application and a
	// user, by both: any client can name any application in its caller context.
	deletions sync.Map
	// waits has the [queueWait] of each application that an action has started.
	waits sync.Map
	// baseConf is the configuration of the first job that was read.
	baseConf atomic.Pointer[map[string]string]
}

// Run watches until ctx ends. A store takes one watcher at a time.
func Run(ctx context.Context, options Options) {
	w := &watcher{Options: options}
	var sources sync.WaitGroup
	defer sources.Wait()
	sources.Go(func() { Repeat(ctx, w.Logger, "watch Howdah's jobs", w.Interval, newOwn(w).poll) })
	sources.Go(func() { Repeat(ctx, w.Logger, "remove old alerts", time.Hour, w.expire) })
	if w.YARN != nil {
		cluster := newCluster(w)
		_ = cluster.resume(ctx) // Its first poll tries again, and reports.
		sources.Go(func() { cluster.run(ctx) })
	}
	if w.AuditLog != "" {
		audit := &audit{watcher: w}
		_, _, _ = audit.resume(ctx) // Likewise.
		sources.Go(func() {
			defer audit.close()
			Repeat(ctx, w.Logger, "follow the audit log", w.Interval, audit.poll)
		})
	}
	// All that happens from here on is judged, by this process or the next.
	w.Logger.Info("monitoring", "cluster", w.YARN != nil, "auditLog", w.AuditLog)
}

// sampleAge lets work that runs once a month gather a history.
const sampleAge = 400 * 24 * time.Hour

// queueWait is how long an application waited, as it was last seen.
type queueWait struct {
	took time.Duration
	seen time.Time
}

func (w *watcher) expire(ctx context.Context) error {
	for id, wait := range w.waits.Range {
		if time.Since(wait.(queueWait).seen) > 24*time.Hour {
			w.waits.Delete(id)
		}
	}
	// An alert's event goes with it, since a monitor that runs alone has no sweeper.
	before := time.Now().Add(-w.Retention)
	return errors.Join(w.Store.ExpireMonitor(before, time.Now().Add(-sampleAge)), w.Store.ExpireAnnouncements(ctx, before))
}

// Repeat calls step now and at each interval, until ctx ends. It logs when failures begin and end.
func Repeat(ctx context.Context, logger *slog.Logger, what string, interval time.Duration, step func(context.Context) error) {
	ticker, state := time.NewTicker(interval), health{logger: logger, what: what}
	defer ticker.Stop()
	for ctx.Err() == nil {
		state.note(ctx, step(ctx))
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// health keeps a long outage to a line in the log now and then.
type health struct {
	logger *slog.Logger
	what   string
	warned time.Time
}

func (h *health) note(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil:
	case err != nil && time.Since(h.warned) > 10*time.Minute:
		h.logger.Warn("the monitor cannot "+h.what+", and keeps trying", "error", err)
		h.warned = time.Now()
	case err == nil && !h.warned.IsZero():
		h.logger.Info("the monitor can " + h.what + " again")
		h.warned = time.Time{}
	}
}

// fired holds the severity that a run's alerts have reached, by rule and key, and spares the store their repeats.
type fired map[[2]string]int

// judge applies every rule to a run, and raises what is new. secrets is called only for that.
func (w *watcher) judge(run *monitor.Run, known fired, secrets func() (secret.Set, error)) error {
	var errs []error
	for _, rule := range w.Rules {
		for _, finding := range guarded(w, rule, func() []monitor.Finding { return rule.Check(run) }) {
			// What a rule leaves open is a warning.
			if finding.Severity.Rank() == 0 {
				finding.Severity = monitor.Warning
			}
			key := [2]string{rule.Name(), finding.Key}
			if known[key] >= finding.Severity.Rank() {
				continue
			}
			hidden, err := secrets()
			if err != nil {
				return errors.Join(append(errs, err)...)
			}
			alert := monitor.Alert{Rule: rule.Name(), Subject: run.Subject, Finding: finding}.Masked(hidden.Hide)
			isNew, err := w.Store.Raise(alert)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			if known[key] = finding.Severity.Rank(); isNew {
				w.Logger.Warn("alert", "rule", alert.Rule, "severity", alert.Severity, "of", alert.ID(), "user", alert.User, "message", alert.Message)
			}
		}
	}
	return errors.Join(errs...)
}

// guarded keeps a faulty rule from ending the server.
func guarded[T any](w *watcher, rule monitor.Rule, call func() []T) []T {
	defer func() {
		if cause := recover(); cause != nil {
			w.Logger.Error("a rule of the monitor has panicked", "rule", rule.Name(), "cause", fmt.Sprint(cause))
		}
	}()
	return call()
}

// maskedAlready is for a run that is read from the store.
func maskedAlready() (secret.Set, error) { return nil, nil }

// starterSlack covers clocks that differ, and work that begins after the job that started it has ended.
const starterSlack = time.Hour

// secretsOf adds to a run's own secrets those of every job of its user that may have
// started it. It can have them under any name, and be seen before its starter has noted it.
func (w *watcher) secretsOf(ctx context.Context, user string, began time.Time, own secret.Set) func() (secret.Set, error) {
	return func() (secret.Set, error) {
		starters, err := w.Store.SecretsSince(ctx, user, began.Add(-starterSlack))
		return starters.Plus(own...), err
	}
}

// pulse tells how long a sign of progress has stayed the same.
type pulse[T comparable] struct {
	sign  T
	since time.Time
}

func (p *pulse[T]) idle(sign T, now time.Time) time.Duration {
	if sign != p.sign || p.since.IsZero() {
		p.sign, p.since = sign, now
	}
	return now.Sub(p.since)
}
