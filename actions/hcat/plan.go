package hcat

import (
	"cmp"
	"context"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/dfs"
)

// dropPlan says what becomes of the data of the partitions that are to be dropped.
type dropPlan struct {
	// removed are the folders to remove, each before any that holds it.
	removed []folder
	// spared are the partitions whose folders Hive would remove, and with them the
	// data of the table or of a partition that stays.
	spared []Partition
	// detached are the partitions whose data is not the metastore's.
	detached []Partition
}

// folder is a location with the partitions that have it, usually one.
type folder struct {
	location   dfs.Path
	partitions []Partition
}

func (f folder) depth() int { return strings.Count(f.location.Name, "/") }

// layout is where all the partitions of a table lie. Folders are compared by name
// alone, as one file system may go by several authorities.
type layout struct {
	partitions map[string]Partition
	// tenants counts the partitions at or below each folder.
	tenants map[string]int
}

func (s *survey) readLayout(ctx context.Context) (layout, error) {
	return s.layout.get(func() (layout, error) {
		index, err := s.readIndex(ctx)
		if err != nil {
			return layout{}, err
		}
		partitions, err := s.store.Partitions(ctx, s.table, index.names)
		l := layout{make(map[string]Partition, len(partitions)), countTenants(partitions)}
		for _, p := range partitions {
			l.partitions[p.Name] = p
		}
		return l, err
	})
}

func countTenants(partitions []Partition) map[string]int {
	tenants := map[string]int{}
	for _, p := range partitions {
		for name := range lineage(p.Location.Name) {
			tenants[name]++
		}
	}
	return tenants
}

// lineage yields name and then every folder above it.
func lineage(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(name) && name != path.Dir(name) {
			name = path.Dir(name)
		}
	}
}

// plan works out the drop of the named partitions, which are distinct.
func (s *survey) plan(ctx context.Context, names []string) (plan dropPlan, err error) {
	if len(names) == 0 {
		return plan, nil
	}
	if s.table.External {
		plan.detached, err = s.store.Partitions(ctx, s.table, names)
		return plan, err
	}
	l, err := s.readLayout(ctx)
	if err != nil {
		return plan, err
	}
	var doomed []Partition
	for _, name := range names {
		if p, ok := l.partitions[name]; ok {
			doomed = append(doomed, p)
		}
	}
	leaving, slots := countTenants(doomed), map[dfs.Path]int{}
	for _, p := range doomed {
		slot, shared := slots[p.Location]
		switch name := p.Location.Name; {
		case name == "":
			plan.detached = append(plan.detached, p)
		case dfs.Within(s.table.Location.Name, name) || l.tenants[name] > leaving[name]:
			plan.spared = append(plan.spared, p)
		case shared:
			plan.removed[slot].partitions = append(plan.removed[slot].partitions, p)
		default:
			slots[p.Location] = len(plan.removed)
			plan.removed = append(plan.removed, folder{p.Location, []Partition{p}})
		}
	}
	slices.SortStableFunc(plan.removed, func(a, b folder) int { return cmp.Compare(b.depth(), a.depth()) })
	return plan, nil
}

// batchSize bounds the folders that are gone while the metastore still lists them.
const batchSize = 250

// batches cuts the folders of a plan into runs that can be removed side by side.
func batches(folders []folder) iter.Seq[[]folder] {
	return func(yield func([]folder) bool) {
		for len(folders) > 0 {
			n := 1
			for n < min(len(folders), batchSize) && folders[n].depth() == folders[0].depth() {
				n++
			}
			if !yield(folders[:n]) {
				return
			}
			folders = folders[n:]
		}
	}
}

func namesOf(partitions []Partition) []string {
	names := make([]string, len(partitions))
	for i, p := range partitions {
		names[i] = p.Name
	}
	return names
}
