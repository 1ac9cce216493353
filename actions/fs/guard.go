package fs

import (
	"context"
	"path"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/prepare"
)

// StateFolder is the folder, in a user's home directory on a cluster, that holds
// the action directories of that user's jobs.
const StateFolder = ".howdah"

// Protected is a path that must not be deleted, moved away or overwritten, and
// neither may any folder above it.
type Protected struct {
	// Path with no scheme is protected everywhere, with the file scheme on the
	// local disk, and with any other on every cluster, since one cluster has many
	// addresses. In a sandbox, file://localhost/ names the real disk.
	Path dfs.Path `json:"path"`
	// What says what the path is, for the message: "the application's directory".
	What string `json:"what"`
	// Within also protects everything below Path.
	Within bool `json:"within,omitempty"`
}

// guardAll returns what p matches now, if all of it may be destroyed.
func (g *Group) guardAll(ctx context.Context, p pattern) ([]match, error) {
	if err := g.guardEmptied(ctx, p); err != nil {
		return nil, err
	}
	if name, ok := p.glob.Literal(); ok {
		// Guard it even if it is absent, so that the mistake shows in a rehearsal.
		if err := g.guard(p.sibling(name)); err != nil {
			return nil, err
		}
		return p.expand(ctx)
	}
	// Guard the way to the pattern first: no match shows that it leaves by a link.
	if disk, ok := p.fs.(dfs.Disk); ok {
		if _, err := followLinks(disk, p.glob.Root()); err != nil {
			return nil, err
		}
	}
	matches, err := p.expand(ctx)
	if err != nil {
		return nil, err
	}
	for _, m := range matches {
		if err := g.guard(m.location); err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// guardEmptied takes "folder/*" for the folder itself: emptying a home directory
// is as bad as deleting it.
func (g *Group) guardEmptied(ctx context.Context, p pattern) error {
	for _, alternative := range p.glob.Alternatives() {
		folder := alternative
		for matchesAll(path.Base(folder)) {
			folder = path.Dir(folder)
		}
		if folder == alternative {
			continue
		}
		glob, err := dfs.ParseGlob(folder)
		if err != nil {
			return err
		}
		if _, err := g.guardAll(ctx, pattern{p.location, glob}); err != nil {
			return err
		}
	}
	return nil
}

func matchesAll(segment string) bool {
	return strings.Contains(segment, "*") && strings.Trim(segment, "*?") == ""
}

// guard refuses to destroy one name.
func (g *Group) guard(at location) error {
	protections := g.protectionsOn(at.fs)
	if err := protections.Check(at.name); err != nil {
		return err
	}
	disk, ok := at.fs.(dfs.Disk)
	if !ok {
		return nil
	}
	// The last segment may be a link: deleting one removes only the link.
	folder, err := followLinks(disk, path.Dir(at.name))
	if err != nil {
		return err
	}
	return protections.Check(path.Join(folder, path.Base(at.name)))
}

func (g *Group) protectionsOn(fsys dfs.FS) prepare.Protections {
	if known, ok := g.protections.Load(fsys); ok {
		return known.(prepare.Protections)
	}
	disk, isDisk := fsys.(dfs.Disk)
	isHost := isDisk && disk.HostPath("/") == "/"
	var all prepare.Protections
	add := func(name, what string, within bool) {
		all = append(all, prepare.Protection{Path: name, What: what, Within: within})
		if isDisk {
			if resolved, ok := nameOnDisk(disk, disk.HostPath(name)); ok && resolved != name {
				all = append(all, prepare.Protection{Path: resolved, What: what, Within: within})
			}
		}
	}
	for _, home := range []string{fsys.Home(), "/user/*", "/home/*"} {
		add(home, "a home directory", false)
	}
	if isHost {
		add("/root", "a home directory", false)
	} else {
		add("/user/*/"+StateFolder, "Howdah's own state", true)
		add(path.Join(fsys.Home(), StateFolder), "Howdah's own state", true)
	}
	for _, p := range g.Policy.Protected {
		switch {
		case p.Path.IsLocal() && p.Path.Authority != "" && isDisk:
			if name, ok := nameOnDisk(disk, p.Path.Name); ok {
				add(name, p.What, p.Within)
			}
			if isHost {
				add(p.Path.Name, p.What, p.Within)
			}
		case p.Path.Scheme == "", p.Path.IsLocal() && isDisk:
			add(p.Path.Name, p.What, p.Within)
		case !p.Path.IsLocal() && !isHost:
			add(p.Path.Name, p.What, p.Within)
		}
		// Behind a mount table the same folder has a second name.
		if at, err := g.resolve(p.Path.Qualify(g.NameNode)); err == nil && at.name != p.Path.Name && !isDisk {
			add(at.name, p.What, p.Within)
		}
	}
	g.protections.Store(fsys, all)
	return all
}
