package actions

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/sharelib"
	"github.com/howdah-project/howdah/workflows"
)

// shareLibProperty is oozie-site.xml's key for the sharelib, which reaches an action as a default.
const shareLibProperty = "oozie.service.WorkflowAppService.system.libpath"

// ShareLib selects files of an Oozie sharelib. They are listed anew for each attempt.
type ShareLib struct {
	Root  dfs.Path `json:"root"`
	Names []string `json:"names"`
	// Exclude matches the whole of a path such as spark/guava.jar.
	Exclude string `json:"exclude,omitempty"`
}

// ShareLibRoot reads the sharelib's location, as a setting or else oozie-site.xml gives it.
func ShareLibRoot(setting string, conf workflows.Properties, defaultFS dfs.Path) (dfs.Path, error) {
	// Oozie's ${user.name} is the user of its server.
	written := strings.ReplaceAll(cmp.Or(setting, conf.Get(shareLibProperty), sharelib.DefaultRoot), "${user.name}", "oozie")
	root, err := dfs.ParsePath(written)
	if err != nil || !root.IsAbs() {
		return dfs.Path{}, fmt.Errorf("the sharelib %q is not an absolute path; correct the setting sharelib", written)
	}
	return root.Qualify(defaultFS), nil
}

// selectShareLib follows Oozie's SharelibResolver: the action's properties win over the job's, and those over the site's.
func (p *Program) selectShareLib(action *workflows.Resolved, job Job) (err error) {
	first := func(keys ...string) string {
		for _, layer := range []workflows.Properties{action.Configuration, job.Properties, job.SiteLibraries} {
			for _, key := range keys {
				if value := strings.TrimSpace(layer.Get(key)); value != "" {
					return value
				}
			}
		}
		return ""
	}
	if p.Routine != nil || !strings.EqualFold(first("oozie.use.system.libpath"), "true") {
		return nil
	}
	key := "oozie.action.sharelib.for." + string(action.Action.Type)
	names := first("oozie.launcher.sharelib", key)
	if tool := p.Tool(); tool != nil {
		names = cmp.Or(names, tool.ShareLib)
	}
	selected := &ShareLib{Names: strings.Fields(strings.ReplaceAll(names, ",", " ")), Exclude: first(key + ".exclude")}
	if len(selected.Names) == 0 {
		return nil
	}
	if _, err := selected.excluded(); err != nil {
		return fmt.Errorf("%s.exclude is not a regular expression without look-around or back-references: %w", key, err)
	}
	p.ShareLib = selected
	selected.Root, err = ShareLibRoot(job.ShareLib, action.Configuration, job.DefaultFS)
	return err
}

func (s *ShareLib) excluded() (*regexp.Regexp, error) {
	return regexp.Compile("^(?:" + s.Exclude + ")$")
}

// SharedLibrary is a library of the sharelib, and the files of it that a program uses.
type SharedLibrary struct {
	sharelib.Library
	Used []sharelib.File
}

// SharedLibraries lists what the program takes from the sharelib. Of the files of
// one name it uses the first, and the application's own come before all.
func (p *Program) SharedLibraries(ctx context.Context, files dfs.Resolver) ([]SharedLibrary, error) {
	if p.ShareLib == nil {
		return nil, nil
	}
	excluded, err := p.ShareLib.excluded()
	if err != nil {
		return nil, err
	}
	version, err := sharelib.Newest(ctx, files, p.ShareLib.Root)
	if err != nil {
		return nil, err
	}
	taken := p.takenNames()
	var libraries []SharedLibrary
	for _, name := range p.ShareLib.Names {
		library, err := version.Library(ctx, name)
		if err != nil {
			return nil, err
		}
		shared := SharedLibrary{Library: library}
		for _, file := range library.Files {
			if !taken[file.Name] && !excluded.MatchString(file.Within) {
				taken[file.Name], shared.Used = true, append(shared.Used, file)
			}
		}
		if len(shared.Used) > 0 {
			libraries = append(libraries, shared)
		}
	}
	return libraries, nil
}

// SharedResources returns the files of [Program.SharedLibraries], for a node to fetch ahead.
func (p *Program) SharedResources(ctx context.Context, files dfs.Resolver) ([]Resource, error) {
	libraries, err := p.SharedLibraries(ctx, files)
	var resources []Resource
	for _, library := range libraries {
		resources = slices.Grow(resources, len(library.Used))
		for _, file := range library.Used {
			resources = append(resources, Resource{Source: file.Path, Name: file.Name})
		}
	}
	return resources, err
}
