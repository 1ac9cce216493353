package store

import (
	"context"
	"strings"
	"time"

	"github.com/howdah-project/howdah/history"
)

// Announce adds to the feed an event that no job's history counts, such as an alert. Any
// process may, about any job. Besides admins, only the event's User sees it.
func (s *Store) Announce(event history.Event) error {
	return s.writer.do(func(tx *transaction) error { tx.announce(event); return nil })
}

func (tx *transaction) announce(event history.Event) {
	var line strings.Builder
	if event.Seq = 0; tx.err == nil {
		tx.err = history.NewJSONWriter(&line).Write(event)
	}
	_, position := tx.exec(`INSERT INTO events (job, seq, line) VALUES (0, (SELECT COALESCE(MAX(seq), 0) + 1 FROM events WHERE job = 0), ?)`, line.String())
	tx.exec(`INSERT INTO announcements (position, job_id, user_name, time_ms) VALUES (?, ?, ?, ?)`, position, event.Job, event.User, event.Time.UnixMilli())
}

// ExpireAnnouncements removes those from before the given time.
func (s *Store) ExpireAnnouncements(ctx context.Context, before time.Time) error {
	for positions, err := range batches(ctx, s.db, column[int64], `SELECT position FROM announcements WHERE position > ? AND time_ms < ? ORDER BY position LIMIT ?`,
		0, func(position int64) []any { return []any{position, before.UnixMilli()} }) {
		if err != nil {
			return err
		}
		if err := s.tidy(ctx, func(tx *transaction) {
			for _, position := range positions {
				tx.exec(`DELETE FROM events WHERE position = ?`, position)
				tx.exec(`DELETE FROM announcements WHERE position = ?`, position)
			}
		}); err != nil {
			return err
		}
	}
	return nil
}
