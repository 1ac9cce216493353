package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/monitor"
)

// SampledRun is a successful run, for the history of its series.
type SampledRun struct {
	// Series is the same for runs of the same work, and Run tells them apart.
	Series, Run string
	Ended       time.Time
	monitor.Sample
}

// SaveCheckpoint stores, as JSON, how far a part of the monitor has got, together with
// the runs that it has seen on the way. A run that is stored again counts once.
func (s *Store) SaveCheckpoint(name string, checkpoint any, runs ...SampledRun) error {
	data, err := json.Marshal(checkpoint)
	if err != nil {
		return err
	}
	samples, series := make([]string, len(runs)), map[string]bool{}
	for i, run := range runs {
		sample, err := json.Marshal(run.Sample)
		if err != nil {
			return err
		}
		samples[i], series[run.Series] = string(sample), true
	}
	return s.writer.do(func(tx *transaction) error {
		tx.exec(`INSERT INTO monitor_checkpoints (name, record) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET record = excluded.record`, name, string(data))
		for i, run := range runs {
			tx.exec(`INSERT INTO monitor_samples (series, run, ended_ms, record) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
				run.Series, run.Run, run.Ended.UnixMilli(), samples[i])
		}
		for name := range series {
			tx.exec(`DELETE FROM monitor_samples WHERE series = $1 AND run NOT IN
				(SELECT run FROM monitor_samples WHERE series = $1 ORDER BY ended_ms DESC LIMIT $2)`, name, monitor.MaxSamples)
		}
		return nil
	})
}

// Checkpoint reads what was last saved under name, and reports whether anything was.
func (s *Store) Checkpoint(ctx context.Context, name string, into any) (bool, error) {
	scan := func(rows *sql.Rows) (struct{}, error) { return struct{}{}, scanRecord(rows, into) }
	found, err := collect(ctx, s.db, scan, `SELECT record FROM monitor_checkpoints WHERE name = ?`, name)
	return len(found) > 0, err
}

// Samples returns the history of a series, less the run that is named.
func (s *Store) Samples(ctx context.Context, series, except string) ([]monitor.Sample, error) {
	scan := func(rows *sql.Rows) (sample monitor.Sample, err error) {
		err = scanRecord(rows, &sample)
		return sample, err
	}
	return collect(ctx, s.db, scan, `SELECT record FROM monitor_samples WHERE series = ? AND run <> ?`, series, except)
}

// ExpireMonitor removes the alerts and the samples from before the given times.
func (s *Store) ExpireMonitor(alerts, samples time.Time) error {
	return s.writer.do(func(tx *transaction) error {
		tx.exec(`DELETE FROM alerts WHERE time_ms < ?`, alerts.UnixMilli())
		tx.exec(`DELETE FROM monitor_samples WHERE ended_ms < ?`, samples.UnixMilli())
		return nil
	})
}

// WatchedAttempt is an attempt, with what the monitor needs of its job.
type WatchedAttempt struct {
	Attempt
	Job, Name, User string
}

// RunningAttempts returns those of every process, less the ones that wait for a launcher.
func (s *Store) RunningAttempts(ctx context.Context) ([]WatchedAttempt, error) {
	scan := func(rows *sql.Rows) (a WatchedAttempt, err error) {
		err = scanRecord(rows, &a.Attempt, &a.Job, &a.Name, &a.User)
		return a, err
	}
	return collect(ctx, s.db, scan, `SELECT a.record, j.id, j.name, j.user_name FROM jobs j CROSS JOIN attempts a ON a.job = j.serial
		WHERE j.ended_ms IS NULL AND a.record ->> 'status' = ? AND a.record ->> 'started' IS NOT NULL`, string(AttemptRunning))
}

// AttemptEvent is a change that an attempt has made, or its end.
type AttemptEvent struct {
	WatchedAttempt
	Event history.Event
}

// AttemptEvents returns those whose cursors are above after, up to and including last.
func (s *Store) AttemptEvents(ctx context.Context, after, last int64) ([]AttemptEvent, error) {
	scan := func(rows *sql.Rows) (e AttemptEvent, err error) {
		var line []byte
		if err = scanRecord(rows, &e.Attempt, &e.Job, &e.Name, &e.User, &line); err == nil {
			err = json.Unmarshal(line, &e.Event)
		}
		return e, err
	}
	return collect(ctx, s.db, scan, `SELECT a.record, j.id, j.name, j.user_name, e.line FROM events e CROSS JOIN jobs j ON j.serial = e.job
		CROSS JOIN attempts a ON a.job = e.job AND a.action = e.line ->> 'action' AND a.number = e.line ->> 'attempt'
		WHERE e.position > ? AND e.position <= ? AND (e.line ->> 'kind' = ? OR e.line ->> 'kind' = ? AND e.line ->> 'type' = ?) ORDER BY e.position`,
		after, last, string(history.KindPrepare), string(history.KindAttempt), string(history.Finished))
}

// SecretsSince returns those of a user's jobs that have made an attempt, and had not ended by the given time.
func (s *Store) SecretsSince(ctx context.Context, user string, since time.Time) (secret.Set, error) {
	scan := func(rows *sql.Rows) (set []string, err error) {
		err = scanRecord(rows, &set)
		return set, err
	}
	sets, err := collect(ctx, s.db, scan, `WITH made AS (
			SELECT a.job, a.record -> 'secrets' AS secrets FROM jobs j CROSS JOIN attempts a ON a.job = j.serial
			WHERE (j.ended_ms IS NULL OR j.ended_ms >= $2) AND j.user_name = $1)
		SELECT COALESCE(secrets, '[]') FROM made
		UNION SELECT COALESCE(record -> 'secrets', '[]') FROM inputs WHERE job IN (SELECT job FROM made)`, user, since.UnixMilli())
	return secret.Set{}.Plus(slices.Concat(sets...)...), err
}
