package app

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAVersionGoesByContent(t *testing.T) {
	version := func(script, hidden string) string {
		folder, linked := t.TempDir(), t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(linked, "run.sh"), []byte(script), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(folder, ".hidden"), []byte(hidden), 0o600))
		require.NoError(t, os.Symlink(linked, filepath.Join(folder, "bin")))
		name, top, err := versionOf(folder)
		require.NoError(t, err)
		assert.Equal(t, []string{"bin"}, top)
		return name
	}
	assert.Equal(t, version("one", "a"), version("one", "b"))
	assert.NotEqual(t, version("one", "a"), version("two", "a"))
}
