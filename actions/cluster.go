package actions

import (
	"errors"
	"io"
	"maps"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
)

// Site says which cluster a job uses, and as whom. It is stored with the job, so
// that a job that began in a sandbox can never be resumed on a real cluster.
type Site struct {
	User string `json:"user"`
	// ConfDir holds Hadoop's site files. Both folders are absolute, or empty.
	ConfDir string `json:"confDir,omitempty"`
	Sandbox string `json:"sandbox,omitempty"`
}

// Cluster is the storage that a job's actions reach. It is safe for concurrent use.
type Cluster struct {
	Site
	Files      dfs.Resolver
	Metastores hcat.Connector
	// DefaultFS is the site's fs.defaultFS, or zero.
	DefaultFS dfs.Path
	// Conf holds the properties of the site files.
	Conf map[string]string
}

// Connect reads the site's files. Connections are made when they are first needed.
func Connect(site Site) (*Cluster, error) {
	mounts, err := dfs.NewMounts(dfs.Options{ConfDir: site.ConfDir, User: site.User, Sandbox: site.Sandbox})
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{Site: site, Files: mounts, Conf: maps.Collect(mounts.Properties())}
	cluster.DefaultFS, _ = mounts.DefaultFS()
	if site.Sandbox != "" {
		cluster.Metastores = hcat.Standin(site.Sandbox, mounts)
	} else {
		cluster.Metastores = hcat.Thrift(site.User, mounts.Property)
	}
	return cluster, nil
}

// Close ends the cluster's connections.
func (c *Cluster) Close() error {
	err := c.Metastores.Close()
	if files, ok := c.Files.(io.Closer); ok {
		err = errors.Join(err, files.Close())
	}
	return err
}
