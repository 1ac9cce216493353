package store

import (
	"context"
	"encoding/json"
	"time"
)

// Promise is an SLA that is yet to be met or missed.
type Promise struct {
	// Job is a workflow, with the name of an Action or none; or a coordinator, with a run's number.
	Job    string `json:"job"`
	Action string `json:"action,omitempty"`
	// Due is when it is to be looked at next.
	Due time.Time `json:"due"`

	Nominal time.Time `json:"nominal"`
	// A Start, an End or a Duration of zero is not promised.
	Start    time.Time     `json:"start,omitzero"`
	End      time.Time     `json:"end,omitzero"`
	Duration time.Duration `json:"duration,omitempty"`
	// Note and Contact are the author's, with secrets masked.
	Note    string `json:"note,omitempty"`
	Contact string `json:"contact,omitempty"`
}

func (p *Promise) write(tx *transaction, record string) {
	tx.exec(`INSERT INTO promises (job, action, due_ms, record) VALUES (?, ?, ?, ?)
		ON CONFLICT (job, action) DO UPDATE SET due_ms = excluded.due_ms, record = excluded.record`, p.Job, p.Action, p.Due.UnixMilli(), record)
}

// KeepPromises stores each promise, or removes it if its Due is zero.
func (s *Store) KeepPromises(promises []*Promise) error {
	records := make([][]byte, len(promises))
	for i, promise := range promises {
		var err error
		if records[i], err = json.Marshal(promise); err != nil {
			return err
		}
	}
	return s.writer.do(func(tx *transaction) error {
		for i, promise := range promises {
			if promise.Due.IsZero() {
				tx.exec(`DELETE FROM promises WHERE job = ? AND action = ?`, promise.Job, promise.Action)
			} else {
				promise.write(tx, string(records[i]))
			}
		}
		return nil
	})
}

// DuePromises returns some of the promises that are due at the given time, longest due first.
func (s *Store) DuePromises(ctx context.Context, now time.Time) ([]*Promise, error) {
	return collect(ctx, s.db, record[Promise], `SELECT record FROM promises WHERE due_ms <= ? ORDER BY due_ms LIMIT ?`, now.UnixMilli(), erasureRows)
}

// MentionsSLA reports whether a job's definition may have an SLA block, without reading it out.
func (s *Store) MentionsSLA(ctx context.Context, job *Job) (bool, error) {
	rows, err := collect(ctx, s.db, column[int], `SELECT 1 FROM inputs JOIN definitions ON id = definition
		WHERE job = ? AND instr(xml, CAST('uri:oozie:sla' AS BLOB)) > 0`, job.Serial)
	return len(rows) > 0, err
}
