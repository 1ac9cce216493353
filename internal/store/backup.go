package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Backup writes one moment of the store to a new file, which only its owner may
// read and which [Open] accepts. Commits go on meanwhile. The file appears whole or
// not at all; if it exists the error is [fs.ErrExist]. A crash may leave a hidden
// file beside it, whose name ends in ".partial".
func (s *Store) Backup(ctx context.Context, file string) error {
	err := s.backup(ctx, file)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("back up the store to %s: %w; choose a new name", file, fs.ErrExist)
	} else if err != nil {
		return fmt.Errorf("back up the store to %s: %w", file, err)
	}
	return nil
}

func (s *Store) backup(ctx context.Context, file string) error {
	file, err := filepath.Abs(file) // SQLite reads a name that begins with "file:" as a URI.
	if err != nil {
		return err
	}
	if _, err := os.Lstat(file); err == nil {
		return fs.ErrExist
	}
	folder, err := os.Open(filepath.Dir(file))
	if err != nil {
		return err
	}
	defer folder.Close()
	partial, err := os.CreateTemp(folder.Name(), ".howdah-backup-*.partial") // Its mode is fileMode.
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	if _, err := s.source.ExecContext(ctx, `VACUUM INTO ?`, partial.Name()); err != nil {
		return err
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a file.
	if err := os.Link(partial.Name(), file); err != nil {
		return err
	}
	return folder.Sync()
}
