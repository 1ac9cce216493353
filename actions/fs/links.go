package fs

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/prepare"
)

func isDisk(fsys dfs.FS) bool {
	_, ok := fsys.(dfs.Disk)
	return ok
}

// followLinks returns the name of folder with its symbolic links resolved. It
// refuses a link that leads out of the folder that holds the link, and so out of
// any sandbox: "/data -> /mnt/disk" passes and "/data/out/latest -> /srv" does not.
func followLinks(disk dfs.Disk, folder string) (string, error) {
	root := realPath(disk.HostPath("/"))
	at := root
	for segment := range strings.SplitSeq(folder, "/") {
		next := path.Join(at, segment)
		if info, err := os.Lstat(next); err == nil && info.Mode()&os.ModeSymlink != 0 {
			target := realPath(next)
			if !dfs.Within(target, at) {
				return "", prepare.Refuse(prepare.RuleLink,
					"%s is a link that leads out of its folder, to %s; write the real path if that is what you mean", next, target)
			}
			next = target
		}
		at = next
	}
	return path.Join("/", strings.TrimPrefix(at, root)), nil
}

// nameOnDisk returns the name that disk has for a host path, with links resolved,
// or false if the path lies outside it.
func nameOnDisk(disk dfs.Disk, hostPath string) (string, bool) {
	root, resolved := realPath(disk.HostPath("/")), realPath(hostPath)
	return path.Join("/", strings.TrimPrefix(resolved, root)), dfs.Within(resolved, root)
}

// realPath resolves the links in as much of name as exists.
func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return path.Join(realPath(path.Dir(name)), path.Base(name))
}
