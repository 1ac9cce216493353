//go:build cluster

package treecopy_test

import (
	"cmp"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/dfs/treecopy"
	"github.com/howdah-project/howdah/internal/testcluster"
)

func BenchmarkCopySmallFiles(b *testing.B) { raceHadoop(b, 2000, 16<<10) }
func BenchmarkCopyLargeFile(b *testing.B)  { raceHadoop(b, 1, 1<<30) }

// raceHadoop copies one folder within HDFS by turns with treecopy and with
// Hadoop's command line at its best, whose time includes starting a JVM.
func raceHadoop(b *testing.B, files, size int) {
	hdfs, dir := testcluster.Scratch(b)
	ctx, source, target := b.Context(), dir.Name+"/source", dir.Name+"/target"
	fill(b, hdfs, source, files, size)
	timed := func(copyTree func()) time.Duration {
		start := time.Now()
		copyTree()
		took := time.Since(start)
		usage, err := hdfs.Usage(ctx, target)
		require.NoError(b, err)
		require.Equal(b, dfs.Usage{Files: int64(files), Folders: 1, Bytes: int64(files) * int64(size)}, usage)
		require.NoError(b, hdfs.RemoveAll(ctx, target))
		return took
	}
	var ours, theirs time.Duration
	for b.Loop() {
		theirs += timed(func() {
			output, err := exec.CommandContext(ctx, "hdfs", "dfs", "-cp", "-t", "128", source, target).CombinedOutput()
			require.NoError(b, err, "%s", output)
		})
		ours += timed(func() {
			_, err := treecopy.Run(ctx, job(hdfs, source, hdfs, target))
			require.NoError(b, err)
		})
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "howdah-s")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "hadoop-s")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "times-as-fast")
	b.ReportMetric(peakMiB(b), "peak-MiB")
}

// peakMiB returns the most memory that this process has had resident.
func peakMiB(b *testing.B) float64 {
	status, err := os.ReadFile("/proc/self/status")
	require.NoError(b, err)
	kiB, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	return kiB / 1024
}

func fill(b *testing.B, hdfs dfs.FS, dir string, files, size int) {
	require.NoError(b, hdfs.MkdirAll(b.Context(), dir, 0o777))
	piece := dfstest.Noise(min(size, 1<<20))
	var writers errgroup.Group
	writers.SetLimit(32)
	for i := range files {
		writers.Go(func() error {
			w, err := hdfs.Create(b.Context(), dir+"/part-"+strconv.Itoa(i), 0o666)
			if err != nil {
				return err
			}
			for written := 0; written < size && err == nil; written += len(piece) {
				_, err = w.Write(piece)
			}
			return cmp.Or(err, w.Close())
		})
	}
	require.NoError(b, writers.Wait())
}
