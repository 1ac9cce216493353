package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/howdah-project/howdah/history"
)

// The feed is the events of all jobs in the order of their commits, which is that of
// their positions, since SQLite has one writer at a time.

// ErrCursor is for a cursor that this store has not given out.
var ErrCursor = errors.New("no such cursor")

// FromNow stands for the cursor of the newest event.
const FromNow = math.MinInt64

// FeedQuery picks a part of the feed.
type FeedQuery struct {
	// After is the cursor of the last event that the caller has, or 0, or [FromNow].
	After int64
	// Job, if set, is the one job whose events are wanted.
	Job string
	// VisibleTo is as in [Filter].
	VisibleTo string
}

// LatestCursor returns that of the newest event, even if it has been removed.
func (s *Store) LatestCursor(ctx context.Context) (int64, error) {
	latest, err := collect(ctx, s.db, column[int64], `SELECT COALESCE(MAX(seq), 0) FROM sqlite_sequence WHERE name = 'events'`)
	if err != nil {
		return 0, err
	}
	return latest[0], nil
}

// Feed yields the events up to the latest, each with its Cursor and none with a secret.
// An error comes last. It advances q.After past each event that has been taken, and at
// the end past those that q leaves out, so the next call goes on from there.
func (s *Store) Feed(ctx context.Context, q *FeedQuery) iter.Seq2[history.Event, error] {
	return func(yield func(history.Event, error) bool) {
		latest, err := s.LatestCursor(ctx)
		if err == nil && q.After == FromNow {
			q.After = latest
		}
		if err == nil && (q.After < 0 || q.After > latest) {
			err = fmt.Errorf("%w: %d, and the latest is %d; if the store was replaced or restored, start again from 0", ErrCursor, q.After, latest)
		}
		for seq := int64(0); err == nil && q.After < latest; {
			var page []history.Event
			if page, err = s.feedPage(ctx, *q, seq, latest); err != nil {
				break
			}
			for _, event := range page {
				if q.After, seq = event.Cursor, max(seq, event.Seq); !yield(event, nil) {
					return
				}
			}
			if len(page) < eventPage {
				q.After = latest
			}
		}
		if err != nil {
			yield(history.Event{}, err)
		}
	}
}

// feedPage takes the seq of the last event that was read, to enter one job's index there.
func (s *Store) feedPage(ctx context.Context, q FeedQuery, seq, latest int64) ([]history.Event, error) {
	var args arguments
	after, limit := args.add(q.After), args.add(eventPage)
	terms := []string{"e.position > " + after, "e.position <= " + args.add(latest)}
	if q.Job != "" {
		terms = append(terms, fmt.Sprintf(`e.position IN (
			SELECT position FROM (SELECT position FROM events
				WHERE job = (SELECT serial FROM jobs WHERE id = %[1]s) AND seq > %s AND position > %s ORDER BY seq LIMIT %s)
			UNION ALL SELECT position FROM announcements WHERE job_id = %[1]s)`, args.add(q.Job), args.add(seq), after, limit))
	}
	if q.VisibleTo == "" {
		terms = append(terms, "(t.serial IS NOT NULL OR a.position IS NOT NULL)") // Not what remains of a removed job.
	} else {
		terms = append(terms, "("+and(args.visibleTo(q.VisibleTo))+" OR a.user_name = "+args.add(q.VisibleTo)+")")
	}
	return collect(ctx, s.db, scanFed, `SELECT e.line, e.position FROM events e
		LEFT JOIN jobs t ON t.serial = e.job LEFT JOIN announcements a ON a.position = e.position
		WHERE `+and(terms)+` ORDER BY e.position LIMIT `+limit, args...)
}

func scanFed(rows *sql.Rows) (event history.Event, err error) {
	var cursor int64
	err = scanRecord(rows, &event, &cursor)
	event.Cursor, event.Unmasked = cursor, nil
	return event, err
}

// Enrol gives a listener a cursor at the feed's present end, unless it has one.
func (s *Store) Enrol(ctx context.Context, listener string) error {
	if _, err := s.Cursor(ctx, listener); !errors.Is(err, ErrCursor) {
		return err
	}
	latest, err := s.LatestCursor(ctx)
	if err != nil {
		return err
	}
	return s.writer.do(func(tx *transaction) error {
		tx.exec(`INSERT INTO cursors (listener, position) VALUES (?, ?) ON CONFLICT DO NOTHING`, listener, latest)
		return nil
	})
}

// Cursor returns how far a listener has got, or [ErrCursor] if it is not enrolled.
func (s *Store) Cursor(ctx context.Context, listener string) (int64, error) {
	cursors, err := collect(ctx, s.db, column[int64], `SELECT position FROM cursors WHERE listener = ?`, listener)
	if err != nil {
		return 0, err
	}
	if len(cursors) == 0 {
		return 0, fmt.Errorf("%w: the listener %s has none", ErrCursor, listener)
	}
	return cursors[0], nil
}

// SaveCursor records how far a listener has got.
func (s *Store) SaveCursor(listener string, cursor int64) error {
	return s.writer.do(func(tx *transaction) error {
		tx.exec(`UPDATE cursors SET position = ? WHERE listener = ?`, cursor, listener)
		return nil
	})
}
