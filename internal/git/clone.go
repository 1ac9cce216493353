package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/ssh"
)

// credentialHelper answers git from the environment, which only this account can read.
const credentialHelper = `!f() { printf 'username=%s\npassword=%s\n' "$HOWDAH_GIT_USER" "$HOWDAH_GIT_PASSWORD"; }; f`

// Clone describes a clone of a repository.
type Clone struct {
	Repository
	// Branch is a branch or a tag. Empty is the repository's default.
	Branch string
	// SSH reaches a repository of that protocol.
	SSH ssh.Client
	// Home, if set, takes the place of this account's home folder, and none of the
	// account's credentials are used.
	Home string
	Env  []string
}

// Command returns the command that makes the clone as the folder dir.
func (c Clone) Command(dir string) (*exec.Cmd, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("install git where launchers run: %w", err)
	}
	protocols := string(c.Protocol)
	if c.Protocol == HTTP {
		protocols += ":https" // For a redirect.
	}
	env := append(slices.DeleteFunc(slices.Clone(c.Env), steersGit),
		"GIT_ALLOW_PROTOCOL="+protocols, "GIT_TERMINAL_PROMPT=0", "GIT_SSH_COMMAND="+ssh.Quote(c.SSH...), "GIT_SSH_VARIANT=ssh")
	if c.Home != "" {
		env = append(env, "HOME="+c.Home, "XDG_CONFIG_HOME="+c.Home, "KRB5CCNAME=FILE:"+os.DevNull)
	}
	// Settings before the word "clone" are not written to the clone's own configuration.
	args := []string{
		"-c", "advice.detachedHead=false", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=600", // A server that has stalled is given up.
	}
	if c.Home != "" || c.login != nil {
		args = append(args, "-c", "credential.helper=")
	}
	if c.login != nil {
		password, _ := c.login.Password()
		args = append(args, "-c", "credential."+c.origin+".helper="+credentialHelper)
		env = append(env, "HOWDAH_GIT_USER="+c.login.Username(), "HOWDAH_GIT_PASSWORD="+password)
	}
	args = append(args, "clone", "--quiet", "--no-local", "--template=")
	if c.Branch != "" {
		args = append(args, "--branch="+c.Branch)
	}
	cmd := exec.Command(program, append(args, "--", c.URI, dir)...)
	cmd.Env, cmd.Dir = env, filepath.Dir(dir)
	return cmd, nil
}

// steersGit reports whether a variable could give git another repository, program or credential.
func steersGit(pair string) bool {
	has := func(prefix string) bool { return strings.HasPrefix(pair, prefix) }
	return has("SSH_ASKPASS") || has("GIT_") && !has("GIT_SSL_CA") && !has("GIT_EXEC_PATH=")
}

// Confine makes a clone safe for a copy that follows symbolic links. A link that leads
// out of it, nowhere or to a folder above itself becomes a file that holds its text.
func Confine(dir string) error {
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return err
		}
		if target, err := filepath.EvalSymlinks(name); err == nil && dfs.Within(target, root) && !dfs.Within(name, target) {
			return nil
		}
		text, err := os.Readlink(name)
		if err = errors.Join(err, os.Remove(name)); err != nil {
			return err
		}
		return os.WriteFile(name, []byte(text), 0o666)
	})
}
