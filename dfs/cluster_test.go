//go:build cluster

package dfs_test

import (
	"cmp"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// The test cluster's NameNode, by each protocol.
const (
	rpcAddress = "localhost:8020"
	webAddress = "localhost:9870"
)

var protocols = map[string]string{"hdfs": "hdfs://" + rpcAddress, "webhdfs": "webhdfs://" + webAddress}

// reach returns the test cluster through uri, as its superuser and with site as the site files.
func reach(t testing.TB, uri string, site properties) dfs.FS {
	t.Helper()
	fsys, _ := resolve(t, newMounts(t, dfs.Options{User: testcluster.User(t)}, site), uri)
	return fsys
}

// eachProtocol runs a test, with a scratch folder, for each way to the NameNode.
func eachProtocol(t *testing.T, test func(t *testing.T, uri, dir string)) {
	for name, uri := range protocols {
		t.Run(name, func(t *testing.T) {
			_, dir := testcluster.Scratch(t)
			test(t, uri, dir.Name)
		})
	}
}

// conform runs the suite on fsys.
func conform(t *testing.T, fsys dfs.FS) {
	dfstest.Run(t, func(t *testing.T) (dfs.FS, string) {
		_, dir := testcluster.Scratch(t)
		return fsys, dir.Name
	})
}

func TestClusterConformance(t *testing.T) {
	eachProtocol(t, func(t *testing.T, uri, _ string) { conform(t, reach(t, uri, nil)) })
}

func TestClusterPermissions(t *testing.T) {
	eachProtocol(t, func(t *testing.T, uri, _ string) {
		dfstest.RunPermissions(t, func(t *testing.T) dfstest.Cluster {
			_, dir := testcluster.Scratch(t)
			return dfstest.Cluster{Superuser: testcluster.User(t), Dir: dir.Name, As: func(user string) dfs.FS {
				fsys, _ := resolve(t, testcluster.Mounts(t, user), uri)
				return fsys
			}}
		})
	})
}

// hadoopFS runs Hadoop's own command line as user.
func hadoopFS(t *testing.T, user string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "hadoop", append([]string{"fs"}, args...)...)
	command.Env = append(os.Environ(), "HADOOP_USER_NAME="+user, "LC_ALL=C.UTF-8")
	output, err := command.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited { // it fails if any one argument does
		require.NoError(t, err)
	}
	return string(output)
}

func TestGlobCasesAreHadoops(t *testing.T) {
	hdfs, dir := testcluster.Scratch(t)
	dfstest.Seed(t, hdfs, dir.Name, dfstest.GlobTree)
	cases := maps.Clone(dfstest.GlobCases)
	for pattern := range badGlobs {
		cases[pattern[1:]] = ""
	}
	patterns, args := slices.Collect(maps.Keys(cases)), []string{"-ls", "-d", "-C"}
	for _, pattern := range patterns {
		args = append(args, dir.Name+"/"+pattern, "/tmp") // which ends each pattern's output
	}
	outputs := strings.Split(hadoopFS(t, testcluster.User(t), args...), "/tmp\n")
	require.Len(t, outputs, len(patterns)+1)
	for i, pattern := range patterns {
		// Hadoop lists a name once for each alternative that matches it.
		names := slices.Compact(slices.Sorted(strings.FieldsSeq(strings.ReplaceAll(outputs[i], dir.Name+"/", ""))))
		assert.Equal(t, cases[pattern], strings.Join(names, " "), pattern)
	}
}

func TestTheTrashIsHadoops(t *testing.T) {
	ctx, user := t.Context(), "trash-"+rand.Text()
	admin, dir := testcluster.Scratch(t)
	fsys, _ := resolve(t, testcluster.Mounts(t, user), dir.String())
	require.NoError(t, admin.MkdirAll(ctx, fsys.Home(), 0o777))
	defer func() { require.NoError(t, admin.RemoveAll(ctx, fsys.Home())) }()
	require.NoError(t, errors.Join(admin.Chown(ctx, fsys.Home(), user, ""), admin.Chown(ctx, dir.Name, user, "")))
	dfstest.Seed(t, fsys, dir.Name, dfstest.Tree{"ours": "1", "theirs": "2"})

	root, err := fsys.TrashRoot(ctx, dir.Name+"/ours")
	require.NoError(t, err)
	location, err := dfs.MoveToTrash(ctx, fsys, root, dir.Name+"/ours")
	require.NoError(t, err)
	deletedAt := time.Now()
	hadoopFS(t, user, "-rm", dir.Name+"/theirs")
	hadoopFS(t, user, "-expunge")

	found, err := dfs.FindInTrash(ctx, fsys, location, deletedAt, dfs.Usage{Files: 1, Bytes: 1})
	require.NoError(t, err)
	assert.NotEqual(t, location, found)
	assert.Equal(t, dfstest.Tree{"ours": "1", "theirs": "2"}, dfstest.Dump(t, fsys, path.Dir(found)))
}

func TestSiteSettingsApply(t *testing.T) {
	eachProtocol(t, func(t *testing.T, uri, dir string) {
		fsys := reach(t, uri, properties{
			"fs.permissions.umask-mode": "027", "dfs.replication": "2", "dfs.blocksize": "1m",
			"hadoop.security.key.provider.path": "jceks://file/none", // so that TrashRoot asks for the zone
		})
		tree := dfstest.Tree{"d/f": string(dfstest.Noise(3<<20 + 1))}
		dfstest.Seed(t, fsys, dir, tree)
		var got []any
		require.NoError(t, dfs.Walk(t.Context(), fsys, dir+"/d", func(_ string, info dfs.Info) error {
			got = append(got, info.Mode, info.Replication, info.BlockSize)
			return nil
		}))
		assert.Equal(t, []any{fs.ModeDir | 0o750, 0, int64(0), fs.FileMode(0o640), 2, int64(1 << 20)}, got)
		assert.True(t, maps.Equal(tree, dfstest.Dump(t, fsys, dir)))
		root, err := fsys.TrashRoot(t.Context(), dir+"/d/f")
		require.NoError(t, err)
		assert.Equal(t, fsys.Home()+"/.Trash", root)
	})
}

// administer makes a call that the FS interface lacks.
func administer(t *testing.T, method, name, query string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+webAddress+"/webhdfs/v1"+name+"?user.name="+testcluster.User(t)+"&"+query, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
}

func TestADefaultACLReplacesTheUmask(t *testing.T) {
	eachProtocol(t, func(t *testing.T, uri, dir string) {
		administer(t, http.MethodPut, dir, "op=MODIFYACLENTRIES&aclspec=default:group:team:rwx")
		fsys := reach(t, uri, nil)
		dfstest.Seed(t, fsys, dir, dfstest.Tree{"d/": "", "f": ""})
		entries, err := fsys.List(t.Context(), dir)
		require.NoError(t, err)
		assert.Equal(t, []fs.FileMode{fs.ModeDir | 0o775, 0o664}, []fs.FileMode{entries[0].Mode, entries[1].Mode})
	})
}

func TestAnExceededQuotaIsUnavailable(t *testing.T) {
	eachProtocol(t, func(t *testing.T, uri, dir string) {
		administer(t, http.MethodPut, dir, "op=SETQUOTA&storagespacequota=2500000")
		err := dfs.WriteFile(t.Context(), reach(t, uri, properties{"dfs.blocksize": "1m", "dfs.replication": "1"}), dir+"/f", dfstest.Noise(20<<20), 0o666)
		require.ErrorIs(t, err, dfs.ErrUnavailable)
		require.ErrorContains(t, err, "quota")
	})
}

func TestUsageLeavesOutSnapshots(t *testing.T) {
	eachProtocol(t, func(t *testing.T, uri, dir string) {
		fsys := reach(t, uri, nil)
		dfstest.Seed(t, fsys, dir, dfstest.Tree{"kept": "1", "gone/f": "22"})
		administer(t, http.MethodPut, dir, "op=ALLOWSNAPSHOT")
		administer(t, http.MethodPut, dir, "op=CREATESNAPSHOT&snapshotname=s")
		defer administer(t, http.MethodDelete, dir, "op=DELETESNAPSHOT&snapshotname=s")
		require.NoError(t, fsys.RemoveAll(t.Context(), dir+"/gone"))
		usage, err := fsys.Usage(t.Context(), dir)
		require.NoError(t, err)
		assert.Equal(t, dfs.Usage{Files: 1, Folders: 1, Bytes: 1}, usage)
	})
}

func TestErasureCodedFiles(t *testing.T) {
	ctx := t.Context()
	hdfs, dir := testcluster.ScratchIn(t, "/erasure")
	tree := dfstest.Tree{"empty": "", "small": "x", "striped": string(dfstest.Noise(5<<20 + 3))}
	dfstest.Seed(t, hdfs, dir.Name, tree)

	assert.Equal(t, 3, strings.Count(hadoopFS(t, testcluster.User(t), "-ls", "-e", dir.Name), "XOR-2-1"))
	assert.True(t, tree["striped"] == hadoopFS(t, testcluster.User(t), "-cat", dir.Name+"/striped")) //nolint:testifylint // too long to print
	assert.True(t, maps.Equal(tree, dfstest.Dump(t, hdfs, dir.Name)))
	require.ErrorIs(t, dfs.WriteFile(ctx, hdfs, dir.Name+"/small", nil, 0o666), fs.ErrExist)

	stranger := webServer(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"FileStatus":{"fileId":1}}`) })
	for address, want := range map[string]string{deadAddress(t): "refused", stranger: "another cluster"} {
		misled := reach(t, dir.String(), properties{"fs.defaultFS": dir.String(), "dfs.namenode.http-address": address, "ipc.client.connect.max.retries": "0"})
		_, readErr := misled.Open(ctx, dir.Name+"/striped")
		for _, err := range []error{readErr, dfs.WriteFile(ctx, misled, dir.Name+"/new", nil, 0o666)} {
			require.ErrorContains(t, err, "erasure-coded")
			require.ErrorContains(t, err, want)
		}
	}
	assert.NotContains(t, dfstest.Dump(t, hdfs, dir.Name), "new")
}

func TestSecureWebHDFS(t *testing.T) {
	// The gateway stands in for both the NameNode and the DataNodes, which it tells by a parameter.
	gateway := httptest.NewUnstartedServer(nil)
	gateway.Config.ErrorLog = log.New(io.Discard, "", 0)
	gateway.Config.Handler = &httputil.ReverseProxy{
		ErrorLog: gateway.Config.ErrorLog,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: cmp.Or(r.In.URL.Query().Get("node"), webAddress)})
		},
		ModifyResponse: func(response *http.Response) error {
			if location, err := response.Location(); err == nil && !strings.HasSuffix(location.Path, "/unprotected") {
				response.Header.Set("Location", gateway.URL+location.RequestURI()+"&node="+location.Host)
			}
			return nil
		},
	}
	gateway.StartTLS()
	defer gateway.Close()
	authorities := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authorities, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw}), 0o666))
	t.Setenv("SSL_CERT_FILE", authorities) // read once, at the process's first handshake
	address := gateway.Listener.Addr().String()
	fsys := reach(t, "swebhdfs://"+address, nil)

	conform(t, fsys)

	_, dir := testcluster.Scratch(t)
	require.ErrorContains(t, dfs.WriteFile(t.Context(), fsys, dir.Name+"/unprotected", nil, 0o666), "without TLS")
	_, err := reach(t, "swebhdfs://"+strings.Replace(address, "127.0.0.1", "localhost", 1), nil).Stat(t.Context(), "/")
	require.ErrorContains(t, err, "failed to verify certificate")
}

// BenchmarkDeletesAndMkdirs does what a block of 500 deletes to the trash and 500 mkdirs needs.
func BenchmarkDeletesAndMkdirs(b *testing.B) {
	hdfs, dir := testcluster.Scratch(b)
	ctx := b.Context()
	all := func(do func(name string) error) {
		var workers errgroup.Group
		workers.SetLimit(16)
		for i := range 500 {
			workers.Go(func() error { return do(dir.Name + "/" + strconv.Itoa(i)) })
		}
		require.NoError(b, workers.Wait())
	}
	mkdir := func(name string) error { return hdfs.MkdirAll(ctx, name, 0o777) }
	all(mkdir)
	for round := 0; b.Loop(); round++ {
		all(func(name string) error {
			_, err := hdfs.Usage(ctx, name)
			if err == nil {
				_, err = dfs.MoveToTrash(ctx, hdfs, fmt.Sprintf("%s/trash%d/.Trash", dir.Name, round), name)
			}
			return cmp.Or(err, mkdir(name))
		})
	}
}
