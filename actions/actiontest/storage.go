package actiontest

import (
	"context"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/actions/hcat/hcattest"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
)

// NameNode is the file system of a path that names none.
const NameNode = "hdfs://namenode:8020"

// Storage is a cluster's storage, in memory.
type Storage struct {
	// HDFS holds the paths of every scheme and authority but file, and Local the rest.
	HDFS, Local *dfstest.HDFS
	Metastore   *hcattest.Metastore

	user string
}

// NewStorage returns empty storage that is used as user, who belongs to every
// group. HDFS has a trash; Local, like a disk, has none.
func NewStorage(user string) *Storage {
	s := &Storage{HDFS: dfstest.New(), Local: dfstest.New(), user: user}
	s.Local.SetTrash(false)
	s.Metastore = hcattest.New(s)
	return s
}

// Resolve implements [dfs.Resolver].
func (s *Storage) Resolve(p dfs.Path) (dfs.FS, string, error) {
	fake := s.HDFS
	if p.IsLocal() {
		fake = s.Local
	}
	return memberOfAll{fake.As(s.user), fake, s.user}, p.Name, nil
}

// Cluster returns the storage as actions reach it.
func (s *Storage) Cluster() *actions.Cluster {
	nameNode, _ := dfs.ParsePath(NameNode) // The constant is well formed.
	return &actions.Cluster{Site: actions.Site{User: s.user}, Files: s, Metastores: s.Metastore, DefaultFS: nameNode}
}

// memberOfAll spares a test from listing the groups that its chgrp names.
type memberOfAll struct {
	dfs.FS
	fake *dfstest.HDFS
	user string
}

func (m memberOfAll) Chown(ctx context.Context, name, owner, group string) error {
	m.fake.AddToGroup(m.user, group)
	return m.FS.Chown(ctx, name, owner, group)
}
