package app

import (
	"context"
	"errors"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/workflows"
)

// Storage answers the questions of a [workflows.Runtime] that are about the
// application and its cluster. It is made for one evaluation.
type Storage struct {
	app *App
	ctx context.Context
}

// Storage returns answers that give up when ctx ends.
func (a *App) Storage(ctx context.Context) Storage { return Storage{a, ctx} }

func (s Storage) resolve(written string) (dfs.FS, string, error) {
	p, err := dfs.ParsePath(written)
	if err != nil {
		return nil, "", err
	}
	base := s.app.DefaultFS()
	if !p.IsAbs() {
		fsys, _, err := s.app.Cluster.Files.Resolve(base.WithName("/user"))
		if err != nil {
			return nil, "", err
		}
		base = base.WithName(fsys.Home())
	}
	return s.app.Cluster.Files.Resolve(p.Qualify(base))
}

func (s Storage) AppPath() (string, error) { return s.app.Path(), nil }

func (s Storage) Exists(pattern string) (bool, error) {
	fsys, name, err := s.resolve(pattern)
	if err != nil {
		return false, err
	}
	glob, err := dfs.ParseGlob(name)
	if err != nil {
		return false, err
	}
	matches, err := glob.Expand(s.ctx, fsys, dfs.MaxMatches)
	if errors.Is(err, dfs.ErrTooManyMatches) {
		return true, nil
	}
	return len(matches) > 0, err
}

func (s Storage) Stat(path string) (workflows.FileFacts, error) {
	fsys, name, err := s.resolve(path)
	if err != nil {
		return workflows.FileFacts{}, err
	}
	info, err := fsys.Stat(s.ctx, name)
	return workflows.FileFacts{IsDir: info.IsDir(), Size: info.Size, BlockSize: info.BlockSize}, err
}

func (s Storage) DirSize(path string) (size int64, err error) {
	fsys, name, err := s.resolve(path)
	if err != nil {
		return 0, err
	}
	entries, err := fsys.List(s.ctx, name)
	for _, entry := range entries {
		size += entry.Size
	}
	return size, err
}

func (s Storage) HCatExists(uri string) (bool, error) {
	return hcat.Exists(s.ctx, s.app.Cluster.Metastores, uri)
}

// HadoopProperty answers from the one cluster that a job has, whichever is asked for.
func (s Storage) HadoopProperty(_, key string) (string, error) { return s.app.Cluster.Conf[key], nil }

func (s Storage) ReadJobXML(reference string) ([]byte, error) {
	p, err := s.app.ActionJob("").Locate(reference, s.app.DefaultFS())
	if err != nil {
		return nil, err
	}
	return reader{s.ctx, s.app.Cluster, nil}.read(p, dfs.Info{})
}
