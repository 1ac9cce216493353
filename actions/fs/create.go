package fs

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"path"
	"time"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// fileMode is what a new file gets before the umask.
const fileMode = 0o666

type mkdirStep struct{ at location }

// Reach implements [driver.Confined].
func (s mkdirStep) Reach() string { return reach(s.at.fs, s.at.name) }

func (s mkdirStep) effect() driver.Effect {
	return driver.Effect{Op: prepare.KindMkdir, Path: s.at.String()}
}

var (
	errFileInWay = errors.New("a file is in the way; delete it first")
	errNotEmpty  = driver.WithCode("Exception", errors.New("it is a folder or a file with content; touchz takes only an empty file or a new name"))
)

func (s mkdirStep) Preview(ctx context.Context) ([]driver.Effect, error) {
	effects := []driver.Effect{s.effect()}
	if info, err := s.at.fs.Stat(ctx, s.at.name); err == nil && !info.IsDir() {
		return effects, errFileInWay
	}
	return effects, nil
}

func (s mkdirStep) Apply(ctx context.Context, task driver.Task) error {
	if err := s.at.fs.MkdirAll(ctx, s.at.name, iofs.ModePerm); err != nil {
		if errors.Is(err, iofs.ErrExist) || errors.Is(err, dfs.ErrNotDir) {
			err = fmt.Errorf("%w: %w", errFileInWay, err)
		}
		return coded(codeMkdir, err)
	}
	task.Done(s.effect())
	return nil
}

type touchzStep struct{ at location }

func (s touchzStep) effect() driver.Effect {
	return driver.Effect{Op: prepare.KindTouchz, Path: s.at.String()}
}

func hasContent(info dfs.Info) bool { return info.IsDir() || info.Size > 0 }

func (s touchzStep) Preview(ctx context.Context) ([]driver.Effect, error) {
	effects := []driver.Effect{s.effect()}
	if info, err := s.at.fs.Stat(ctx, s.at.name); err == nil && hasContent(info) {
		return effects, errNotEmpty
	}
	return effects, nil
}

func (s touchzStep) Apply(ctx context.Context, task driver.Task) error {
	info, err := s.at.fs.Stat(ctx, s.at.name)
	switch {
	case errors.Is(err, iofs.ErrNotExist):
		if err = s.at.fs.MkdirAll(ctx, path.Dir(s.at.name), iofs.ModePerm); err == nil {
			err = dfs.WriteFile(ctx, s.at.fs, s.at.name, nil, fileMode)
		}
	case err != nil:
	case hasContent(info):
		return errNotEmpty
	default:
		err = s.at.fs.SetModTime(ctx, s.at.name, time.Now())
	}
	if err != nil {
		return coded("", err)
	}
	task.Done(s.effect())
	return nil
}
