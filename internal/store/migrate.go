package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
)

// migrations run in the order of their names. One that has been released never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings the store to the present format. The caller keeps other processes from doing the same.
func migrate(ctx context.Context, conn *sql.Conn) error {
	steps, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version, pages int
	if err := conn.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version < 0 || version > len(steps) {
		return fmt.Errorf("its format is version %d, and this Howdah reads up to %d; upgrade Howdah", version, len(steps))
	}
	if err := conn.QueryRowContext(ctx, "PRAGMA page_count").Scan(&pages); err != nil {
		return err
	}
	if pages == 0 {
		// The switch to WAL would flush a journal, which for an empty file has nothing to save.
		if _, err := conn.ExecContext(ctx, "PRAGMA journal_mode = OFF"); err != nil {
			return err
		}
	}
	var mode string
	if err := conn.QueryRowContext(ctx, "PRAGMA journal_mode = WAL").Scan(&mode); err != nil {
		return err
	}
	if mode != "wal" {
		return fmt.Errorf("SQLite cannot keep a write-ahead log here (it is in mode %s); set HOWDAH_HOME to a folder on a local disk", mode)
	}
	if version == len(steps) {
		return nil
	}
	return apply(ctx, conn, steps, version)
}

// apply runs the steps after the given version, all or none.
func apply(ctx context.Context, conn *sql.Conn, steps []string, version int) error {
	// It waits for a running process's commit only if it takes the lock before reading.
	script := []byte("BEGIN IMMEDIATE;\n")
	for _, name := range steps[version:] {
		step, err := migrations.ReadFile(name)
		if err != nil {
			return err
		}
		script = fmt.Appendf(script, "%s;\n", step)
	}
	// After a failure, closing the connection rolls back.
	if _, err := conn.ExecContext(ctx, fmt.Sprintf("%sPRAGMA user_version = %d; COMMIT", script, len(steps))); err != nil {
		return fmt.Errorf("its format stays at version %d, since the change to %d failed: %w", version, len(steps), err)
	}
	return nil
}
