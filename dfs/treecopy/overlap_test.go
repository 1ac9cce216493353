package treecopy_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
)

// deviceless hides which fake a folder's ID belongs to, as a real cluster does.
type deviceless struct{ dfs.FS }

func (d deviceless) Stat(ctx context.Context, name string) (dfs.Info, error) {
	info, err := d.FS.Stat(ctx, name)
	if info.IsDir() {
		info.ID.Device = 0
	}
	return info, err
}

func TestTwoClustersMayShareAnInodeNumber(t *testing.T) {
	_, one := fake(tree{"/data/f": "x"})
	twin, two := fake(tree{"/data/": ""})
	require.NoError(t, two.SetModTime(t.Context(), "/data", time.UnixMilli(1)))
	run(t, job(deviceless{one}, "/data", deviceless{two}, "/data"))
	assert.Equal(t, tree{"/data/f": "x"}, twin.Dump("/"))
}
