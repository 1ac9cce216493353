package fs

import (
	"path"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/prepare"
)

// StateFolder is the folder, in a user's home directory on a cluster, that holds
// the action directories of that user's jobs.
const StateFolder = ".howdah"

// standinFolder is where a sandbox keeps its stand-in for the metastore.
const standinFolder = "/.hcat"

// Protected is a path that must not be deleted, moved away or overwritten, and
// neither may any folder above it.
type Protected struct {
	// Path with no scheme is protected everywhere, with the file scheme on the
	// local disk, and with any other on every cluster, since one cluster has many
	// addresses. In a sandbox, file://localhost/ names the real disk.
	Path dfs.Path `json:"path"`
	// What says what the path is, for the message: "the application's directory".
	What string `json:"what"`
	// Within also protects everything below Path.
	Within bool `json:"within,omitempty"`
}

// always returns what is protected on fsys whatever the policy.
func always(fsys dfs.FS) []Protected {
	const home, state = "a home directory", "Howdah's own state"
	anywhere := func(name string) dfs.Path { return dfs.Path{Name: name} }
	onHost := func(name string) dfs.Path { return dfs.Path{Scheme: "file", Authority: "localhost", Name: name} }
	all := []Protected{
		{anywhere(fsys.Home()), home, false}, {anywhere("/user/*"), home, false}, {anywhere("/home/*"), home, false},
		{onHost("/root"), home, false}, {onHost(dfs.Local().Home()), home, false},
	}
	if isHost(fsys) {
		return all
	}
	if isDisk(fsys) {
		all = append(all, Protected{anywhere(standinFolder), "the sandbox's metastore", true})
	}
	return append(all,
		Protected{anywhere(path.Join("/user/*", StateFolder)), state, true},
		Protected{anywhere(path.Join(fsys.Home(), StateFolder)), state, true})
}

func isHost(fsys dfs.FS) bool {
	disk, ok := fsys.(dfs.Disk)
	return ok && disk.HostPath("/") == "/"
}

func (g *Group) protectionsOn(fsys dfs.FS) prepare.Protections {
	if known, ok := g.protections.Load(fsys); ok {
		return known.(prepare.Protections)
	}
	var all prepare.Protections
	for _, p := range append(always(fsys), g.Policy.Protected...) {
		for _, name := range g.namesOn(fsys, p.Path) {
			all = append(all, prepare.Protection{Path: name, What: p.What, Within: p.Within})
		}
	}
	g.protections.Store(fsys, all)
	return all
}

// namesOn returns the names that a protected path has on fsys.
func (g *Group) namesOn(fsys dfs.FS, p dfs.Path) (names []string) {
	disk, isDisk := fsys.(dfs.Disk)
	host := isHost(fsys)
	switch {
	case !isDisk && p.IsLocal(), host && p.Scheme != "" && !p.IsLocal():
		return nil
	case !isDisk:
		// Behind a mount table the same folder has a second name.
		if at, err := g.resolve(p.Qualify(g.NameNode)); err == nil && at.name != p.Name {
			names = append(names, at.name)
		}
		return append(names, p.Name)
	}
	hostPath := p.Name
	if host || !isRealDisk(p) {
		names, hostPath = append(names, p.Name), disk.HostPath(p.Name)
	}
	// Deleting the link that the path ends in, or what it leads to, loses the path.
	if folder, ok := nameOnDisk(disk, path.Dir(hostPath)); ok {
		names = append(names, path.Join(folder, path.Base(hostPath)))
	}
	if resolved, ok := nameOnDisk(disk, hostPath); ok {
		names = append(names, resolved)
	}
	return names
}
