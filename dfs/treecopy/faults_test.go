package treecopy_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/dfs/treecopy"
)

var errKilled = errors.New("killed")

// killAt lets some calls through and then none, as if the process had died.
func killAt(hdfs *dfstest.HDFS, call int64, replyLost bool) {
	var calls atomic.Int64
	hdfs.Before(func(dfstest.Op, string) error {
		if calls.Add(1) > call {
			return errKilled
		}
		return nil
	})
	hdfs.After(func(dfstest.Op, string) error {
		if replyLost && calls.Load() >= call {
			return errKilled
		}
		return nil
	})
}

func TestSurvivesBeingKilledAnywhere(t *testing.T) {
	var sawLeftovers, sawFinishedFiles bool
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		hdfs, fsys := fake(nil)
		hdfs.SetBlockSize(100_000) // so that the large file goes in parts
		seedSample(t, fsys, "/src")
		const old = "an older version"
		for i := range random.IntN(6) {
			name := fmt.Sprintf("%s/%d", strings.Repeat("/d", random.IntN(3)), i)
			hdfs.Seed(tree{"/src" + name: strings.Repeat("n", len(old)+random.IntN(2))})
			if random.IntN(3) == 0 {
				hdfs.Seed(tree{"/out/dst" + name: old})
				require.NoError(t, fsys.SetModTime(t.Context(), "/out/dst"+name, time.UnixMilli(1)))
			}
		}
		source := hdfs.Dump("/src")
		j := job(fsys, "/src", fsys, "/out/dst")
		j.Overwrite = true

		var finished int64
		for range 1 + random.IntN(3) {
			killAt(hdfs, random.Int64N(140), random.IntN(2) == 0)
			if _, err := treecopy.Run(t.Context(), j); err != nil {
				require.ErrorIs(t, err, errKilled, "seed %d", seed)
			}
			finished = 0
			for name, content := range hdfs.Dump("/out") {
				switch want := source["/src"+strings.TrimPrefix(name, "/out/dst")]; {
				case strings.HasPrefix(path.Base(name), ".howdah-copy-"):
					sawLeftovers = true
				case content != old && !strings.HasSuffix(name, "/"):
					require.True(t, want == content, "seed %d: a reader sees a part of %s", seed, name) //nolint:testifylint // the content is too long to print
					finished++
				}
			}
		}

		hdfs.Before(nil)
		hdfs.After(nil)
		assert.Equal(t, finished, run(t, j).SkippedFiles, "seed %d", seed)
		sawFinishedFiles = sawFinishedFiles || finished > 0
		requireCopy(t, j.Pairs[0])
		usage := func(dir string) dfs.Usage {
			u, err := fsys.Usage(t.Context(), dir)
			require.NoError(t, err)
			return u
		}
		require.Equal(t, usage("/src").Folders+1, usage("/out").Folders, "seed %d: a staged folder is left", seed)
	}
	assert.True(t, sawLeftovers && sawFinishedFiles)
}

func TestClearsUpAfterAFileThatIsGone(t *testing.T) {
	hdfs, fsys := fake(tree{"/src/gone": "1", "/dst/": ""})
	hdfs.Before(func(op dfstest.Op, _ string) error {
		if op == dfstest.OpClose || op == dfstest.OpRemove {
			return errKilled
		}
		return nil
	})
	_, err := treecopy.Run(t.Context(), job(fsys, "/src", fsys, "/dst"))
	require.ErrorIs(t, err, errKilled)
	require.Len(t, hdfs.Dump("/dst"), 1)

	hdfs.Before(nil)
	require.NoError(t, fsys.Remove(t.Context(), "/src/gone"))
	run(t, job(fsys, "/src", fsys, "/dst"))
	assert.Empty(t, hdfs.Dump("/dst"))
}
