package dfs_test

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/beevik/etree"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
)

type properties = map[string]string

// newMounts gives options site files that hold site.
func newMounts(t testing.TB, options dfs.Options, site properties) *dfs.Mounts {
	t.Helper()
	doc := etree.NewDocument()
	configuration := doc.CreateElement("configuration")
	for name, value := range site {
		property := configuration.CreateElement("property")
		property.CreateAttr("name", name)
		property.CreateAttr("value", value)
	}
	options.ConfDir = t.TempDir()
	require.NoError(t, doc.WriteToFile(filepath.Join(options.ConfDir, "core-site.xml")))
	mounts, err := dfs.NewMounts(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, mounts.Close()) })
	return mounts
}

func tryResolve(mounts *dfs.Mounts, uri string) (dfs.FS, string, error) {
	p, err := dfs.ParsePath(uri)
	if err != nil {
		return nil, "", err
	}
	return mounts.Resolve(p)
}

func resolve(t testing.TB, mounts *dfs.Mounts, uri string) (dfs.FS, string) {
	t.Helper()
	fsys, name, err := tryResolve(mounts, uri)
	require.NoError(t, err)
	return fsys, name
}

func TestMountsKnowTheSite(t *testing.T) {
	site := properties{"fs.defaultFS": "hdfs://nn.invalid:9000", "dfs.user.home.dir.prefix": "/home"}
	mounts := newMounts(t, dfs.Options{User: "ada"}, site)

	root, ok := mounts.DefaultFS()
	assert.True(t, ok)
	assert.Equal(t, "hdfs://nn.invalid:9000/", root.String())
	assert.Equal(t, site, maps.Collect(mounts.Properties()))
	value, _ := mounts.Property("dfs.user.home.dir.prefix")
	assert.Equal(t, "/home", value)

	short, _ := resolve(t, mounts, "hdfs:///a")
	long, _ := resolve(t, mounts, "hdfs://nn.invalid:9000/b")
	assert.Same(t, short, long)
	assert.Equal(t, "/home/ada", short.Home())
	local, _ := resolve(t, mounts, "file://localhost/a")
	assert.Same(t, dfs.Local(), local)

	require.NoError(t, mounts.Close())
	_, err := short.Stat(t.Context(), "/")
	require.ErrorContains(t, err, "has been closed")
}

func TestMountsRefuse(t *testing.T) {
	for _, c := range []struct {
		uri, want string
		site      properties
	}{
		{"s3a://bucket/a", "unsupported file system s3a: in s3a://bucket/a; the schemes served are file, hdfs, webhdfs, swebhdfs and viewfs", nil},
		{"/a", "write a full URI", nil},
		{"file://tmp/a", "three slashes", nil},
		{"hdfs:///a", "names no NameNode", nil},
		{"hdfs://bob:secret@nn.invalid/a", "may not name a user", nil},
		{"hdfs://nn.invalid/a", "without Kerberos", properties{"hadoop.security.authentication": "kerberos"}},
		{"webhdfs://nn.invalid/a", "without Kerberos", properties{"hadoop.security.authentication": "KERBEROS"}},
		{"hdfs://nn.invalid/a", `dfs.blocksize has the invalid value "big"`, properties{"dfs.blocksize": "big"}},
		{"hdfs://ns/a", "has no dfs.namenode.rpc-address.ns.one", properties{"dfs.ha.namenodes.ns": "one"}},
	} {
		_, _, err := tryResolve(newMounts(t, dfs.Options{User: "ada"}, c.site), c.uri)
		require.ErrorContains(t, err, c.want, c.uri)
		assert.NotContains(t, err.Error(), "secret")
	}

	t.Setenv("HADOOP_USER_NAME", "hdfs")
	mounts := newMounts(t, dfs.Options{}, nil)
	_, _, err := tryResolve(mounts, "hdfs://nn.invalid/a")
	require.ErrorContains(t, err, "there is no user")
	_, _, err = tryResolve(mounts, "gs://bucket/a")
	require.ErrorIs(t, err, dfs.ErrScheme)
}

func TestMountsInASandbox(t *testing.T) {
	ctx, box, outside := t.Context(), t.TempDir(), t.TempDir()
	mounts := newMounts(t, dfs.Options{User: "ada", Sandbox: box}, properties{"hadoop.security.authentication": "kerberos"})
	for _, uri := range []string{"hdfs://nn.invalid/a", "file:///b", "s3a://bucket/c", "viewfs:///d"} {
		fsys, name := resolve(t, mounts, uri)
		require.NoError(t, fsys.MkdirAll(ctx, name, 0o777))
		assert.Equal(t, "/user/ada", fsys.Home())
	}
	assert.Equal(t, dfstest.Tree{"a/": "", "b/": "", "c/": "", "d/": ""}, dfstest.Dump(t, dfs.Local(), box))

	require.NoError(t, os.WriteFile(outside+"/f", []byte("x"), 0o666))
	disk, file := resolve(t, mounts, "file://localhost"+outside+"/f")
	for _, err := range []error{
		dfs.WriteFile(ctx, disk, file+"2", nil, 0o666), disk.MkdirAll(ctx, file+"2", 0o777),
		disk.Rename(ctx, file, file+"2"), disk.Replace(ctx, file, file+"2"), disk.Remove(ctx, file), disk.RemoveAll(ctx, file),
		disk.Chmod(ctx, file, 0o600), disk.Chown(ctx, file, "", ""), disk.SetModTime(ctx, file, time.Now()), disk.SetReplication(ctx, file, 1),
	} {
		require.ErrorIs(t, err, fs.ErrPermission)
		require.ErrorContains(t, err, "sandbox")
	}
	assert.Equal(t, dfstest.Tree{"f": "x"}, dfstest.Dump(t, disk, outside))
}

func TestViewFS(t *testing.T) {
	const table = "fs.viewfs.mounttable."
	mounts := newMounts(t, dfs.Options{User: "ada"}, properties{
		"fs.defaultFS":               "viewfs://all",
		table + "all.link./data":     "hdfs://one.invalid/warehouse/raw",
		table + "all.link./user/a":   "hdfs://two.invalid/",
		table + "all.link./user/ab":  "webhdfs://two.invalid/home/ab",
		table + "most.link./x/y":     "hdfs://one.invalid/y",
		table + "most.linkFallback":  "hdfs://two.invalid/rest",
		table + "one.linkMergeSlash": "hdfs://one.invalid/",
		table + "odd.linkNfly../x":   "hdfs://one.invalid/x,hdfs://two.invalid/x",
		table + "loop.link./x":       "viewfs://loop/x",
	})
	for _, c := range []struct{ uri, target, refusal string }{
		{uri: "viewfs:///data", target: "hdfs://one.invalid/warehouse/raw"},
		{uri: "viewfs://all/data/{a/b,c}/*", target: "hdfs://one.invalid/warehouse/raw/{a/b,c}/*"},
		{uri: "viewfs://all/data/[", target: "hdfs://one.invalid/warehouse/raw/["},
		{uri: "viewfs://all/user/a/x", target: "hdfs://two.invalid/x"},
		{uri: "viewfs://all/user/ab/x", target: "webhdfs://two.invalid/home/ab/x"},
		{uri: "viewfs://most/x/y/z", target: "hdfs://one.invalid/y/z"},
		{uri: "viewfs://most/x/z/*", target: "hdfs://two.invalid/rest/x/z/*"},
		{uri: "viewfs://one/*", target: "hdfs://one.invalid/*"},
		{uri: "viewfs://all/", refusal: "above the mount points"},
		{uri: "viewfs://all/user", refusal: "above the mount points"},
		{uri: "viewfs://all/user/a*", refusal: "above the mount points"},
		{uri: "viewfs://all/{data/x,user/a}", refusal: "above the mount points"},
		{uri: "viewfs://most/x/*/z", refusal: "above the mount points"},
		{uri: "viewfs://all/data/{a/b,../data/c}", refusal: "do not climb out"},
		{uri: "viewfs://all/database", refusal: "below no mount point"},
		{uri: "viewfs://none/a", refusal: "no mount table none"},
		{uri: "viewfs://odd/x", refusal: "cannot follow"},
		{uri: "viewfs://loop/x", refusal: "must be a URI such as"},
	} {
		fsys, name, err := tryResolve(mounts, c.uri)
		if c.refusal != "" {
			require.ErrorContains(t, err, c.refusal, c.uri)
			continue
		}
		wantFS, wantName, wantErr := tryResolve(mounts, c.target)
		require.NoError(t, cmp.Or(err, wantErr), c.uri)
		assert.Same(t, wantFS, fsys, c.uri)
		assert.Equal(t, wantName, name, c.uri)
	}
}
