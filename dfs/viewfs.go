package dfs

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// mountTable maps the names of a viewfs to other file systems. A fallback is a mount at the root.
type mountTable struct {
	name    string
	targets map[string]Path // by mount point
}

func readMountTable(conf hadoop.Conf, authority string) (mountTable, error) {
	table := mountTable{cmp.Or(authority, conf.First("fs.viewfs.mounttable.default.name.key"), "default"), map[string]Path{}}
	prefix := "fs.viewfs.mounttable." + table.name + ".link"
	for key, value := range conf.All() {
		kind, ok := strings.CutPrefix(key, prefix)
		if !ok {
			continue
		}
		point, plain := strings.CutPrefix(kind, ".")
		if kind == "Fallback" || kind == "MergeSlash" {
			point, plain = "/", true
		}
		if !plain {
			return mountTable{}, fmt.Errorf("%s is a kind of link that Howdah cannot follow; name the target file system instead of viewfs", key)
		}
		target, err := ParsePath(strings.TrimSpace(value))
		if err != nil || target.Scheme == "" || target.Scheme == "viewfs" || QuoteGlob(target.Name) != target.Name {
			return mountTable{}, fmt.Errorf("%s is %q; it must be a URI such as hdfs://host/folder, with no wildcard", key, value)
		}
		table.targets[path.Join("/", point)] = target
	}
	if len(table.targets) == 0 {
		return mountTable{}, fmt.Errorf("the site files have no mount table %s (%s.*); check HADOOP_CONF_DIR", table.name, prefix)
	}
	return table, nil
}

// follow returns the path that p, which may be a glob, stands for. It refuses
// one that could cover more than a single mount.
func (t mountTable) follow(p Path) (Path, error) {
	root := fixedRoot(p.Name)
	point := ""
	for candidate := range t.targets {
		if Within(root, candidate) {
			point = max(point, candidate) // of two parents, the longer is the greater
		} else if Within(candidate, root) {
			return Path{}, fmt.Errorf("%s reaches above the mount points of %s, into several file systems; name one mount point, or a path below it", p, t.name)
		}
	}
	if point == "" {
		return Path{}, fmt.Errorf("%s is below no mount point of %s; check the path and the mount table", p, t.name)
	}
	target := t.targets[point]
	mapped := target.Join(strings.TrimPrefix(p.Name, point))
	if !Within(p.Name, point) || fixedRoot(mapped.Name) != path.Join(target.Name, root[len(point):]) {
		return Path{}, fmt.Errorf("%s does not stay plainly below the mount point %s; spell out the mount point, and do not climb out of it", p, point)
	}
	return mapped, nil
}

// fixedRoot returns the root of name as a glob, or name if it is not one.
func fixedRoot(name string) string {
	if glob, err := ParseGlob(name); err == nil {
		return glob.Root()
	}
	return name
}
