package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/app"
)

// ScheduleChange is a change to one coordinator or bundle.
type ScheduleChange struct {
	// Schedule is as it is to be. One with no Serial is new.
	Schedule *Schedule
	// Input is set for a new one and for an update.
	Input    *app.ScheduleInput
	Runs     []*Run
	Promises []*Promise
	Events   []history.Event
}

// CommitSchedules is [Store.Commit] for schedules. The changes are one transaction,
// and all but the first must be to new ones.
func (s *Store) CommitSchedules(changes ...ScheduleChange) error {
	batch := make([]*scheduleRows, len(changes))
	for i, change := range changes {
		var err error
		if batch[i], err = encodeSchedule(change); err != nil {
			return fmt.Errorf("store job %s: %w", change.Schedule.ID, err)
		}
	}
	if err := s.writer.do(func(tx *transaction) error {
		for _, rows := range batch {
			if err := rows.write(tx); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return fmt.Errorf("store job %s: %w", changes[0].Schedule.ID, err)
	}
	for _, rows := range batch {
		rows.Schedule.Serial, rows.Schedule.Version, rows.Schedule.Events = rows.next.Serial, rows.next.Version, rows.next.Events
	}
	return nil
}

// scheduleRows is a change in its stored form, made before the writer's turn.
type scheduleRows struct {
	ScheduleChange
	next                   Schedule
	schedule, input        string
	runs, promises, events []string
}

func encodeSchedule(change ScheduleChange) (r *scheduleRows, failed error) {
	r = &scheduleRows{ScheduleChange: change, next: *change.Schedule}
	r.next.Version++
	r.next.Events += int64(len(change.Events))
	record := func(v any) string {
		data, err := json.Marshal(v)
		if err != nil {
			failed = err
		}
		return string(data)
	}
	r.schedule, r.input = record(&r.next), record(change.Input)
	for _, run := range change.Runs {
		r.runs = append(r.runs, record(run))
	}
	for _, promise := range change.Promises {
		r.promises = append(r.promises, record(promise))
	}
	var line bytes.Buffer
	lines := history.NewJSONWriter(&line)
	for i, event := range change.Events {
		event.Job, event.Seq = r.next.ID, change.Schedule.Events+int64(i)+1
		if err := lines.Write(event); err != nil {
			return nil, err
		}
		r.events = append(r.events, line.String())
		line.Reset()
	}
	return r, failed
}

func (r *scheduleRows) write(tx *transaction) error {
	s := &r.next
	if r.Schedule.Serial == 0 {
		_, s.Serial = tx.exec(`INSERT INTO schedules
			(id, kind, name, user_name, group_name, bundle_id, status, created_ms, modified_ms, ended_ms, version, record)
			VALUES (?, ?, ?, ?, ?, NULLIF(?, ''), ?, ?, ?, ?, ?, ?)`, s.ID, string(KindOf(s.ID)), s.Name, s.User, tidyGroup(s.Group), s.Bundle,
			string(s.Status), s.Created.UnixMilli(), s.Modified.UnixMilli(), millisOrNull(s.Ended), s.Version, r.schedule)
	} else if changed, _ := tx.exec(`UPDATE schedules SET group_name = ?, status = ?, modified_ms = ?, ended_ms = ?, version = ?, record = ?
		WHERE serial = ? AND version = ?`, tidyGroup(s.Group), string(s.Status), s.Modified.UnixMilli(), millisOrNull(s.Ended), s.Version, r.schedule,
		s.Serial, r.Schedule.Version); changed == 0 {
		return ErrConflict
	}
	if r.Input != nil {
		tx.exec(`INSERT INTO schedule_inputs (schedule, file, record) VALUES (?, ?, ?)
			ON CONFLICT (schedule) DO UPDATE SET file = excluded.file, record = excluded.record`, s.Serial, r.Input.File.Name, r.input)
	}
	for i, run := range r.Runs {
		tx.exec(`INSERT INTO runs (schedule, number, nominal_ms, status, ended_ms, record) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT (schedule, number) DO UPDATE SET status = excluded.status, ended_ms = excluded.ended_ms, record = excluded.record`,
			s.Serial, run.Number, run.Nominal.UnixMilli(), string(run.Status), millisOrNull(run.Ended), r.runs[i])
	}
	for i, promise := range r.Promises {
		promise.write(tx, r.promises[i])
	}
	for i, line := range r.events {
		tx.exec(`INSERT INTO schedule_events (schedule, seq, time_ms, line) VALUES (?, ?, ?, ?)`,
			s.Serial, r.Schedule.Events+int64(i)+1, r.Events[i].Time.UnixMilli(), line)
	}
	return nil
}

func millisOrNull(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMilli()
}
