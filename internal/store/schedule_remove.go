package store

import (
	"context"
	"time"
)

// ExpireSchedules removes the runs that ended before the given time and the events of before
// it, then the coordinators and bundles that ended before it. A bundle goes with its coordinators.
func (s *Store) ExpireSchedules(ctx context.Context, before time.Time) error {
	for serials, err := range batches(ctx, s.db, column[int64], `SELECT serial FROM schedules WHERE serial > ? AND created_ms < ? ORDER BY serial LIMIT ?`,
		0, func(serial int64) []any { return []any{serial, before.UnixMilli()} }) {
		for more := true; more && err == nil; {
			err = s.tidy(ctx, func(tx *transaction) { more = expireSome(tx, serials, before.UnixMilli()) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expiries each delete no more than $3 of the rows of schedule $1 that are older than $2.
var expiries = []string{
	`DELETE FROM runs WHERE schedule = $1 AND number IN (SELECT number FROM runs WHERE schedule = $1 AND ended_ms < $2 LIMIT $3)`,
	`DELETE FROM schedule_events WHERE schedule = $1 AND seq IN (SELECT seq FROM
		(SELECT seq, time_ms FROM schedule_events WHERE schedule = $1 ORDER BY seq LIMIT $3) WHERE time_ms < $2)`,
}

// expireSome reports whether there may be more to do.
func expireSome(tx *transaction, serials []int64, before int64) bool {
	budget := int64(erasureRows)
	for _, serial := range serials {
		for _, expiry := range expiries {
			deleted, _ := tx.exec(expiry, serial, before, budget)
			if budget -= deleted; budget == 0 {
				return true
			}
		}
		// A bundle's serial is below those of its coordinators, so it goes first.
		if gone, _ := tx.exec(`DELETE FROM schedules AS s WHERE serial = $1 AND ended_ms < $2
			AND NOT EXISTS (SELECT 1 FROM schedules b WHERE b.id = s.bundle_id)
			AND NOT EXISTS (SELECT 1 FROM schedules c WHERE c.bundle_id = s.id AND (c.ended_ms IS NULL OR c.ended_ms >= $2))`, serial, before); gone > 0 {
			for _, table := range []string{"runs", "schedule_events", "schedule_inputs"} {
				tx.exec(`DELETE FROM `+table+` WHERE schedule = ?`, serial)
			}
		}
	}
	return false
}

// ScheduleFiles is [Store.DefinitionFiles] for coordinators and bundles.
func (s *Store) ScheduleFiles(ctx context.Context, containing string) ([]string, error) {
	return collect(ctx, s.db, column[string], `SELECT DISTINCT file FROM schedule_inputs WHERE `+contains("file", "?"), containing)
}
