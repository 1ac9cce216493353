package fs

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/prepare"
)

// checkHoles guards the paths where a hole makes an operation take more, or put
// data in the wrong place. One that only makes an empty folder or file does neither.
func checkHoles(op prepare.Op) error {
	if kind := op.Kind(); kind == prepare.KindMkdir || kind == prepare.KindTouchz {
		return nil
	}
	target, _ := prepare.Destination(op)
	return cmp.Or(prepare.CheckHoles(op.Subject()), prepare.CheckHoles(target))
}

// guardAll returns what p may match now, if all of it may be destroyed. A plain
// name is guarded even if it is absent, so that the mistake shows in a rehearsal.
func (g *Group) guardAll(ctx context.Context, p pattern) ([]location, error) {
	if _, plain := p.glob.Literal(); !plain {
		if err := g.guardEmptied(ctx, p); err != nil {
			return nil, err
		}
	}
	names, err := p.names(ctx)
	if err != nil {
		return nil, err
	}
	for _, at := range names {
		if err := g.guard(at); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// names is expand for what is to be destroyed. It makes no call for a plain name,
// and leaves out a match that lies in another.
func (p pattern) names(ctx context.Context) ([]location, error) {
	if name, ok := p.glob.Literal(); ok {
		return []location{p.sibling(name)}, nil
	}
	// Guard the way to the pattern first: no match shows that it leaves by a link.
	if disk, ok := p.fs.(dfs.Disk); ok {
		if _, err := followLinks(disk, p.glob.Root()); err != nil {
			return nil, err
		}
	}
	matches, err := p.expand(ctx)
	var names []location
	for _, m := range matches {
		if m.name == "/" || !p.covers(path.Dir(m.name)) {
			names = append(names, m.location)
		}
	}
	return names, err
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
		folders, err := pattern{p.location, glob}.names(ctx)
		if err != nil {
			return err
		}
		for _, at := range folders {
			if err := g.guardContent(at); err != nil {
				return err
			}
		}
	}
	return nil
}

// matchesAll reports whether a segment takes names whatever they are, as "*",
// "{*,.*}" and "[!_]*" do. Only such a one matches a name that nobody would write.
func matchesAll(segment string) bool {
	glob, err := dfs.ParseGlob("/" + segment)
	return err == nil && glob.Match(unheardOf)
}

var unheardOf = "/" + strings.Repeat("\uE000", 61)

// guard refuses to destroy one name. If that is a link, only the link would go.
func (g *Group) guard(at location) error {
	return g.guardEntry(at, path.Dir(at.name), path.Base(at.name))
}

// guardContent refuses to destroy what a folder holds, though a link leads to it.
func (g *Group) guardContent(at location) error { return g.guardEntry(at, at.name, "") }

// guardEntry checks at under each of its names: as written, behind a mount table,
// and with the links on the way to folder followed.
func (g *Group) guardEntry(at location, folder, entry string) error {
	protections := g.protectionsOn(at.fs)
	if err := cmp.Or(protections.Check(at.name), protections.Check(at.uri.Name)); err != nil {
		return err
	}
	disk, isDisk := at.fs.(dfs.Disk)
	switch {
	case !isDisk && isRealDisk(at.uri):
		return prepare.Refuse(prepare.RuleProtected, "%s is on the real disk, outside the sandbox; write the path without localhost", at)
	case !isDisk:
		return nil
	}
	folder, err := followLinks(disk, folder)
	if err != nil {
		return err
	}
	return protections.Check(path.Join(folder, entry))
}

func isRealDisk(p dfs.Path) bool { return p.IsLocal() && p.Authority != "" }
