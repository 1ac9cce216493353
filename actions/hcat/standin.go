package hcat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"go.yaml.in/yaml/v3"

	"github.com/howdah-project/howdah/dfs"
)

// StandinFolder is the folder of a sandbox in which [Standin] keeps its tables.
const StandinFolder = ".hcat"

// Standin returns the metastore of a sandbox, which serves every authority and
// makes its tables' folders in files. Several processes may share it. It makes
// nothing on disk until it is changed.
//
// A table needs no setting up. Until a partition is added it counts as empty; it
// is then created as a managed table in /user/hive/warehouse, with that
// partition's keys. To declare one instead, write sandboxDir/.hcat/DB.TABLE.yaml,
// in which everything may be left out:
//
//	keys: [dt, region]
//	external: true
//	location: /data/clicks
//	partitions:
//	  - name: dt=2026-01-01/region=eu
//	  - name: dt=2026-01-01/region=us
//	    location: /archive/us
func Standin(sandboxDir string, files dfs.Resolver) Connector {
	return standin{&Catalog{fileShelf(filepath.Join(sandboxDir, StandinFolder)), files}}
}

type standin struct{ *Catalog }

func (s standin) Connect(context.Context, string) (Metastore, error) { return s, nil }

func (s standin) improvise(ctx context.Context, name TableName, keys []string) error {
	if err := s.CreateTable(ctx, Table{Name: name, Keys: keys}); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// tableFile is the YAML form of an entry.
type tableFile struct {
	Keys       []string        `yaml:"keys,flow"`
	External   bool            `yaml:"external,omitempty"`
	Location   dfs.Path        `yaml:"location,omitempty"`
	Partitions []partitionLine `yaml:"partitions,omitempty"`
}

type partitionLine struct {
	Name     string   `yaml:"name"`
	Location dfs.Path `yaml:"location,omitempty"`
}

// fileShelf is a folder with a file for each table. Writers hold a lock and
// replace a file whole, so readers need none.
type fileShelf string

const lockRetry = 5 * time.Millisecond

func (s fileShelf) file(name TableName) string {
	return filepath.Join(string(s), name.String()+".yaml")
}

func (s fileShelf) load(name TableName) (*entry, error) {
	if err := name.check(); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(s.file(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	e, err := decodeEntry(name, data)
	if err != nil {
		return nil, fmt.Errorf("correct the table's file %s: %w", s.file(name), err)
	}
	return e, nil
}

func (s fileShelf) update(ctx context.Context, name TableName, change func(*entry) (*entry, error)) error {
	if err := os.MkdirAll(string(s), fs.ModePerm); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(string(s), ".lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("lock %s: %w", s, err)
	}
	defer lock.Close()
	e, err := s.load(name)
	if err != nil {
		return err
	}
	if e, err = change(e); err != nil {
		return err
	}
	if e == nil {
		return os.RemoveAll(s.file(name))
	}
	data, err := encodeEntry(e)
	if err != nil {
		return err
	}
	draft := filepath.Join(string(s), ".draft")
	if err := os.WriteFile(draft, data, 0o666); err != nil {
		return err
	}
	return os.Rename(draft, s.file(name))
}

func decodeEntry(name TableName, data []byte) (*entry, error) {
	var file tableFile
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(file.Keys) == 0 && len(file.Partitions) > 0 {
		file.Keys = specOf(file.Partitions[0].Name).Keys()
	}
	e := &entry{Table{name, file.Keys, file.Location, file.External}.withDefaults(), map[string]dfs.Path{}}
	for _, line := range file.Partitions {
		if _, err := e.add(new(Partition(line))); err != nil {
			return nil, fmt.Errorf("%s: %w", line.Name, err)
		}
	}
	return e, nil
}

func encodeEntry(e *entry) ([]byte, error) {
	file := tableFile{Keys: e.table.Keys, External: e.table.External, Location: e.table.Location}
	for _, name := range slices.Sorted(maps.Keys(e.partitions)) {
		line := partitionLine{Name: name}
		if location := e.partitions[name]; location != e.table.Folder(name) {
			line.Location = location
		}
		file.Partitions = append(file.Partitions, line)
	}
	return yaml.Marshal(file)
}
