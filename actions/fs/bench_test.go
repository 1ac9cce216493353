//go:build cluster

package fs_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// BenchmarkPrepareBlock runs 500 deletes of folders that exist and 500 mkdirs, by
// turns through the driver, with guards and trash, and through Hadoop's Java
// client, which has neither. Both sides are connected and warm.
func BenchmarkPrepareBlock(b *testing.B) {
	const folders, warmUps = 500, 10
	p := onCluster(b)
	hadoop := startSerialPrepare(b)
	round := 0
	// timed gives run a block on folders of its own, and checks what it leaves.
	timed := func(run func(prepare.Block) time.Duration) time.Duration {
		round++
		dir := p.root.Join(fmt.Sprint(round))
		var setUp, deletes, mkdirs prepare.Block
		for i := range folders {
			out := dir.Join(fmt.Sprint("out-", i))
			setUp = append(setUp, prepare.Mkdir{Path: prepare.Plain(out.Join("old").String())})
			deletes = append(deletes, prepare.Delete{Path: prepare.Plain(out.String())})
			mkdirs = append(mkdirs, prepare.Mkdir{Path: prepare.Plain(out.String())})
		}
		_, err := driver.Driver{p.Group}.Run(b.Context(), setUp, driver.Journal{}, new(recorder))
		require.NoError(b, err)
		took := run(append(deletes, mkdirs...))
		usage, err := p.fsys.Usage(b.Context(), dir.Name)
		require.NoError(b, err)
		require.Equal(b, dfs.Usage{Folders: 1 + folders}, usage)
		return took
	}
	howdah := func(block prepare.Block) time.Duration {
		var r recorder
		start := time.Now()
		_, err := driver.Driver{&fs.Group{Files: p.Files, NameNode: p.NameNode}}.Run(b.Context(), block, driver.Journal{}, &r)
		took := time.Since(start)
		require.NoError(b, err)
		require.NotEmpty(b, r.effects[0].Trash)
		return took
	}
	for range warmUps {
		timed(hadoop)
		timed(howdah)
	}
	var ours, theirs time.Duration
	for b.Loop() {
		theirs += timed(hadoop)
		ours += timed(howdah)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "howdah-s")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "hadoop-s")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "times-as-fast")
}

// startSerialPrepare starts a JVM, and returns the function that has it run and time a block.
func startSerialPrepare(b *testing.B) func(prepare.Block) time.Duration {
	classPath, err := exec.CommandContext(b.Context(), "hadoop", "classpath").Output()
	require.NoError(b, err)
	classes := b.TempDir()
	path := classes + string(filepath.ListSeparator) + strings.TrimSpace(string(classPath))
	tool := func(name string, args ...string) *exec.Cmd {
		return exec.CommandContext(b.Context(), filepath.Join(os.Getenv("JAVA_HOME"), "bin", name), append([]string{"-cp", path}, args...)...)
	}
	output, err := tool("javac", "-d", classes, "../../testdata/bench/SerialPrepare.java").CombinedOutput()
	require.NoError(b, err, "%s", output)

	java := tool("java", "SerialPrepare")
	java.Stderr = os.Stderr
	in, err := java.StdinPipe()
	require.NoError(b, err)
	out, err := java.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, java.Start())
	b.Cleanup(func() { _ = java.Wait() }) // The benchmark's context has killed it.
	return func(block prepare.Block) (took time.Duration) {
		var lines strings.Builder
		for _, op := range block {
			lines.WriteString(prepare.Describe(op) + "\n")
		}
		_, err := fmt.Fprintln(in, &lines)
		require.NoError(b, err)
		_, err = fmt.Fscanln(out, &took)
		require.NoError(b, err)
		return took
	}
}
