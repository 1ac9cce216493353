//go:build corpus

package plan_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/plan"
	"github.com/howdah-project/howdah/workflows"
)

// acceptedWorkflows lists the files of the corpus that Oozie's own parser accepts.
func acceptedWorkflows(t *testing.T) (files []string) {
	dir := os.Getenv("HOWDAH_CORPUS")
	require.NotEmpty(t, dir, "set HOWDAH_CORPUS to the folder that holds index.tsv")
	index, err := os.Open(filepath.Join(dir, "index.tsv"))
	require.NoError(t, err)
	defer index.Close()
	reader := csv.NewReader(index)
	reader.Comma, reader.LazyQuotes = '\t', true
	rows, err := reader.ReadAll()
	require.NoError(t, err)
	for _, row := range rows[1:] {
		cell := func(name string) string { return row[slices.Index(rows[0], name)] }
		if cell("kind") == string(workflows.KindWorkflow) && cell("oozie") == "accept" {
			files = append(files, filepath.Join(dir, cell("path")))
		}
	}
	require.NotEmpty(t, files)
	return files
}

var (
	expression = regexp.MustCompile(`\$\{[^}]*\}`)
	identifier = regexp.MustCompile(`[A-Za-z_]\w*`)
	parameter  = regexp.MustCompile(`(?s)<parameters>.*</parameters>`)
	nameNode   = regexp.MustCompile(`<name-node>\s*\$\{(?:wf:conf\(["'])?([\w.]+)(?:["']\))?\}`)
	confKey    = regexp.MustCompile(`wf:conf\(\s*["']([^"']+)`)
	// refusable is what Howdah says it cannot run, and a build tool's ${a.b}, which Oozie cannot evaluate either.
	refusable = regexp.MustCompile(`Howdah cannot run (<config-class>|<pipes>|oozie.launcher.action.main.class)|has no part named`)
	reserved  = strings.Fields("KB MB GB TB PB MINUTES HOURS DAYS RECORDS MAP_IN MAP_OUT REDUCE_IN REDUCE_OUT GROUPS")
)

// valuesFor gives 1 to every word of a definition's expressions and parameters, which
// serves as a number and as a name.
func valuesFor(file, xml string) workflows.Properties {
	values := workflows.Properties{}
	used := strings.Join(append(expression.FindAllString(xml, -1), parameter.FindString(xml)), " ")
	for _, name := range identifier.FindAllString(used, -1) {
		if !slices.Contains(reserved, name) {
			values.Set(name, "1", "the test")
		}
	}
	for _, match := range confKey.FindAllStringSubmatch(xml, -1) {
		values.Set(match[1], "1", "the test")
	}
	for _, match := range nameNode.FindAllStringSubmatch(xml, -1) {
		values.Set(match[1], "hdfs://nn", "the test")
	}
	values.Set(workflows.AppPathProperty, "file://"+file, "the test")
	values.Set(workflows.UserProperty, "ada", "the test")
	return values
}

// A sandbox contacts nothing, whatever hosts a definition names.
func TestCorpusIsPlannedInASandbox(t *testing.T) {
	cluster, err := actions.Connect(actions.Site{User: "ada", Sandbox: t.TempDir()})
	require.NoError(t, err)
	defer cluster.Close()
	loader := &app.Loader{Catalog: actions.Builtin()}
	files, refused, described := acceptedWorkflows(t), 0, 0
	for _, file := range files {
		xml, err := os.ReadFile(file)
		require.NoError(t, err)
		survey, _, err := loader.Vet(t.Context(), cluster, workflows.Submission{Properties: valuesFor("localhost"+file, string(xml))})
		if err != nil {
			assert.Regexp(t, refusable, err.Error())
			refused++
			continue
		}
		for _, node := range plan.Make(t.Context(), survey, plan.Options{}).Actions {
			described += min(len(node.Command), 1)
		}
	}
	assert.Positive(t, described)
	t.Logf("%d workflows, %d refused, %d commands", len(files), refused, described)
}
