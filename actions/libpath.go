package actions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/howdah-project/howdah/dfs"
)

// libPathProperty lists folders of libraries for one action, as oozie.libpath does for a job.
const libPathProperty = "oozie.launcher.oozie.libpath"

func (p *Program) locateLibPaths(job Job, nameNode dfs.Path) error {
	for written := range strings.SplitSeq(p.Conf[libPathProperty], ",") {
		if written = strings.TrimSpace(written); written == "" {
			continue
		}
		folder, err := job.Locate(written, nameNode)
		if err != nil {
			return fmt.Errorf("%s: %w", libPathProperty, err)
		}
		p.LibPaths = append(p.LibPaths, folder)
	}
	return nil
}

// Libraries lists the files in LibPaths, less those whose name one of Resources has.
// As in Oozie, a folder that does not exist has none.
func (p *Program) Libraries(ctx context.Context, files dfs.Resolver) ([]Resource, error) {
	if p.Routine != nil {
		return nil, nil
	}
	taken := p.takenNames()
	var libraries []Resource
	for _, folder := range p.LibPaths {
		sources, err := filesIn(ctx, files, folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", libPathProperty, err)
		}
		for _, source := range sources {
			if name := path.Base(source.Name); !taken[name] {
				taken[name], libraries = true, append(libraries, Resource{Source: source, Name: name})
			}
		}
	}
	return libraries, nil
}

// takenNames returns the names in the working folder that no library may have.
func (p *Program) takenNames() map[string]bool {
	taken := map[string]bool{ConfFile: true}
	for _, r := range p.Resources {
		taken[r.Name] = true
	}
	return taken
}

// filesIn returns the files of a folder, or the one file that it turns out to be.
func filesIn(ctx context.Context, files dfs.Resolver, folder dfs.Path) (found []dfs.Path, err error) {
	fsys, name, err := files.Resolve(folder)
	if err != nil {
		return nil, err
	}
	entries, err := fsys.List(ctx, name)
	if errors.Is(err, dfs.ErrNotDir) {
		return []dfs.Path{folder}, nil
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			found = append(found, folder.Join(entry.Name))
		}
	}
	return found, err
}
