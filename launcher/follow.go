package launcher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
	"github.com/howdah-project/howdah/internal/outage"
)

const (
	// childPoll is how often YARN is asked for a running program's applications.
	childPoll = 2 * time.Second
	// lastLook bounds the look for applications on which no verdict depends.
	lastLook = 2 * time.Second
	// reportPoll and reportLimit are for a job's end, and for its arrival at the history server.
	reportPoll  = 500 * time.Millisecond
	reportLimit = 2 * time.Minute
)

// brood follows the YARN applications that one attempt's program starts.
type brood struct {
	*attempt
	// earlier are the applications of earlier attempts.
	earlier []yarn.Application
	stop    func()
}

// followChildren records the program's applications as they appear, until stop is
// called. may reports whether there can be any yet.
func (a *attempt) followChildren(ctx context.Context, may func() bool) (*brood, error) {
	b := &brood{attempt: a}
	if a.Cluster.YARN != nil && a.spec.Main.Children.MustSucceed && b.count() > 1 {
		if err := a.patiently(ctx, func() (err error) {
			b.earlier, err = a.dir.children(ctx)
			return err
		}); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	var polling sync.WaitGroup
	polling.Go(func() {
		for pause(ctx, childPoll) == nil {
			if may() {
				_, _ = b.look(ctx) // The next look may succeed.
			}
		}
	})
	b.stop = func() { cancel(); polling.Wait() }
	return b, nil
}

// count numbers the attempt among the action's, from 1.
func (a *attempt) count() int { return a.name.Number + a.name.Restart }

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// look returns the attempt's applications, and records them.
func (b *brood) look(ctx context.Context) ([]yarn.Application, error) {
	children, err := b.dir.children(ctx)
	began := b.spool.snapshot().MainStarted
	children = slices.DeleteFunc(children, func(child yarn.Application) bool {
		if b.spec.Main.Children.MustSucceed { // A verdict cannot rest on two machines' clocks.
			return slices.ContainsFunc(b.earlier, func(e yarn.Application) bool { return e.ID == child.ID })
		}
		return b.count() > 1 && child.Ended() && child.Started.Before(began)
	})
	slices.SortFunc(children, func(x, y yarn.Application) int { return x.Started.Compare(y.Started) })
	for _, child := range children {
		if !slices.Contains(b.spool.snapshot().Children, child.ID) {
			b.spool.update(func(p *Progress) { p.Children = append(slices.Clip(p.Children), child.ID) })
		}
	}
	return children, err
}

// judge takes a last look once the program has ended, and fails the attempt if its applications do.
func (b *brood) judge(ctx context.Context) error {
	policy := b.spec.Main.Children
	if !policy.MustSucceed || ctx.Err() != nil || b.result.Outcome != "" {
		brief, cancel := context.WithTimeout(b.lasting, lastLook)
		defer cancel()
		children, _ := b.look(brief) // The verdict stands without them.
		b.result.Again = b.result.Outcome == Failed && slices.ContainsFunc(children, b.wouldRetry)
		return nil
	}
	children, err := b.await(ctx)
	if err != nil {
		return err
	}
	for _, child := range children {
		if child.Ended() && (child.FinalStatus == yarn.Failed || child.FinalStatus == yarn.Killed) {
			b.fail(actions.Failure{
				Code: actions.CodeLauncher, Again: b.wouldRetry(child),
				Message: strings.TrimSuffix(fmt.Sprintf("the child application %s ended as %s: %.2000s", child.ID, child.FinalStatus, strings.TrimSpace(child.Diagnostics)), ": "),
			})
			return nil
		}
	}
	if policy.CountersCode == "" {
		return nil
	}
	if err := b.addCounters(ctx, children); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		// The work is done, and a retry would delete it only to fail in the same way.
		b.fail(actions.Failure{Code: policy.CountersCode, Final: true, Message: fmt.Sprintf("the job succeeded, but %v; check the MapReduce history server", err)})
	}
	return nil
}

// await returns the applications, once they have ended if the program asks for that.
// It outwaits any outage: the applications may well outlive it.
func (b *brood) await(ctx context.Context) (children []yarn.Application, err error) {
	for {
		err = outage.Wait(ctx, b.spool.waiting, func() error {
			children, err = b.look(ctx)
			return err
		})
		switch {
		case err != nil || !b.spec.Main.Children.Await:
			return children, err
		case len(children) == 0:
			return nil, errors.New("the ResourceManager of the site files does not know the job that was submitted; make <resource-manager> name that one")
		case !slices.ContainsFunc(children, func(child yarn.Application) bool { return !child.Ended() }):
			return children, nil
		}
		if err := pause(ctx, reportPoll); err != nil {
			return nil, err
		}
	}
}

// wouldRetry reports whether YARN would have started the application again, had the
// action not turned that off. A MapReduce master that reports its job's failure is not.
func (b *brood) wouldRetry(child yarn.Application) bool {
	left := b.stage.Attempts > 1 && b.count()%b.stage.Attempts != 0
	return left && (child.State == yarn.StateFailed || child.FinalStatus == yarn.Failed && child.Type != mapReduceType)
}

const mapReduceType = "MAPREDUCE"

func (b *brood) addCounters(ctx context.Context, children []yarn.Application) error {
	site := hadoop.NewConf(b.Cluster.Conf)
	children = slices.DeleteFunc(children, func(child yarn.Application) bool { return child.Type != mapReduceType })
	if len(children) == 0 {
		return nil
	}
	if site.First("mapreduce.jobhistory.address", "mapreduce.jobhistory.webapp.address", "mapreduce.jobhistory.webapp.https.address") == "" {
		b.result.Message = "the action has no counters, since the site files name no history server; set mapreduce.jobhistory.address"
		return nil
	}
	reader, err := mapreduce.NewReader(site, b.Cluster.User)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, reportLimit)
	defer cancel()
	defer b.spool.waiting("")
	for _, child := range children {
		counters, err := reader.Counters(ctx, child.ID)
		for err != nil {
			last := fmt.Errorf("the counters of %s cannot be read: %w", mapreduce.JobID(child.ID), err)
			if b.spool.waiting(last.Error()); pause(ctx, reportPoll) != nil {
				return last
			}
			counters, err = reader.Counters(ctx, child.ID)
		}
		b.spool.update(func(p *Progress) {
			for group, values := range counters {
				for name, value := range values {
					p.add(group, name, value)
				}
			}
		})
	}
	return nil
}
