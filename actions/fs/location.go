package fs

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// location is a path with its file system found.
type location struct {
	uri  dfs.Path
	fs   dfs.FS
	name string // The name on fs, which a mount table may make differ from uri's.
}

func (l location) String() string { return l.uri.String() }

// sibling returns the location of another name on the same file system.
func (l location) sibling(name string) location {
	// What differs between the two names is the mount point, so swap that back.
	outer, inner := l.uri.Name, l.name
	for outer != "/" && inner != "/" && path.Base(outer) == path.Base(inner) {
		outer, inner = path.Dir(outer), path.Dir(inner)
	}
	uri := l.uri.WithName(name)
	if dfs.Within(name, inner) {
		uri = l.uri.WithName(outer).Join(strings.TrimPrefix(name, inner))
	}
	return location{uri, l.fs, name}
}

// exactly returns the pattern that matches only l.
func (l location) exactly() (pattern, error) {
	glob, err := dfs.ParseGlob(dfs.QuoteGlob(l.name))
	return pattern{l, glob}, err
}

func (l location) child(name string) location {
	return location{l.uri.Join(name), l.fs, path.Join(l.name, name)}
}

func (g *Group) locate(text prepare.Text) (location, error) {
	return g.locateOn(g.NameNode, text, g.AllowRelative)
}

func (g *Group) locateOn(base dfs.Path, text prepare.Text, allowRelative bool) (location, error) {
	p, err := dfs.ParsePath(text.Value)
	if err != nil {
		return location{}, err
	}
	if !p.IsAbs() {
		if !allowRelative {
			return location{}, driver.WithCode(codeRelative, fmt.Errorf("%s is relative; start it with / or a name node", p))
		}
		fsys, _, err := g.Files.Resolve(base.WithName("/user"))
		if err != nil {
			return location{}, err
		}
		base = base.WithName(fsys.Home())
	}
	return g.resolve(p.Qualify(base))
}

func (g *Group) resolve(p dfs.Path) (location, error) {
	fsys, name, err := g.Files.Resolve(p)
	return location{p, fsys, name}, err
}

// pattern is a location whose name is a glob.
type pattern struct {
	location
	glob dfs.Glob
}

// match is an existing file or folder.
type match struct {
	location
	info dfs.Info
}

func (g *Group) locatePattern(text prepare.Text) (pattern, error) {
	at, err := g.locate(text)
	if err != nil {
		return pattern{}, err
	}
	glob, err := dfs.ParseGlob(at.name)
	return pattern{at, glob}, err
}

func (p pattern) expand(ctx context.Context) ([]match, error) {
	found, err := p.glob.Expand(ctx, p.fs, dfs.MaxMatches)
	if errors.Is(err, dfs.ErrTooManyMatches) {
		return nil, driver.WithCode(codeManyMatches, err)
	} else if err != nil {
		return nil, coded("", err)
	}
	matches := make([]match, len(found))
	for i, m := range found {
		matches[i] = match{p.sibling(m.Name), m.Info}
	}
	return matches, nil
}

// covers reports whether the pattern matches name or a folder above it.
func (p pattern) covers(name string) bool {
	return p.glob.Match(name) || name != "/" && p.covers(path.Dir(name))
}

// mayMatchAlong reports whether the pattern can match name, a folder above it or
// something below it.
func (p pattern) mayMatchAlong(name string) bool {
	if name == "/" {
		return true
	}
	names := strings.Split(name, "/")
	for _, alternative := range p.glob.Alternatives() {
		segments := strings.Split(alternative, "/")
		depth := min(len(segments), len(names))
		prefix, err := dfs.ParseGlob(strings.Join(segments[:depth], "/"))
		if err != nil || prefix.Match(strings.Join(names[:depth], "/")) {
			return true
		}
	}
	return false
}
