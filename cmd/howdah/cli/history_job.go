package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/feed"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
)

// readJobHistory reads one job's events or, with no id, every job's from now on.
func readJobHistory(ctx context.Context, s service.Service, id string, out eventSink) error {
	if _, onYARN := mapreduce.ApplicationID(id); onYARN {
		return readHadoopHistory(ctx, s, id, out)
	}
	if call := (jobCall{Service: s, ctx: ctx, id: id}); call.scheduled() {
		return readScheduleHistory(call, out)
	}
	query := &store.FeedQuery{Job: id}
	ended := make(chan error, 1)
	if id == "" {
		query.After = store.FromNow
	} else if out.follow {
		go func() { ended <- s.Wait(ctx, id) }()
	}
	var waitErr error
	for last := !out.follow; ; {
		if err := cmp.Or(history.Copy(out, s.Feed(ctx, query)), out.flush()); err != nil || last {
			return cmp.Or(err, waitErr)
		}
		select {
		case waitErr = <-ended:
			last = true
		case <-time.After(feed.Poll):
		}
	}
}

// hadoopPoll is the least pause between two reads of a job on YARN.
const hadoopPoll = time.Second

// readHadoopHistory reads a job on YARN, and its alerts. Hadoop has only a job's present
// state, so to follow one is to read it again and print what is new.
func readHadoopHistory(ctx context.Context, s service.Service, id string, out eventSink) error {
	type identity struct {
		what          history.Type
		task, attempt string
	}
	printed, alerts := map[identity]bool{}, &store.FeedQuery{Job: mapreduce.JobID(id)}
	for seq, ended := int64(0), false; ; {
		began := time.Now()
		for event, err := range s.History(ctx, id, 0) {
			key := identity{event.Type, event.Task, event.TaskAttempt}
			if err == nil && !printed[key] {
				seq++
				event.Seq, ended = seq, event.Kind == history.KindJob && event.Type == history.Finished
				err = out.Write(event)
			}
			if err != nil {
				return err
			}
			if out.follow {
				printed[key] = true
			}
		}
		if err := cmp.Or(history.Copy(out, s.Feed(ctx, alerts)), out.flush()); err != nil || ended || !out.follow {
			return err
		}
		time.Sleep(max(hadoopPoll, 4*time.Since(began))) // A job of thousands of tasks is asked less often.
	}
}
