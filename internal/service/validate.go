package service

import (
	"context"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/xmlfile"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/coord"
)

// Validate checks a definition, with no properties. An invalid one is an [*engine.Refusal].
func (l Local) Validate(file string, xml []byte) error {
	var problems workflows.Problems
	switch workflows.KindOf(xml) {
	case workflows.KindCoordinator:
		problems = coord.Validate(file, xml)
	case workflows.KindBundle:
		problems = coord.ValidateBundle(file, xml)
	default:
		problems = workflows.Validate(file, xml, l.Loader.Catalog.ParseOptions()...)
	}
	if err := problems.Err(); err != nil {
		return &engine.Refusal{Err: err}
	}
	return nil
}

// ValidateAt is Validate of a file that this process reads as the caller. Like a
// submission it is for admins, since it has the server connect to any host that is named.
func (l Local) ValidateAt(ctx context.Context, file dfs.Path) error {
	if err := l.Caller.MustBeAdmin("have the server read a file; send the definition instead"); err != nil {
		return err
	}
	site := l.Site
	site.User = l.Caller.User
	cluster, err := l.Cluster(site)
	if err != nil {
		return err
	}
	var xml []byte
	fsys, name, err := cluster.Files.Resolve(file)
	if err == nil {
		xml, err = dfs.ReadFile(ctx, fsys, name, xmlfile.MaxSize)
	}
	if err != nil {
		return &engine.Refusal{Err: &workflows.Error{File: file.String(), Code: app.CodeUnreadable, Err: err}}
	}
	return l.Validate(file.String(), xml)
}
