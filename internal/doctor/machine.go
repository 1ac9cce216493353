package doctor

import (
	"context"
	"debug/elf"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/dfs"
)

func stateFolder(home string) Finding {
	const choose = "set HOWDAH_HOME to a folder that you can write to"
	dir := home
	info, err := os.Stat(dir)
	for errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		info, err = os.Stat(dir)
	}
	if err != nil {
		return failure(err).fix(choose)
	}
	if !info.IsDir() {
		return found(Failed, "%s is not a folder", dir).fix(choose)
	}
	switch err := probe(context.Background(), dfs.Local(), dir); {
	case err != nil:
		return failure(err).fix(choose)
	case dir != home:
		return found(OK, "%s will be made by the first job", home)
	case info.Mode().Perm()&0o077 != 0:
		return found(Warning, "%s is open to other users (mode %o), and holds jobs' properties and logs", home, info.Mode().Perm()).fix("run: chmod 700 %s", home)
	}
	return found(OK, "%s is writable", home)
}

func launcher(o Options) Finding {
	const (
		install = "put howdah-launcher beside howdah, or set HOWDAH_LAUNCHER to its path"
		build   = "use a release's, or build it with: CGO_ENABLED=0 go build ./cmd/howdah-launcher"
	)
	if _, err := exec.LookPath(o.Launcher); err != nil {
		return found(Failed, "%s cannot be run: %v", o.Launcher, errors.Unwrap(err)).fix(install)
	}
	binary, err := elf.Open(o.Launcher)
	if err != nil {
		return found(Failed, "%s is not a Linux binary", o.Launcher).fix(build).matters(o.onCluster())
	}
	defer binary.Close()
	self, err := elf.Open("/proc/self/exe")
	if err != nil {
		return found(Warning, "this machine's architecture cannot be told: %v", err)
	}
	defer self.Close()
	switch {
	case binary.Machine != self.Machine:
		return found(Failed, "%s is for %s, and this machine is %s", o.Launcher, architecture(binary), architecture(self)).fix(build)
	case slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }):
		return found(Failed, "%s needs shared libraries, which a cluster's nodes may lack", o.Launcher).fix(build).matters(o.onCluster())
	}
	return found(OK, "%s is static, for %s", o.Launcher, architecture(binary))
}

func architecture(binary *elf.File) string {
	return strings.ToLower(strings.TrimPrefix(binary.Machine.String(), "EM_"))
}
