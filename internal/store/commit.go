package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
)

// Change is one transaction on one job. It is not kept after Commit returns.
type Change struct {
	// Job is the job as it is to be. A job with no Serial is new.
	Job *Job
	// Input is set for a new job and for a rerun.
	Input *app.Input
	// Relisted says that the job's name, group, status or end time has changed.
	Relisted bool
	Actions  []*Action
	Attempts []*Attempt
	// Events get their Seq and Job from Commit.
	Events []history.Event
}

// Commit returns once the change is on disk, and then has advanced the job's
// Serial, Version and Events. Changes that arrive together share one write. On an
// error nothing has changed, and the same change may be committed again unless
// the error is [ErrConflict].
func (s *Store) Commit(change Change) error {
	next := *change.Job
	next.Version++
	next.Events += int64(len(change.Events))
	rows, err := encode(change, &next)
	if err != nil {
		return fmt.Errorf("store job %s: %w", next.ID, err)
	}
	if err := s.writer.do(rows.write); err != nil {
		return fmt.Errorf("store job %s: %w", next.ID, err)
	}
	change.Job.Serial, change.Job.Version, change.Job.Events = rows.serial, next.Version, next.Events
	return nil
}

// rows is a change in its stored form, made before the writer's turn.
type rows struct {
	Change
	next                      *Job
	serial                    int64
	job, input, digest        string
	actions, attempts, events []string
}

func encode(change Change, next *Job) (*rows, error) {
	r := &rows{Change: change, next: next}
	var failed error
	record := func(v any) string {
		data, err := json.Marshal(v)
		if err != nil {
			failed = err
		}
		return string(data)
	}
	r.job = record(next)
	if change.Input != nil {
		sum := sha256.Sum256(change.Input.XML)
		r.input, r.digest = record(change.Input), hex.EncodeToString(sum[:])
	}
	for _, action := range change.Actions {
		r.actions = append(r.actions, record(action))
	}
	for _, attempt := range change.Attempts {
		r.attempts = append(r.attempts, record(attempt))
	}
	var line bytes.Buffer
	lines := history.NewJSONWriter(&line)
	for i, event := range change.Events {
		event.Job, event.Seq = next.ID, change.Job.Events+int64(i)+1
		if err := lines.Write(event); err != nil {
			return nil, err
		}
		r.events = append(r.events, line.String())
		line.Reset()
	}
	return r, failed
}

// write checks the version in its first statement, so a conflict has written nothing.
func (r *rows) write(tx *transaction) error {
	if err := r.writeJob(tx); err != nil {
		return err
	}
	if r.Input != nil {
		file := r.Input.File.Name
		tx.exec(`INSERT INTO definitions (file, digest, xml) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, file, r.digest, r.Input.XML)
		tx.exec(`INSERT INTO inputs (job, definition, record) VALUES (?, (SELECT id FROM definitions WHERE file = ? AND digest = ?), ?)
			ON CONFLICT (job) DO UPDATE SET definition = excluded.definition, record = excluded.record`, r.serial, file, r.digest, r.input)
	}
	for i, action := range r.Actions {
		tx.exec(`INSERT INTO actions (job, name, record) VALUES (?, ?, ?)
			ON CONFLICT (job, name) DO UPDATE SET record = excluded.record`, r.serial, action.Name, r.actions[i])
	}
	for i, attempt := range r.Attempts {
		tx.exec(`INSERT INTO attempts (job, action, number, record) VALUES (?, ?, ?, ?)
			ON CONFLICT (job, action, number) DO UPDATE SET record = excluded.record`, r.serial, attempt.Action, attempt.Number, r.attempts[i])
	}
	for i, line := range r.events {
		tx.exec(`INSERT INTO events (job, seq, line) VALUES (?, ?, ?)`, r.serial, r.Job.Events+int64(i)+1, line)
	}
	return nil
}

func (r *rows) writeJob(tx *transaction) error {
	j := r.next
	r.serial = j.Serial
	var changed int64
	switch modified := j.Modified.UnixMilli(); {
	case j.Serial == 0:
		changed, r.serial = tx.exec(`INSERT INTO jobs
			(id, name, user_name, group_name, parent_id, external_id, status, created_ms, modified_ms, ended_ms, version, record)
			VALUES (?, ?, ?, ?, NULLIF(?, ''), NULLIF(?, ''), ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			j.ID, j.Name, j.User, tidyGroup(j.Group), j.Parent, j.ExternalID, string(j.Status), j.Created.UnixMilli(), modified, endOf(j), j.Version, r.job)
	case r.Relisted || r.Input != nil:
		changed, _ = tx.exec(`UPDATE jobs SET name = ?, group_name = ?, status = ?, modified_ms = ?, ended_ms = ?, version = ?, record = ?
			WHERE serial = ? AND version = ?`, j.Name, tidyGroup(j.Group), string(j.Status), modified, endOf(j), j.Version, r.job, j.Serial, r.Job.Version)
	default:
		changed, _ = tx.exec(`UPDATE jobs SET modified_ms = ?, version = ?, record = ? WHERE serial = ? AND version = ?`,
			modified, j.Version, r.job, j.Serial, r.Job.Version)
	}
	if changed == 0 {
		return ErrConflict
	}
	return nil
}

// endOf is NULL for a job that has not ended.
func endOf(j *Job) any {
	if !j.Status.Ended() {
		return nil
	}
	return j.Ended.UnixMilli()
}
