package actions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/ssh"
)

// sshDirProperty names a folder to use in place of the job user's .ssh.
const sshDirProperty = "oozie.launcher.ssh.dir"

const maxSSHFile = 16 << 20

// Permissions that a file must not have.
const (
	othersRead  fs.FileMode = 0o004
	sharedWrite fs.FileMode = 0o022
	shared      fs.FileMode = 0o077
)

var errExposed = errors.New("its permissions are too open")

// ownsMachine reports whether the job is that of the account which runs its launcher,
// on that account's machine. Only such a job may use the account's credentials.
func (c Call) ownsMachine() bool {
	account, err := user.Current()
	return err == nil && account.Username == c.Cluster.User && !c.Cluster.OnYARN() && !c.Cluster.ClusterOnly
}

// identity finds what the job's user logs in to other hosts with. A key that is given
// takes the place of the user's own.
func (c Call) identity(ctx context.Context, key []byte) (identity ssh.Identity, err error) {
	if key != nil {
		identity.Keys = [][]byte{key}
	}
	if identity.Machine = c.Main.Conf[sshDirProperty] == "" && c.ownsMachine(); identity.Machine {
		return identity, nil
	}
	dir, err := c.sshDir()
	if err != nil {
		return identity, err
	}
	var problems []error
	read := func(name string, forbidden fs.FileMode) []byte {
		data, err := c.readGuarded(ctx, dir.Join(name), forbidden)
		if !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
		return data
	}
	identity.KnownHosts = read("known_hosts", sharedWrite)
	if !c.Cluster.ClusterOnly { // It can name local files and commands.
		identity.Config = read("config", sharedWrite)
	}
	if key == nil {
		for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
			if own := read(name, shared); own != nil {
				identity.Keys = append(identity.Keys, own)
			}
		}
	}
	if err = errors.Join(problems...); err == nil && len(identity.Keys) == 0 {
		err = fmt.Errorf("%s has no key in %s; put id_ed25519, id_ecdsa or id_rsa there with known_hosts, or set %s", c.Cluster.User, dir, sshDirProperty)
	}
	return identity, err
}

// sshDir is never the local home folder by default, which is that of the launcher's account.
func (c Call) sshDir() (dfs.Path, error) {
	if named := c.Main.Conf[sshDirProperty]; named != "" {
		return c.Locate(named)
	}
	for _, nameNode := range []dfs.Path{c.Cluster.DefaultFS, c.NameNode} {
		if nameNode.Scheme != "" && !nameNode.IsLocal() {
			home, err := c.home(nameNode)
			return home.Join(".ssh"), err
		}
	}
	return dfs.Path{}, fmt.Errorf("a job of %s may not use this account's keys, and has no home directory on a cluster; name a folder of keys with %s",
		c.Cluster.User, sshDirProperty)
}

// readGuarded reads a file that has none of the forbidden permissions. One that only
// its owner may read must be the job user's, which a superuser's job could get around.
func (c Call) readGuarded(ctx context.Context, file dfs.Path, forbidden fs.FileMode) (data []byte, err error) {
	fsys, name, err := c.Cluster.Files.Resolve(file)
	if err != nil {
		return nil, err
	}
	err = c.Patiently(ctx, func() error {
		switch info, err := fsys.Stat(ctx, name); {
		case err != nil:
			return err
		case info.Mode&forbidden != 0:
			return fmt.Errorf("%s: %w (%s); chmod it to 600", file, errExposed, info.Mode)
		case forbidden == shared && info.Owner != c.Cluster.User && !file.IsLocal():
			return fmt.Errorf("%s belongs to %s; give %s an %s of its own", file, info.Owner, c.Cluster.User, path.Base(name))
		}
		data, err = dfs.ReadFile(ctx, fsys, name, maxSSHFile)
		return err
	})
	return data, err
}

// withSSH keeps the identity's files on the disk only while use runs.
func (c Call) withSSH(identity ssh.Identity, use func(ssh.Client) error) error {
	private, err := os.MkdirTemp(c.Dir, "ssh-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(private)
	client, err := ssh.NewClient(private, identity)
	if err != nil {
		return err
	}
	return use(client)
}
