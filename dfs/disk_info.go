package dfs

import (
	"cmp"
	"errors"
	"io/fs"
	"os/user"
	"strconv"
	"sync"
	"syscall"
)

func diskInfo(name string, found fs.FileInfo) Info {
	sys := found.Sys().(*syscall.Stat_t)
	info := Info{
		Name:    name,
		Mode:    found.Mode() & (fs.ModePerm | fs.ModeSticky | fs.ModeDir | fs.ModeSymlink),
		ModTime: found.ModTime(),
		Owner:   userNames.of(sys.Uid),
		Group:   groupNames.of(sys.Gid),
		ID:      ID{Device: sys.Dev, Inode: sys.Ino},
	}
	switch {
	case found.Mode().IsRegular():
		info.Size, info.BlockSize, info.Replication = found.Size(), localBlockSize, 1
	case !info.IsDir() && !info.IsLink():
		info.Mode |= fs.ModeIrregular
	}
	return info
}

// localBlockSize is what Hadoop reports for a local file (fs.local.block.size).
const localBlockSize = 32 << 20

// accountNames remembers the names of numeric ids. An id with no name is its own.
type accountNames struct {
	known  sync.Map
	lookUp func(id string) string
}

var (
	userNames = accountNames{lookUp: func(id string) string {
		if found, err := user.LookupId(id); err == nil {
			return found.Username
		}
		return id
	}}
	groupNames = accountNames{lookUp: func(id string) string {
		if found, err := user.LookupGroupId(id); err == nil {
			return found.Name
		}
		return id
	}}
)

func (a *accountNames) of(id uint32) string {
	name, ok := a.known.Load(id)
	if !ok {
		name = a.lookUp(strconv.FormatUint(uint64(id), 10))
		a.known.Store(id, name)
	}
	return name.(string)
}

// accountIDs returns the arguments of chown(2) for an owner and a group, each a
// name, a number or empty.
func accountIDs(owner, group string) (uid, gid int, err error) {
	if found, err := user.Lookup(owner); err == nil {
		owner = found.Uid
	}
	if found, err := user.LookupGroup(group); err == nil {
		group = found.Gid
	}
	if uid, err = strconv.Atoi(cmp.Or(owner, "-1")); err != nil {
		return 0, 0, errors.New("this machine has no user " + owner)
	}
	if gid, err = strconv.Atoi(cmp.Or(group, "-1")); err != nil {
		return 0, 0, errors.New("this machine has no group " + group)
	}
	return uid, gid, nil
}
