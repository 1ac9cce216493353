//go:build cluster && tools

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// Oozie's own example of each tool, unedited, from HDFS and with its own
// job.properties, which name only the test cluster's addresses.
func TestToolExamples(t *testing.T) {
	corpus := os.Getenv("HOWDAH_CORPUS")
	require.NotEmpty(t, corpus, "set HOWDAH_CORPUS")
	const database = "db.hsqldb.script db.hsqldb.properties"
	for _, example := range []struct {
		name, library, files string
		// pom and classes make lib/oozie-examples.jar.
		pom, classes string
		want         string
		children     int
	}{
		{name: "spark", library: "spark", pom: "spark", classes: "SparkFileCopy", want: "b\na a\n"},
		{name: "hive2", library: "hive2", files: "script.q", want: "2\n42\n", children: 1},
		{name: "hive", library: "hive", files: "script.q", want: "2\n42\n", children: 1},
		{name: "map-reduce", pom: "hadoop", classes: "SampleMapper SampleReducer", want: "0\tB\n2\tA A\n", children: 1},
		{name: "streaming", library: "mapreduce-streaming", want: "      2       3       8\t\n", children: 1},
		{name: "sqoop", library: "sqoop", files: database, want: "1,one\n2,two words\n", children: 1},
		{name: "sqoop-freeform", library: "sqoop", files: database, want: "1,one\n2,two words\n", children: 1},
		{name: "distcp", library: "distcp", want: "b\na a\n", children: 1},
		{name: "pig", library: "pig", files: "id.pig", want: "b:1\na a:3\n", children: 1},
	} {
		t.Run(example.name, func(t *testing.T) {
			source := filepath.Join(corpus, "apache+oozie/examples/src/main/apps", example.name)
			definition, err := os.ReadFile(filepath.Join(source, "workflow.xml"))
			require.NoError(t, err)
			app, output := "apps/"+example.name+"/", "output-data/"+example.name
			tree := dfstest.Tree{app + "workflow.xml": string(definition), output + "/stale": "for prepare to delete"}
			for file := range strings.FieldsSeq(example.files) {
				tree[app+file] = fixture(t, file)
			}
			if example.pom != "" {
				tree[app+"lib/oozie-examples.jar"] = exampleJar(t, example.pom, strings.Fields(example.classes)...)
			}
			if example.name == "hive2" {
				startHiveServer2(t)
			}
			for _, runner := range []string{"local", "yarn", "mapreduce"} {
				t.Run(runner, func(t *testing.T) {
					w := newToolWorld(t, runner)
					if w.seed(tree); example.library != "" {
						w.share(example.library)
					}
					job := w.finish(w.startJob("-c", filepath.Join(source, "job.properties"), "-D", "examplesRoot=../.."+w.root.Name, withoutClashes), 0)
					assert.Equal(t, example.want, w.output(output))
					children := w.children(job.Actions[1])
					require.Len(t, children, example.children)
					for _, child := range children {
						assert.Equal(t, yarn.Succeeded, child.FinalStatus)
					}
				})
			}
		})
	}
}
