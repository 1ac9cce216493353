//go:build cluster

package treecopy_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/dfs/treecopy"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// asOrdinaryUser returns the test cluster by scheme and authority, with blocks of 1 MiB.
func asOrdinaryUser(t *testing.T, scheme, authority string) dfs.FS {
	conf := t.TempDir()
	site := `<configuration><property name="dfs.blocksize" value="1m"/></configuration>`
	require.NoError(t, os.WriteFile(filepath.Join(conf, "hdfs-site.xml"), []byte(site), 0o666))
	mounts, err := dfs.NewMounts(dfs.Options{ConfDir: conf, User: "ada"})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, mounts.Close()) })
	fsys, _, err := mounts.Resolve(dfs.Path{Scheme: scheme, Authority: authority, Name: "/"})
	require.NoError(t, err)
	return fsys
}

func openScratch(t *testing.T, parent string) string {
	admin, dir := testcluster.ScratchIn(t, parent)
	require.NoError(t, admin.Chmod(t.Context(), dir.Name, 0o777))
	return dir.Name
}

func TestThroughEveryFileSystem(t *testing.T) {
	hdfs, web := asOrdinaryUser(t, "hdfs", "localhost"), asOrdinaryUser(t, "webhdfs", "localhost")
	disk, plain, coded := tempDir(t), openScratch(t, "/tmp"), openScratch(t, "/erasure")
	dfstest.Seed(t, dfs.Local(), disk+"/start", tree{"blocks": string(dfstest.Noise(3<<20 + 5)), "exact": string(dfstest.Noise(2 << 20))})
	seedSample(t, dfs.Local(), disk+"/start")

	from := treecopy.Endpoint{FS: dfs.Local(), Name: disk + "/start"}
	for _, to := range []treecopy.Endpoint{
		{FS: hdfs, Name: plain + "/1"}, {FS: hdfs, Name: plain + "/2"}, {FS: web, Name: plain + "/3"}, {FS: hdfs, Name: plain + "/4"},
		{FS: hdfs, Name: coded + "/5"}, {FS: hdfs, Name: plain + "/6"}, {FS: dfs.Local(), Name: disk + "/end"},
	} {
		j := job(from.FS, from.Name, to.FS, to.Name)
		run(t, j)
		requireCopy(t, j.Pairs[0])
		assert.Zero(t, run(t, j).Files)
		from = to
	}
}

func TestOneClusterByAnyName(t *testing.T) {
	hdfs, dir := asOrdinaryUser(t, "hdfs", "localhost"), openScratch(t, "/tmp")
	dfstest.Seed(t, hdfs, dir, tree{"src/f": "x"})
	for _, other := range []dfs.FS{asOrdinaryUser(t, "webhdfs", "localhost"), asOrdinaryUser(t, "hdfs", "127.0.0.1:8020")} {
		for from, to := range map[string]string{"/src": "/src/a/copy", "/src/f": "/src/f", "": ""} {
			require.ErrorIs(t, refused(t, job(hdfs, dir+from, other, dir+to)), treecopy.ErrIntoItself)
		}
	}
}

func TestAFileStillBeingWrittenIsAnError(t *testing.T) {
	hdfs, dir := testcluster.Scratch(t)
	w, err := hdfs.Create(t.Context(), dir.Name+"/open", 0o666)
	require.NoError(t, err)
	_, err = w.Write(dfstest.Noise(1 << 20))
	require.NoError(t, err)

	_, err = treecopy.Run(t.Context(), job(hdfs, dir.Name+"/open", hdfs, dir.Name+"/copy"))
	require.ErrorIs(t, err, treecopy.ErrSourceChanged)
	require.NoError(t, w.Close())
}
