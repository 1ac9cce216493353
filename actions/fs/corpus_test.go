//go:build corpus

package fs_test

import (
	"fmt"
	iofs "io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions/actiontest"
	"github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/internal/xmlfile"
	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

var (
	expression = regexp.MustCompile(`\$\{[^}]*\}`)
	nameNode   = regexp.MustCompile(`(?i)name_?node`)
	userName   = regexp.MustCompile(`(?i)user`)
)

// plausible gives each expression in a path the sort of value that its name and place call for.
func plausible(path string) string {
	var filled strings.Builder
	end := 0
	for i, span := range expression.FindAllStringIndex(path, -1) {
		filled.WriteString(path[end:span[0]])
		end = span[1]
		before, text := filled.String(), path[span[0]:end]
		switch {
		case before == "" && nameNode.MatchString(text):
			filled.WriteString("hdfs://nn:8020")
		case before == "" || before == "hdfs://nn:8020":
			filled.WriteString("/user/ada/project/work")
		case userName.MatchString(text):
			filled.WriteString("ada")
		default:
			fmt.Fprint(&filled, "value", i)
		}
	}
	return filled.String() + path[end:]
}

func TestCorpusDeletesTripNoGuard(t *testing.T) {
	dir := os.Getenv("HOWDAH_CORPUS")
	require.NotEmpty(t, dir, "set HOWDAH_CORPUS to the folder that holds index.tsv")
	corpus, deletes := os.DirFS(dir), 0
	require.NoError(t, iofs.WalkDir(corpus, ".", func(name string, _ iofs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".xml") {
			return err
		}
		data, err := iofs.ReadFile(corpus, name)
		if err != nil || workflows.KindOf(data) != workflows.KindWorkflow {
			return err
		}
		doc, err := xmlfile.Parse(name, data)
		if err != nil {
			return err
		}
		for _, e := range doc.Root.FindElements(".//delete[@path]") {
			path := plausible(e.SelectAttrValue("path", ""))
			if !hcat.HasScheme(path) {
				deletes++
				assert.NoError(t, deleteOnFake(t, path), "%s:%d", name, doc.Line(e))
			}
		}
		return nil
	}))
	require.Positive(t, deletes)
	t.Logf("%d deletes", deletes)
}

// deleteOnFake deletes from a cluster on which the path exists, as does the application beside it.
func deleteOnFake(t *testing.T, path string) error {
	kit := actiontest.NewStorage(dfstest.User)
	kit.HDFS.Seed(tree{"/user/ada/project/app/workflow.xml": ""})
	if p, err := dfs.ParsePath(path); err == nil && p.IsAbs() {
		kit.HDFS.Seed(tree{p.Name + "/part-0": "1"})
	}
	group := &fs.Group{Files: kit, NameNode: mustParse(t, "hdfs://nn:8020"), AllowRelative: true, Policy: fs.Policy{
		Protected: []fs.Protected{{Path: mustParse(t, "/user/ada/project/app"), What: "the application's directory"}},
	}}
	_, err := driver.Driver{group}.Run(t.Context(), prepare.Block{prepare.Delete{Path: prepare.Plain(path).Trim()}}, driver.Journal{}, new(recorder))
	return err
}
