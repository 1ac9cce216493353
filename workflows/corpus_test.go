//go:build corpus

package workflows_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/coord"
)

// definition is a file of the corpus, with the verdict of Oozie's own parser.
type definition struct {
	path string
	kind workflows.Kind
	// code is empty if Oozie accepts the file.
	code string
	data []byte
}

func readCorpus(t testing.TB) []definition {
	dir := os.Getenv("HOWDAH_CORPUS")
	require.NotEmpty(t, dir, "set HOWDAH_CORPUS to the folder that holds index.tsv")
	index, err := os.ReadFile(filepath.Join(dir, "index.tsv"))
	require.NoError(t, err)
	rows := strings.Split(strings.TrimRight(string(index), "\n"), "\n")
	columns := strings.Split(rows[0], "\t")
	var all []definition
	for _, row := range rows[1:] {
		cell := func(name string) string { return strings.Split(row, "\t")[slices.Index(columns, name)] }
		data, err := os.ReadFile(filepath.Join(dir, cell("path")))
		require.NoError(t, err)
		all = append(all, definition{cell("path"), workflows.Kind(cell("kind")), cell("code"), data})
	}
	require.NotEmpty(t, all)
	return all
}

func TestCorpusGetsOoziesVerdicts(t *testing.T) {
	for _, d := range readCorpus(t) {
		require.Equal(t, d.kind, workflows.KindOf(d.data), d.path)
		var problems workflows.Problems
		switch d.kind {
		case workflows.KindCoordinator:
			problems = coord.Validate(d.path, d.data)
		case workflows.KindBundle:
			problems = coord.ValidateBundle(d.path, d.data)
		default:
			problems = workflows.Validate(d.path, d.data)
		}
		assert.Equal(t, d.code, firstCode(problems), "%s: %q", d.path, lines(problems))
	}
}

func BenchmarkValidateCorpus(b *testing.B) {
	all := slices.DeleteFunc(readCorpus(b), func(d definition) bool { return d.kind != workflows.KindWorkflow })
	for b.Loop() {
		for _, d := range all {
			workflows.Validate(d.path, d.data)
		}
	}
}
