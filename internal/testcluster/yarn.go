package testcluster

import (
	"context"
	"io/fs"
	"net/url"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/hadoop/mapreduce"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// The queues besides the default one, in which 46 launchers of 1 GiB fit.
const (
	// StockQueue has Hadoop's own share for masters: room for one launcher and one child's master, of 1 GiB each.
	StockQueue = "stock"
	// CrampedQueue has that share too, with room for the launcher alone.
	CrampedQueue = "cramped"
	// TightQueue has 4 GiB in all, which masters alone can fill.
	TightQueue = "tight"
)

// Control runs testdata/cluster/cluster, as in Control(t, "crash", "rm1").
func Control(t testing.TB, arguments ...string) {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	script := filepath.Join(filepath.Dir(source), "..", "..", "testdata", "cluster", "cluster")
	output, err := exec.CommandContext(context.WithoutCancel(t.Context()), script, arguments...).CombinedOutput()
	require.NoError(t, err, "cluster %v: %s", arguments, output)
}

// HAConfDir starts whatever is not running of the second YARN cluster, and returns
// the folder of its site files. It shares HDFS with the first, and is there to be
// broken with [Control]. It gives up a silent master after 8 s, and a node after 10.
func HAConfDir(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(ConfDir(t), "ha")
	Control(t, "up", "yarn-ha")
	return dir
}

// Site returns the properties of the site files in dir.
func Site(t testing.TB, dir string) hadoop.Conf {
	t.Helper()
	site, err := hadoop.LoadConf(dir)
	require.NoError(t, err)
	return site
}

// YARN returns a client of the cluster's ResourceManager, as [User].
func YARN(t testing.TB) *yarn.Client {
	t.Helper()
	client, err := yarn.NewClient(Site(t, ConfDir(t)).Lookup, User(t))
	require.NoError(t, err)
	return client
}

// NewApplication returns an id, whose application is killed when the test ends.
func NewApplication(t testing.TB, client *yarn.Client) string {
	t.Helper()
	id, _, err := client.NewApplication(t.Context())
	require.NoError(t, err, "start YARN with: testdata/cluster/cluster up yarn")
	t.Cleanup(func() { _ = client.Kill(context.WithoutCancel(t.Context()), id) }) // It may never have been submitted.
	return id
}

// Await returns an application once it is as wanted. It fails if it ends otherwise.
func Await(t testing.TB, client *yarn.Client, id string, wanted func(yarn.Application) bool) yarn.Application {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for last := (yarn.Application{}); ; time.Sleep(25 * time.Millisecond) {
		app, err := client.Application(ctx, id)
		require.NoError(t, err, "it was last %+v", last)
		if wanted(app) {
			return app
		}
		require.False(t, app.Ended(), "it has ended: %+v", app)
		last = app
	}
}

// Upload puts a file on HDFS until the test ends, for a container to fetch.
func Upload(t testing.TB, name, content string) yarn.LocalResource {
	t.Helper()
	fsys, dir := Scratch(t)
	file := dir.Join(name)
	info := write(t, fsys, file.Name, []byte(content), 0o644)
	uri := url.URL{Scheme: file.Scheme, Host: file.Authority, Path: file.Name}
	return yarn.LocalResource{URI: uri.String(), Size: info.Size, ModTime: info.ModTime}
}

func write(t testing.TB, fsys dfs.FS, name string, content []byte, mode fs.FileMode) dfs.Info {
	t.Helper()
	require.NoError(t, dfs.WriteFile(t.Context(), fsys, name, content, mode))
	info, err := fsys.Stat(t.Context(), name)
	require.NoError(t, err)
	return info
}

// SubmitStreamingJob stages and submits a job as [User], and returns its application's id.
func SubmitStreamingJob(t testing.TB, job mapreduce.StreamingJob) string {
	t.Helper()
	ctx, site, client := t.Context(), Site(t, ConfDir(t)), YARN(t)
	job.ID, job.User = NewApplication(t, client), User(t)
	staging, err := job.Stage(site)
	require.NoError(t, err)
	dir, err := dfs.ParsePath(staging.Dir)
	require.NoError(t, err)
	fsys, _, err := Mounts(t, job.User).Resolve(dir)
	require.NoError(t, err)
	require.NoError(t, fsys.MkdirAll(ctx, dir.Dir().Dir().Dir().Name, 0o777))
	require.NoError(t, fsys.MkdirAll(ctx, dir.Name, staging.DirMode))
	written := map[string]mapreduce.Written{}
	for name, file := range staging.Files {
		info := write(t, fsys, dir.Join(name).Name, file.Content, file.Mode)
		written[name] = mapreduce.Written{Size: info.Size, ModTime: info.ModTime}
	}
	submission, err := job.Submission(site, written)
	require.NoError(t, err)
	require.NoError(t, client.Submit(ctx, submission))
	return job.ID
}

// RunBareStreamingJob runs a job whose one task does nothing, to its successful
// end: the yardstick for the MapReduce runner.
func RunBareStreamingJob(t testing.TB) yarn.Application {
	t.Helper()
	id := SubmitStreamingJob(t, mapreduce.StreamingJob{Name: "bare", Command: []string{"/bin/true"}})
	app := Await(t, YARN(t), id, yarn.Application.Ended)
	require.Equal(t, yarn.Succeeded, app.FinalStatus, app.Diagnostics)
	return app
}
