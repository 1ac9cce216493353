package dfs_test

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
)

func expand(t *testing.T, fsys dfs.FS, pattern string) (names []string) {
	t.Helper()
	glob, err := dfs.ParseGlob(pattern)
	require.NoError(t, err)
	matches, err := glob.Expand(t.Context(), fsys, dfs.MaxMatches)
	require.NoError(t, err)
	for _, match := range matches {
		names = append(names, match.Name)
	}
	return names
}

func TestGlobShape(t *testing.T) {
	for _, c := range []struct{ pattern, literal, root, alternatives string }{
		{`/`, "/", "/", `/`},
		{`/a//b/./c/`, "/a/b/c", "/a/b/c", `/a/b/c`},
		{`/a/\*\\`, `/a/*\`, `/a/*\`, `/a/\*\\`},
		{`/a/b,c}]`, "/a/b,c}]", "/a/b,c}]", `/a/b,c}]`},
		{`/a/b/\.\./c`, "/a/c", "/a/c", `/a/c`},
		{`/a/b*/c`, "", "/a", `/a/b*/c`},
		{`/*`, "", "/", `/*`},
		{`/a/{b,..}`, "", "/a", `/a/{b,..}`},
		{`/a/{b/c,b/d}`, "", "/a/b", `/a/b/c /a/b/d`},
		{`/a/{b/c,..}`, "", "/", `/a/b/c /`},
		{`/a/{,/}`, "/a", "/a", `/a`},
		{`/a/{b/\*,{c,d/e}}/{f,g}`, "", "/a", `/a/b/\*/{f,g} /a/c/{f,g} /a/d/e/{f,g}`},
	} {
		glob, err := dfs.ParseGlob(c.pattern)
		require.NoError(t, err)
		literal, ok := glob.Literal()
		assert.Equal(t, c.literal, literal, c.pattern)
		assert.Equal(t, c.literal != "", ok, c.pattern)
		assert.Equal(t, c.root, glob.Root(), c.pattern)
		assert.Equal(t, c.alternatives, strings.Join(glob.Alternatives(), " "), c.pattern)
	}
}

var badGlobs = map[string]string{
	`/a[`:     "a [ is not closed",
	`/[a/b]`:  "a [ is not closed",
	`/[[a]]`:  "a [ is not closed",
	`/{a`:     "a { is not closed",
	`/{a/b,c`: "a { is not closed",
	`/a\`:     "nothing to escape",
	`/[z-a]`:  "invalid character class range",
	`/[]`:     "missing closing ]",
}

func TestBadGlobs(t *testing.T) {
	for pattern, want := range badGlobs {
		_, err := dfs.ParseGlob(pattern)
		require.ErrorContains(t, err, want, pattern)
	}
	_, err := dfs.ParseGlob("a/*")
	require.ErrorContains(t, err, "not absolute")
	_, err = dfs.ParseGlob("/" + strings.Repeat("{a/,b/}", 64))
	require.ErrorContains(t, err, "too many patterns")
}

func TestFixedSegmentsCostNoCall(t *testing.T) {
	hdfs := dfstest.New().Seed(dfstest.Tree{"/a/b/1/c/d": "", "/a/b/file": ""})
	var calls []string
	hdfs.Before(func(op dfstest.Op, name string) error {
		calls = append(calls, string(op)+" "+name)
		return nil
	})
	assert.Equal(t, []string{"/a/b/1/c/d"}, expand(t, hdfs.As(dfstest.User), "/a/b/*/c/d"))
	assert.Equal(t, []string{"List /a/b", "Stat /a/b/1/c/d"}, calls)
}

func FuzzGlob(f *testing.F) {
	for _, seeds := range []map[string]string{dfstest.GlobCases, badGlobs} {
		for pattern := range seeds {
			f.Add(pattern)
		}
	}
	fsys := dfstest.New().As(dfstest.User)
	dfstest.Seed(f, fsys, "/", dfstest.GlobTree)

	f.Fuzz(func(t *testing.T, text string) {
		name := path.Join("/", text)
		quoted, err := dfs.ParseGlob(dfs.QuoteGlob(name))
		require.NoError(t, err)
		literal, _ := quoted.Literal()
		require.Equal(t, name, literal)

		glob, err := dfs.ParseGlob("/" + text)
		if err != nil {
			return
		}
		var want []string
		require.NoError(t, dfs.Walk(t.Context(), fsys, "/", func(name string, _ dfs.Info) error {
			if glob.Match(name) {
				want = append(want, name)
				require.True(t, dfs.Within(name, glob.Root()))
			}
			return nil
		}))
		require.ElementsMatch(t, want, expand(t, fsys, "/"+text))
	})
}
