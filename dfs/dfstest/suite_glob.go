package dfstest

import (
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/howdah-project/howdah/dfs"
)

// GlobTree is the tree that [GlobCases] are matched against.
var GlobTree = Tree{
	"a/x": "", "a/y.txt": "", "a/.dot": "", "a/_SUCCESS": "", "ab/x": "", "b/c/x": "", "b/d/": "",
	"file": "", "odd/*": "", "odd/a,b": "", "odd/a}": "", "odd/^": "", "odd/(a|b)+$": "", "odd/]": "", "odd/-": "", "odd/é": "",
}

// GlobCases maps relative patterns to their matches in [GlobTree], separated by spaces.
var GlobCases = map[string]string{
	`a`:               "a",
	`missing`:         "",
	`file/x`:          "",
	`file/*`:          "",
	`missing/*`:       "",
	`*`:               "a ab b file odd",
	`a/*`:             "a/.dot a/_SUCCESS a/x a/y.txt",
	`a/?dot`:          "a/.dot",
	`a/y?txt`:         "a/y.txt",
	`a/x.*`:           "",
	`*/x`:             "a/x ab/x",
	`**/x`:            "a/x ab/x",
	`*/*/x`:           "b/c/x",
	`[a-b]`:           "a b",
	`[^a]`:            "b",
	`[!a]*`:           "b file odd",
	`{a,b,missing}`:   "a b",
	`a{,b}`:           "a ab",
	`{a{,b},f*}`:      "a ab file",
	`{a/x,b/{c,d}}`:   "a/x b/c b/d",
	`{a,b/c}/x`:       "a/x b/c/x",
	`{a/x,a/*,*/x}`:   "a/.dot a/_SUCCESS a/x a/y.txt ab/x",
	`b/{c,..}`:        "b/c",
	`b/{c/x,../file}`: "b/c/x file",
	`odd/\*`:          "odd/*",
	`odd/[*]`:         "odd/*",
	`odd/a,b*`:        "odd/a,b",
	`odd/{a\,b,c}`:    "odd/a,b",
	`odd/?}`:          "odd/a}",
	`odd/^*`:          "odd/^",
	`odd/[a^]`:        "odd/^",
	`odd/(a|b)+$*`:    "odd/(a|b)+$",
	`odd/[]x]`:        "odd/]",
	`odd/[a\-z]`:      "odd/-",
	`odd/?`:           "odd/* odd/- odd/] odd/^ odd/é",
}

var globChecks = []check{
	{"Expand finds what Hadoop finds", func(f *fixture) {
		f.seed(GlobTree)
		for pattern, want := range GlobCases {
			glob, err := dfs.ParseGlob(dfs.QuoteGlob(f.dir) + "/" + pattern)
			f.ok(err)
			matches, err := glob.Expand(f.ctx, f.fs, dfs.MaxMatches)
			f.ok(err)
			var names []string
			for _, match := range matches {
				name := strings.TrimPrefix(match.Name, f.dir+"/")
				names = append(names, name)
				assert.Equal(f, f.stat(name), match.Info)
				assert.True(f, glob.Match(match.Name), "%s does not Match %s", pattern, name)
			}
			assert.Equal(f, want, strings.Join(names, " "), pattern)
		}
	}},
	{"Expand has a limit", func(f *fixture) {
		f.seed(Tree{"a/1/": "", "a/2/": "", "b/3/": ""})
		glob, err := dfs.ParseGlob(dfs.QuoteGlob(f.dir) + "/{*/*,a/1}")
		f.ok(err)
		f.ok(errorOf(glob.Expand(f.ctx, f.fs, 3)))
		assert.ErrorIs(f, errorOf(glob.Expand(f.ctx, f.fs, 2)), dfs.ErrTooManyMatches)
	}},
}
