package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/howdah-project/howdah/monitor"
)

// Raise stores an alert, and reports whether it fired: it does not if one with its
// identity and at least its severity has. So it is safe to repeat, in any process.
// It becomes a history event at once, and delivery follows from the store.
// The caller masks secrets first.
func (s *Store) Raise(alert monitor.Alert) (fired bool, err error) {
	rank := alert.Severity.Rank()
	if rank == 0 || alert.Rule == "" {
		return false, fmt.Errorf("an alert of the rule %q has the severity %q; give it a rule, and warning or critical", alert.Rule, alert.Severity)
	}
	if alert.Time.IsZero() {
		alert.Time = time.Now()
	}
	data, err := json.Marshal(alert)
	if err != nil {
		return false, err
	}
	err = s.writer.do(func(tx *transaction) error {
		added, _ := tx.exec(`INSERT INTO alerts (identity, rank, rule, user_name, job, application, time_ms, record)
			SELECT $1, $2, $3, $4, $5, $6, $7, $8 WHERE NOT EXISTS (SELECT 1 FROM alerts WHERE identity = $1 AND rank >= $2)`,
			alert.Identity(), rank, alert.Rule, alert.User, alert.Job, alert.Application, alert.Time.UnixMilli(), string(data))
		if fired = added > 0; fired {
			// An update that changes nothing counts the milder alerts that this one follows.
			milder, _ := tx.exec(`UPDATE alerts SET rank = rank WHERE identity = ? AND rank < ?`, alert.Identity(), rank)
			tx.announce(alert.Event(milder > 0))
		}
		return nil
	})
	return fired && err == nil, err
}

// AlertFilter selects the alerts that match every field that is set.
type AlertFilter struct {
	// ID is a job's or an application's.
	ID, Rule, User string
	// Severity is the least that is wanted.
	Severity monitor.Severity
	Since    time.Time
	// Limit is how many to return. It has no default.
	Limit int
}

// Alerts returns the latest that match, newest first.
func (s *Store) Alerts(ctx context.Context, filter AlertFilter) ([]monitor.Alert, error) {
	var args arguments
	terms := []string{"rank >= " + args.add(filter.Severity.Rank()), "time_ms >= " + args.add(filter.Since.UnixMilli())}
	if filter.ID != "" {
		terms = append(terms, fmt.Sprintf("(job = %[1]s OR application = %[1]s)", args.add(filter.ID)))
	}
	if filter.Rule != "" {
		terms = append(terms, "rule = "+args.add(filter.Rule))
	}
	if filter.User != "" {
		terms = append(terms, "user_name = "+args.add(filter.User))
	}
	query := selectAlerts + `WHERE ` + and(terms) + ` ORDER BY serial DESC LIMIT ` + args.add(filter.Limit)
	return collect(ctx, s.db, scanAlert, query, args...)
}

// AlertsAfter returns up to limit of the alerts that fired after the one with the given serial, oldest first.
func (s *Store) AlertsAfter(ctx context.Context, serial int64, limit int) ([]monitor.Alert, error) {
	return collect(ctx, s.db, scanAlert, selectAlerts+`WHERE serial > ? ORDER BY serial LIMIT ?`, serial, limit)
}

const selectAlerts = `SELECT record, serial FROM alerts `

func scanAlert(rows *sql.Rows) (alert monitor.Alert, err error) {
	var serial int64
	err = scanRecord(rows, &alert, &serial)
	alert.Serial = serial
	return alert, err
}

// LatestAlert returns the serial of the newest alert, or 0.
func (s *Store) LatestAlert(ctx context.Context) (int64, error) {
	latest, err := collect(ctx, s.db, column[int64], `SELECT COALESCE(MAX(serial), 0) FROM alerts`)
	if err != nil {
		return 0, err
	}
	return latest[0], nil
}
