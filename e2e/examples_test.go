//go:build cluster && corpus

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs/dfstest"
)

// Oozie's own examples, unedited, from HDFS and with their own job.properties. They
// name only the test cluster's addresses, and run only echo and the class of testdata/java.
func TestOoziesExamples(t *testing.T) {
	t.Parallel()
	corpus := os.Getenv("HOWDAH_CORPUS")
	require.NotEmpty(t, corpus, "set HOWDAH_CORPUS")
	for name, want := range map[string]string{"no-op": "", "shell": "my_output=Hello Oozie\n", "java-main": "greeting: Hello Oozie!\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newClusterWorld(t)
			example := filepath.Join(corpus, "apache+oozie/examples/src/main/apps", name)
			definition, err := os.ReadFile(filepath.Join(example, "workflow.xml"))
			require.NoError(t, err)
			w.seed(dfstest.Tree{"apps/" + name + "/workflow.xml": string(definition)})
			if name == "java-main" {
				w.seed(dfstest.Tree{"apps/java-main/lib/examples.jar": javaJar(t)})
			}
			job := w.howdah("run", "-c", filepath.Join(example, "job.properties"), "-D", "examplesRoot=../.."+w.root.Name, "--json").expect(0).job()
			assert.Equal(t, want, w.howdah("logs", job.ID, "--stream", "stdout").expect(0).stdout.String())
		})
	}
}
