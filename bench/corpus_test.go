//go:build corpus

package bench

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkValidateCorpus(b *testing.B) {
	corpus := os.Getenv("HOWDAH_CORPUS")
	require.NotEmpty(b, corpus, "set HOWDAH_CORPUS")
	for b.Loop() {
		out, _ := howdah(b, b.TempDir(), "validate", corpus).Output() // Some of its files are invalid.
		require.Regexp(b, `\d+ workflows.* checked`, string(out))
	}
}
