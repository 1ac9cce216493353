package hadoop

import (
	"cmp"
	"context"
	"io/fs"
	"math"
	"path"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// ClientProtocol is the name of the NameNode's protocol for clients.
const ClientProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"

// NameNode is [HDFS] over Hadoop's own protocols. Field numbers are those of
// ClientNamenodeProtocol.proto and hdfs.proto.
type NameNode struct {
	*RPC
	site     *Site
	transfer hdfs.ClientOptions
	defaults hourly[Message]
}

// NewNameNode returns a client of the cluster that an hdfs URI's authority names.
func NewNameNode(site *Site, authority, user string) (*NameNode, error) {
	service, err := site.Service(authority, PortRPC)
	if err != nil {
		return nil, err
	}
	return &NameNode{RPC: NewRPC(service, ClientProtocol, user), site: site, transfer: hdfs.ClientOptionsFromConf(site.conf.values)}, nil
}

// about starts a request, whose first field is nearly always the name.
func about(name string) Message { return Message{}.WithText(1, name) }

func permission(mode fs.FileMode) Message { return Message{}.WithUint(1, permissionBits(mode)) }

var errMissing = &RemoteError{Class: "FileNotFoundException", Message: fs.ErrNotExist.Error()}

// fetch returns the message in a reply, which the NameNode leaves out for a missing name.
func (n *NameNode) fetch(ctx context.Context, method string, request Message) (Message, error) {
	reply, err := n.Call(ctx, method, request)
	if err == nil && reply.Nested(1) == nil {
		err = errMissing
	}
	return reply.Nested(1), err
}

func (n *NameNode) tell(ctx context.Context, method string, request Message) error {
	_, err := n.Call(ctx, method, request)
	return err
}

// statusMessage is an HdfsFileStatusProto.
type statusMessage struct{ Message }

func (m statusMessage) encryption() Message { return m.Nested(15) }
func (m statusMessage) erasureCoded() bool  { return m.Nested(17) != nil }

func (m statusMessage) decode() FileStatus {
	const directory = 1
	return FileStatus{
		Name:        m.Text(2),
		Length:      m.Int(3),
		Mode:        fileMode(m.Nested(4).Uint(1), m.Uint(1) == directory),
		Owner:       m.Text(5),
		Group:       m.Text(6),
		ModTime:     time.UnixMilli(m.Int(7)),
		Replication: int(m.Int(10)),
		BlockSize:   m.Int(11),
		Inode:       m.Uint(13),
	}
}

func (n *NameNode) Status(ctx context.Context, name string) (FileStatus, error) {
	status, err := n.fetch(ctx, "getFileInfo", about(name))
	return statusMessage{status}.decode(), err
}

func (n *NameNode) List(ctx context.Context, name, after string) (page []FileStatus, more bool, err error) {
	const needLocations = false
	listing, err := n.fetch(ctx, "getListing", about(name).WithText(2, after).WithBool(3, needLocations))
	for status := range listing.Repeated(1) {
		page = append(page, statusMessage{status}.decode())
	}
	return page, listing.Uint(2) > 0, err
}

func (n *NameNode) Summary(ctx context.Context, name string) (Summary, error) {
	m, err := n.fetch(ctx, "getContentSummary", about(name))
	return Summary{
		Length: m.Int(1), FileCount: m.Int(2), DirectoryCount: m.Int(3),
		SnapshotLength: m.Int(8), SnapshotFileCount: m.Int(9), SnapshotDirectoryCount: m.Int(10),
	}, err
}

func (n *NameNode) defaultsReply(ctx context.Context) (Message, error) {
	return n.defaults.get(func() (Message, error) { return n.Call(ctx, "getServerDefaults", nil) })
}

func (n *NameNode) Defaults(ctx context.Context) (Defaults, error) {
	reply, err := n.defaultsReply(ctx)
	m := reply.Nested(1)
	return Defaults{BlockSize: m.Int(1), Replication: m.Int(4), TrashMinutes: m.Int(7), KeyProvider: m.Text(9)}, err
}

// SafeMode reports whether the active NameNode refuses all changes for now.
func (n *NameNode) SafeMode(ctx context.Context) (bool, error) {
	const onlyAsk, activeOnly = 3, true
	reply, err := n.Call(ctx, "setSafeMode", Message{}.WithUint(1, onlyAsk).WithBool(2, activeOnly))
	return reply.Bool(1), err
}

// zone returns the root of the encryption zone that holds dir, or "".
func (n *NameNode) zone(ctx context.Context, dir string) (string, error) {
	reply, err := n.Call(ctx, "getEZForPath", about(dir))
	return reply.Nested(1).Text(2), err
}

func (n *NameNode) ZoneTrashRoot(ctx context.Context, name string) (string, error) {
	zone, err := n.zone(ctx, path.Dir(name))
	if zone == "" {
		return "", err
	}
	return path.Join(zone, ".Trash", n.user), nil
}

// ConcatBlockSize returns the block size of new files in dir, or 0 if they would
// be erasure-coded or encrypted, and so unfit for [NameNode.Concat].
func (n *NameNode) ConcatBlockSize(ctx context.Context, dir string) (int64, error) {
	status, err := n.fetch(ctx, "getFileInfo", about(dir))
	if err != nil || (statusMessage{status}).erasureCoded() {
		return 0, err
	}
	if zone, err := n.zone(ctx, dir); err != nil || zone != "" {
		return 0, err
	}
	defaults, err := n.Defaults(ctx)
	return cmp.Or(n.site.BlockSize, defaults.BlockSize), err
}

// Concat moves the blocks of parts to the end of name.
func (n *NameNode) Concat(ctx context.Context, name string, parts []string) error {
	request := about(name)
	for _, part := range parts {
		request = request.WithText(2, part)
	}
	return n.tell(ctx, "concat", request)
}

func (n *NameNode) Mkdirs(ctx context.Context, name string, perm fs.FileMode) error {
	const withParents = true
	return n.tell(ctx, "mkdirs", about(name).WithBytes(2, permission(perm&^n.site.Umask)).WithBool(3, withParents).WithBytes(4, permission(perm)))
}

func (n *NameNode) Rename(ctx context.Context, from, to string, mode RenameMode) error {
	return n.tell(ctx, "rename2", about(from).WithText(2, to).WithBool(3, mode == RenameOverwrite).WithBool(4, mode == RenameToTrash))
}

func (n *NameNode) Delete(ctx context.Context, name string, recursive bool) (bool, error) {
	reply, err := n.Call(ctx, "delete", about(name).WithBool(2, recursive))
	return reply.Bool(1), err
}

func (n *NameNode) SetPermission(ctx context.Context, name string, perm fs.FileMode) error {
	return n.tell(ctx, "setPermission", about(name).WithBytes(2, permission(perm)))
}

func (n *NameNode) SetOwner(ctx context.Context, name, owner, group string) error {
	request := about(name)
	if owner != "" {
		request = request.WithText(2, owner)
	}
	if group != "" {
		request = request.WithText(3, group)
	}
	return n.tell(ctx, "setOwner", request)
}

func (n *NameNode) SetModTime(ctx context.Context, name string, t time.Time) error {
	const keepAccessTime = math.MaxUint64 // Java's -1
	return n.tell(ctx, "setTimes", about(name).WithUint(2, uint64(t.UnixMilli())).WithUint(3, keepAccessTime))
}

func (n *NameNode) SetReplication(ctx context.Context, name string, replicas int) (bool, error) {
	reply, err := n.Call(ctx, "setReplication", about(name).WithUint(2, uint64(replicas)))
	return reply.Bool(1), err
}
