package hcat

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/howdah-project/howdah/dfs"
)

// warehouse is where Hive keeps tables unless told otherwise.
var warehouse = dfs.Path{Scheme: "hdfs", Name: "/user/hive/warehouse"}

// Catalog is a [Metastore] that needs no Hive, and the [Connector] that gives it
// for every authority. The sandbox's stand-in and the fake of package hcattest are
// both built on it. Any database exists in it.
type Catalog struct {
	shelf shelf
	files dfs.Resolver
}

// NewCatalog returns an empty Catalog in memory, which makes folders in files.
func NewCatalog(files dfs.Resolver) *Catalog {
	return &Catalog{&memoryShelf{entries: map[TableName]*entry{}}, files}
}

// entry is a table with the location of each of its partitions.
type entry struct {
	table      Table
	partitions map[string]dfs.Path
}

// shelf stores entries. A nil entry is a table that does not exist.
type shelf interface {
	// load returns an entry that the caller may keep and change.
	load(name TableName) (*entry, error)
	// update atomically replaces an entry with what change makes of it, unless
	// change fails.
	update(ctx context.Context, name TableName, change func(*entry) (*entry, error)) error
}

func (c *Catalog) Connect(context.Context, string) (Metastore, error) { return c, nil }
func (c *Catalog) Close() error                                       { return nil }

// CreateTable adds a table and makes its folder: with no location, the one that
// Hive would choose. If the table exists, the error matches [fs.ErrExist].
func (c *Catalog) CreateTable(ctx context.Context, table Table) error {
	if err := table.Name.check(); err != nil {
		return err
	}
	table = table.withDefaults()
	return c.shelf.update(ctx, table.Name, func(e *entry) (*entry, error) {
		if e != nil {
			return nil, fmt.Errorf("create the table %s: %w", table.Name, fs.ErrExist)
		}
		return &entry{table, map[string]dfs.Path{}}, c.makeFolder(ctx, table.Location)
	})
}

// withDefaults returns the table as Hive would store it.
func (t Table) withDefaults() Table {
	t.Name = TableName{strings.ToLower(t.Name.DB), strings.ToLower(t.Name.Table)}
	t.Keys = append([]string(nil), t.Keys...)
	for i, key := range t.Keys {
		t.Keys[i] = strings.ToLower(key)
	}
	switch {
	case t.Location != dfs.Path{}:
		t.Location = t.Location.Qualify(warehouse)
	case t.Name.DB == "default":
		t.Location = warehouse.Join(t.Name.Table)
	default:
		t.Location = warehouse.Join(t.Name.DB+".db", t.Name.Table)
	}
	return t
}

// locate returns where a partition of the table lies.
func (t Table) locate(p Partition) dfs.Path {
	if p.Location == (dfs.Path{}) {
		return t.Folder(p.Name)
	}
	return p.Location.Qualify(t.Location)
}

func (c *Catalog) makeFolder(ctx context.Context, location dfs.Path) error {
	fsys, name, err := c.files.Resolve(location)
	if err != nil {
		return err
	}
	if err = fsys.MkdirAll(ctx, name, fs.ModePerm); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("make the folder %s: %w", location, dfs.ErrNotDir)
	}
	return err
}

func (c *Catalog) find(ctx context.Context, name TableName) (*entry, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	e, err := c.shelf.load(name)
	if e == nil && err == nil {
		return nil, noTable(name)
	}
	return e, err
}

// change edits a table that must exist.
func (c *Catalog) change(ctx context.Context, name TableName, edit func(*entry) error) error {
	if _, err := c.find(ctx, name); err != nil {
		return err
	}
	return c.shelf.update(ctx, name, func(e *entry) (*entry, error) {
		if e == nil {
			return nil, noTable(name)
		}
		return e, edit(e)
	})
}

func (c *Catalog) Table(ctx context.Context, name TableName) (Table, error) {
	e, err := c.find(ctx, name)
	if err != nil {
		return Table{}, err
	}
	return e.table, nil
}

func (c *Catalog) PartitionNames(ctx context.Context, table Table, filter Spec) ([]string, error) {
	e, err := c.find(ctx, table.Name)
	if err != nil {
		return nil, err
	}
	return matching(slices.Collect(maps.Keys(e.partitions)), filter), nil
}

func (c *Catalog) Partitions(ctx context.Context, table Table, names []string) ([]Partition, error) {
	e, err := c.find(ctx, table.Name)
	if err != nil {
		return nil, err
	}
	var partitions []Partition
	for _, name := range slices.Sorted(slices.Values(names)) {
		if location, ok := e.partitions[name]; ok {
			partitions = append(partitions, Partition{name, location})
		}
	}
	return partitions, nil
}

func (c *Catalog) AddPartitions(ctx context.Context, table Table, partitions []Partition) ([]Partition, error) {
	var added []Partition
	err := c.change(ctx, table.Name, func(e *entry) error {
		for _, p := range partitions {
			isNew, err := e.add(&p)
			if isNew {
				added, err = append(added, p), c.makeFolder(ctx, p.Location)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// add completes p, adds it unless it is there, and reports whether it did.
func (e *entry) add(p *Partition) (bool, error) {
	name, err := e.table.PartitionName(p.Spec())
	if _, present := e.partitions[name]; present || err != nil {
		return false, err
	}
	p.Name = name
	p.Location = e.table.locate(*p)
	e.partitions[name] = p.Location
	return true, nil
}

func (c *Catalog) DropPartitions(ctx context.Context, table Table, names []string) error {
	return c.change(ctx, table.Name, func(e *entry) error {
		for _, name := range names {
			delete(e.partitions, name)
		}
		return nil
	})
}

func (c *Catalog) DropTable(ctx context.Context, name TableName) error {
	if e, err := c.shelf.load(name); e == nil {
		return err
	}
	return c.shelf.update(ctx, name, func(*entry) (*entry, error) { return nil, ctx.Err() })
}

type memoryShelf struct {
	mu      sync.Mutex
	entries map[TableName]*entry
}

func (s *memoryShelf) load(name TableName) (*entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[name].clone(), nil
}

func (s *memoryShelf) update(_ context.Context, name TableName, change func(*entry) (*entry, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	e, err := change(s.entries[name].clone())
	if err == nil {
		s.entries[name] = e
	}
	return err
}

func (e *entry) clone() *entry {
	if e == nil {
		return nil
	}
	table := e.table
	table.Keys = slices.Clone(table.Keys)
	return &entry{table, maps.Clone(e.partitions)}
}
