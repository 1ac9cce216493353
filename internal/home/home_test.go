package home_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/home"
)

func TestAnotherUsersFolderIsRefused(t *testing.T) {
	dir, want := "/", "permission denied"
	if os.Geteuid() == 0 {
		dir, want = t.TempDir(), "sudo -u #54321"
		require.NoError(t, os.Chown(dir, 54321, -1))
	}
	_, err := home.Open(dir)
	require.ErrorContains(t, err, want)
	require.NoDirExists(t, dir+"/owners")
}
