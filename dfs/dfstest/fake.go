// Package dfstest has a fake HDFS for unit tests, and the conformance suite that
// keeps it and every real back end of package dfs alike.
package dfstest

import (
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/howdah-project/howdah/dfs"
)

// The fake's well-known users. Any other name is an ordinary user too.
const (
	// Superuser passes every permission check.
	Superuser = "hdfs"
	// User is an ordinary user: [HDFS.Resolve] acts as it, and it owns what [HDFS.Seed] makes.
	User = "ada"
)

// HDFS is a cluster in memory, safe for concurrent use. It checks permissions as
// a NameNode does, sticky bit included. It has no ACLs, quotas, snapshots or
// leases, and a file's content appears when it is closed.
type HDFS struct {
	mu            sync.Mutex
	root          *node
	device        uint64
	inodes        uint64
	umask         fs.FileMode
	blockSize     int64
	trash         bool
	members       map[membership]bool
	before, after Hook
}

type membership struct{ user, group string }

var clusters atomic.Uint64

// New returns an empty cluster with trash on and a umask of 022. Unlike a real
// one's, its root is open to all.
func New() *HDFS {
	h := &HDFS{device: 1<<63 + clusters.Add(1), umask: 0o022, blockSize: 128 << 20, trash: true, members: map[membership]bool{}}
	h.root = h.newNode("/", fs.ModeDir|0o777, Superuser, "supergroup")
	return h
}

// As returns the cluster as user sees it.
func (h *HDFS) As(user string) dfs.FS { return client{h, user} }

// Resolve implements [dfs.Resolver]: every scheme but file, with any authority,
// is this cluster as [User] sees it.
func (h *HDFS) Resolve(p dfs.Path) (dfs.FS, string, error) {
	if p.IsLocal() {
		return nil, "", fmt.Errorf("%w file: in %s; the fake HDFS has no local disk", dfs.ErrScheme, p)
	}
	return h.As(User), p.Name, nil
}

// SetTrash turns the trash on or off.
func (h *HDFS) SetTrash(on bool) { h.change(func() { h.trash = on }) }

// SetUmask sets every user's umask.
func (h *HDFS) SetUmask(umask fs.FileMode) { h.change(func() { h.umask = umask }) }

// SetBlockSize sets the block size of new files, which starts as 128 MiB.
func (h *HDFS) SetBlockSize(size int64) { h.change(func() { h.blockSize = size }) }

// AddToGroup makes user a member of group. Users start in none.
func (h *HDFS) AddToGroup(user, group string) {
	h.change(func() { h.members[membership{user, group}] = true })
}

func (h *HDFS) change(set func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	set()
}

// node is a file or, if it has a map of children, a folder.
type node struct {
	info     dfs.Info
	data     []byte
	children map[string]*node
}

func (h *HDFS) newNode(name string, mode fs.FileMode, owner, group string) *node {
	h.inodes++
	n := &node{info: dfs.Info{Name: name, Mode: mode, Owner: owner, Group: group, ID: dfs.ID{Device: h.device, Inode: h.inodes}}}
	if mode.IsDir() {
		n.children = map[string]*node{}
	} else {
		n.info.BlockSize, n.info.Replication = h.blockSize, 3
	}
	n.touch()
	return n
}

func (n *node) touch() { n.info.ModTime = time.Now().Truncate(time.Millisecond) }

func (n *node) link(child *node) {
	n.children[child.info.Name] = child
	n.touch()
}

func (n *node) unlink(child *node) {
	delete(n.children, child.info.Name)
	n.touch()
}
