package dfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// MaxMatches is the usual limit for [Glob.Expand], and Oozie's.
const MaxMatches = 50000

// ErrTooManyMatches is the error of [Glob.Expand] past its limit.
var ErrTooManyMatches = errors.New("too many matches")

// Glob is a pattern of absolute names, in Hadoop's syntax:
//
//	?       one character
//	*       any characters; like ?, it matches a leading dot and never a slash
//	[a-c]   one character of a set; [^a-c] and [!a-c] one outside it
//	{a,b}   either pattern; braces nest and may hold slashes
//	\c      the character c
type Glob struct {
	pattern      string
	alternatives []alternative
}

// Match is a name that a glob found. Info describes a symbolic link itself.
type Match struct {
	Name string
	Info
}

// ParseGlob reads a pattern, which is absolute and has no scheme.
func ParseGlob(pattern string) (Glob, error) {
	alternatives, err := parseAlternatives(pattern)
	if err != nil {
		return Glob{}, fmt.Errorf("bad pattern %s: %w", pattern, err)
	}
	return Glob{pattern, alternatives}, nil
}

// globSpecials are the characters that can make a name mean something else as a pattern.
const globSpecials = `\*?[]{}`

// QuoteGlob returns the pattern that matches only name.
func QuoteGlob(name string) string {
	var quoted strings.Builder
	for _, c := range []byte(name) {
		if strings.IndexByte(globSpecials, c) >= 0 {
			quoted.WriteByte('\\')
		}
		quoted.WriteByte(c)
	}
	return quoted.String()
}

// String returns the pattern as it was written.
func (g Glob) String() string { return g.pattern }

// Literal returns the one name that a pattern with no wildcard stands for, unescaped.
func (g Glob) Literal() (name string, ok bool) {
	if len(g.alternatives) != 1 {
		return "", false
	}
	if name, rest := g.alternatives[0].fixed("/"); len(rest) == 0 {
		return name, true
	}
	return "", false
}

// Root returns the longest name that every match is [Within].
func (g Glob) Root() string {
	root := "/"
	for i, alt := range g.alternatives {
		name, _ := alt.fixed("/")
		if i == 0 {
			root = name
		}
		for !Within(name, root) {
			root = path.Dir(root)
		}
	}
	return root
}

// Alternatives returns the patterns that g comes to once the braces that hold a
// slash are expanded. Each is clean, so /a/{b/c,..} shows as /a/b/c and /. Other
// braces stay: they are matched against a folder's entries, which never include "..".
func (g Glob) Alternatives() []string {
	patterns := make([]string, len(g.alternatives))
	for i, alt := range g.alternatives {
		patterns[i] = alt.String()
	}
	return patterns
}

// Match reports whether the clean absolute name matches.
func (g Glob) Match(name string) bool {
	parts := splitName(name)
	return slices.ContainsFunc(g.alternatives, func(alt alternative) bool {
		return slices.EqualFunc(alt, parts, segment.matches)
	})
}

func splitName(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
}

// Expand returns what matches on fsys, sorted by name, each once. No match is no
// error; a folder on the way that may not be read is one. Symbolic links on the
// way are followed, and one at the end is a match even if it dangles.
func (g Glob) Expand(ctx context.Context, fsys FS, limit int) ([]Match, error) {
	search := globSearch{fsys: fsys, limit: limit, found: map[string]Info{}}
	for _, alt := range g.alternatives {
		err := search.below(ctx, "/", alt)
		if errors.Is(err, ErrTooManyMatches) {
			return nil, fmt.Errorf("%s has %w, over %d; use a narrower pattern", g, err, limit)
		}
		if err != nil {
			return nil, err
		}
	}
	var matches []Match
	for _, name := range slices.Sorted(maps.Keys(search.found)) {
		matches = append(matches, Match{name, search.found[name]})
	}
	return matches, nil
}

type globSearch struct {
	fsys  FS
	limit int
	found map[string]Info
}

// below finds the matches of pattern under dir. Fixed segments cost no call until the last.
func (s *globSearch) below(ctx context.Context, dir string, pattern alternative) error {
	dir, pattern = pattern.fixed(dir)
	if len(pattern) == 0 {
		info, err := Lstat(ctx, s.fsys, dir)
		if err != nil {
			return unlessAbsent(err)
		}
		return s.add(dir, info)
	}
	entries, err := s.fsys.List(ctx, dir)
	if err != nil {
		return unlessAbsent(err)
	}
	for _, entry := range entries {
		switch {
		case !pattern[0].matches(entry.Name):
		case len(pattern) == 1:
			err = s.add(path.Join(dir, entry.Name), entry)
		case entry.IsDir() || entry.IsLink():
			err = s.below(ctx, path.Join(dir, entry.Name), pattern[1:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *globSearch) add(name string, info Info) error {
	s.found[name] = info
	if len(s.found) > s.limit {
		return ErrTooManyMatches
	}
	return nil
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrNotDir) {
		return nil
	}
	return err
}
