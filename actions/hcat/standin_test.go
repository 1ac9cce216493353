package hcat_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/actions/fs"
	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/actions/hcat/hcattest"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// sandbox is the stand-in with its folder.
type sandbox struct {
	hcattest.Backend
	dir string
}

func openSandbox(t *testing.T, dir string) sandbox {
	mounts, err := dfs.NewMounts(dfs.Options{Sandbox: dir, User: "ada"})
	require.NoError(t, err)
	s := sandbox{dir: dir, Backend: hcattest.Backend{
		Connector: hcat.Standin(dir, mounts), Authority: "metastore:9083", DB: "db",
		Files: mounts, Root: dfs.Path{Scheme: "hdfs", Authority: "namenode", Name: "/data"},
	}}
	s.Define = func(_ context.Context, table hcat.Table) error {
		return s.declare(table.Name.String(), fmt.Sprintf("keys: [%s]\nexternal: %t\nlocation: %s\n", strings.Join(table.Keys, ", "), table.External, table.Location))
	}
	return s
}

func (s sandbox) declare(name, yaml string) error {
	folder := filepath.Join(s.dir, hcat.StandinFolder)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, name+".yaml"), []byte(yaml), 0o666)
}

func (s sandbox) driver() driver.Driver {
	files := &fs.Group{Files: s.Files, NameNode: s.Root.WithName("/")}
	return driver.Driver{hcat.Group{Metastores: s.Connector, Files: files}, files}
}

func (s sandbox) run(t *testing.T, block ...prepare.Op) {
	t.Helper()
	_, err := s.driver().Run(t.Context(), block, driver.Journal{}, &recorder{})
	require.NoError(t, err)
}

func deleteOp(rest string) prepare.Op { return prepare.Delete{Path: text("hcat://any/db/" + rest)} }
func mkdirOp(rest string) prepare.Op  { return prepare.Mkdir{Path: text("hcat://any/db/" + rest)} }

func TestStandinConformance(t *testing.T) {
	hcattest.Run(t, func(t *testing.T) hcattest.Backend { return openSandbox(t, t.TempDir()).Backend })
}

func TestStandinNeedsNoSetUp(t *testing.T) {
	s := openSandbox(t, t.TempDir())
	block := prepare.Block{deleteOp("t/dt=1"), deleteOp("u"), mkdirOp("t/dt=1;r=eu")}
	forecasts := s.driver().Preview(t.Context(), block, driver.Journal{})
	require.NoError(t, forecasts[2].Err)
	assert.Equal(t, "hdfs:///user/hive/warehouse/db.db/t/dt=1/r=eu", forecasts[2].Effects[0].Target)
	s.run(t, block[:2]...)
	found, err := hcat.Exists(t.Context(), s.Connector, "hcat://any/db/t/dt=1")
	require.NoError(t, err)
	assert.False(t, found)
	entries, err := os.ReadDir(s.dir)
	require.NoError(t, err)
	assert.Empty(t, entries)

	s.run(t, block...)
	output := filepath.Join(s.dir, "user/hive/warehouse/db.db/t/dt=1/r=eu/part")
	require.NoError(t, os.WriteFile(output, nil, 0o666))
	s = openSandbox(t, s.dir)
	s.run(t, block...)
	assert.NoFileExists(t, output)
	assert.Equal(t, []string{"dt=1;r=eu"}, s.Partitions(t, "t"))
}

func TestStandinReadsDeclaredTables(t *testing.T) {
	s := openSandbox(t, t.TempDir())
	require.NoError(t, s.declare("db.t", "location: /t\npartitions:\n  - name: dt=1/r=eu\n  - name: r=us/dt=1\n    location: /far\n  - name: dt=2/r=eu\n"))
	require.NoError(t, os.Mkdir(filepath.Join(s.dir, "far"), 0o777))
	s.run(t, deleteOp("t/dt=2"))
	s.run(t, deleteOp("t/r=us"))
	assert.Equal(t, []string{"dt=1;r=eu"}, s.Partitions(t, "t"))
	assert.NoDirExists(t, filepath.Join(s.dir, "far"))

	for yaml, want := range map[string]string{
		"key: [dt]":                           "field key not found",
		"keys: [dt]\npartitions: [name: d=1]": "d is not a partition key",
	} {
		require.NoError(t, s.declare("db.bad", yaml))
		_, err := hcat.Exists(t.Context(), s.Connector, "hcat://any/db/bad")
		require.ErrorContains(t, err, "db.bad.yaml")
		require.ErrorContains(t, err, want)
	}
}

func TestStandinIsSharedByProcesses(t *testing.T) {
	const processes, each = 4, 20
	if dir := os.Getenv("STANDIN_DIR"); dir != "" {
		for i := range each {
			openSandbox(t, dir).run(t, mkdirOp(fmt.Sprintf("t/pid=%d;n=%d", os.Getpid(), i)))
		}
		return
	}
	s := openSandbox(t, t.TempDir())
	var writers errgroup.Group
	for range processes {
		writers.Go(func() error {
			writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			writer.Env = append(os.Environ(), "STANDIN_DIR="+s.dir)
			if output, err := writer.CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
			return nil
		})
	}
	require.NoError(t, writers.Wait())
	assert.Len(t, s.Partitions(t, "t"), processes*each)
}
