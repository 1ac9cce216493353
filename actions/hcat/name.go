package hcat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// escapedInNames is what Hive's FileUtils writes as %XX in a partition's name.
const escapedInNames = "\"#%'*/:=?\\{[]^\x7f" +
	"\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f" +
	"\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f"

// defaultPartition stands in a name for an empty value.
const defaultPartition = "__HIVE_DEFAULT_PARTITION__"

// PartitionName returns Hive's name for the partition of spec, which must give
// every key of the table and no other, in any order.
func (t Table) PartitionName(spec Spec) (string, error) {
	if err := t.checkKeys(spec); err != nil {
		return "", err
	}
	values := spec.values(t.Keys)
	if missing := slices.Index(values, ""); missing >= 0 {
		return "", fmt.Errorf("the partition has no value for the key %s; give all the keys of %s: %s", t.Keys[missing], t.Name, strings.Join(t.Keys, ", "))
	}
	return t.nameOf(values), nil
}

// nameOf names the partition that has values, one for each key.
func (t Table) nameOf(values []string) string {
	var spec Spec
	for i := range min(len(t.Keys), len(values)) {
		spec = append(spec, Pair{t.Keys[i], cmp.Or(values[i], defaultPartition)})
	}
	return spec.join("/", escapedInNames)
}

// specOf reads a partition's name.
func specOf(name string) Spec {
	var spec Spec
	for pair := range strings.SplitSeq(name, "/") {
		key, value, _ := strings.Cut(pair, "=")
		spec = append(spec, Pair{strings.ToLower(key), value})
	}
	return spec.unescaped()
}

// checkKeys returns an error if spec has a key that the table lacks.
func (t Table) checkKeys(spec Spec) error {
	for _, pair := range spec {
		switch {
		case len(t.Keys) == 0:
			return fmt.Errorf("the table %s is not partitioned; check its name", t.Name)
		case !slices.Contains(t.Keys, pair.Key):
			return fmt.Errorf("%s is not a partition key of %s; its keys are %s", pair.Key, t.Name, strings.Join(t.Keys, ", "))
		}
	}
	return nil
}

// matching returns, sorted, those of names that have every pair of filter.
func matching(names []string, filter Spec) []string {
	if len(filter) > 0 {
		names = slices.DeleteFunc(names, func(name string) bool { return !filter.matches(specOf(name)) })
	}
	slices.Sort(names)
	return names
}

func byName(a, b Partition) int { return strings.Compare(a.Name, b.Name) }
