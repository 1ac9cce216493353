package actions

import (
	"errors"
	"fmt"
	"maps"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/hadoop/yarn"
)

// Site says which cluster a job uses, and as whom. It is stored with the job, so
// that a job that began in a sandbox can never be resumed on a real cluster.
type Site struct {
	User string `json:"user"`
	// ConfDir holds Hadoop's site files. Both folders are absolute, or empty.
	ConfDir string `json:"confDir,omitempty"`
	Sandbox string `json:"sandbox,omitempty"`
	// Runner says where launchers run. Empty is [RunnerLocal].
	Runner string `json:"runner,omitempty"`
	// ClusterOnly keeps the job from naming the local disk, which on a server is not its user's.
	ClusterOnly bool `json:"clusterOnly,omitempty"`
	// ShareLib is the folder of an Oozie sharelib. Empty leaves it to oozie-site.xml, or to Oozie's default.
	ShareLib string `json:"shareLib,omitempty"`
}

// The runners.
const (
	RunnerLocal     = "local"
	RunnerYARN      = "yarn"
	RunnerMapReduce = "mapreduce"
)

// OnYARN reports whether the site's launchers run on other machines.
func (s Site) OnYARN() bool { return s.Runner == RunnerYARN || s.Runner == RunnerMapReduce }

// Cluster is the storage that a job's actions reach. It is safe for concurrent use.
type Cluster struct {
	Site
	Files      dfs.Resolver
	Metastores hcat.Connector
	// DefaultFS is the site's fs.defaultFS, or zero.
	DefaultFS dfs.Path
	// Conf holds the properties of the site files.
	Conf map[string]string
	// YARN is nil in a sandbox, and if the site files name no ResourceManager.
	YARN *yarn.Client

	mounts *dfs.Mounts
}

// Property looks a key up in the site files.
func (c *Cluster) Property(key string) (string, bool) {
	value, ok := c.Conf[key]
	return value, ok
}

// clusterOnly is a resolver without the local disk.
type clusterOnly struct{ dfs.Resolver }

func (r clusterOnly) Resolve(p dfs.Path) (dfs.FS, string, error) {
	if p.IsLocal() {
		return nil, "", fmt.Errorf("%w: only an admin's job may name the local disk, as %s does", dfs.ErrScheme, p)
	}
	return r.Resolver.Resolve(p)
}

// Connect reads the site's files. Connections are made when they are first needed.
func Connect(site Site) (*Cluster, error) {
	mounts, err := dfs.NewMounts(dfs.Options{ConfDir: site.ConfDir, User: site.User, Sandbox: site.Sandbox})
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{Site: site, Files: mounts, Conf: maps.Collect(mounts.Properties()), mounts: mounts}
	cluster.DefaultFS, _ = mounts.DefaultFS()
	if site.Sandbox != "" {
		cluster.Metastores = hcat.Standin(site.Sandbox, mounts)
	} else {
		cluster.Metastores = hcat.Thrift(site.User, mounts.Property)
	}
	if site.ClusterOnly {
		cluster.Files = clusterOnly{mounts}
	}
	if site.Sandbox == "" && yarn.Configured(cluster.Property) {
		cluster.YARN, err = yarn.NewClient(cluster.Property, site.User)
	}
	if err == nil && site.OnYARN() && (cluster.YARN == nil || cluster.DefaultFS.Scheme == "" || cluster.DefaultFS.IsLocal()) {
		err = fmt.Errorf("the %s runner needs site files that name a ResourceManager and a default file system, and no sandbox; set HADOOP_CONF_DIR", site.Runner)
	}
	if err != nil {
		return nil, errors.Join(err, cluster.Close())
	}
	return cluster, nil
}

// Close ends the cluster's connections.
func (c *Cluster) Close() error {
	err := c.Metastores.Close()
	if c.mounts != nil {
		err = errors.Join(err, c.mounts.Close())
	}
	return err
}
