package hadoop

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"syscall"
	"time"
)

// WebHDFS is [HDFS] over HTTP. It trusts the machine's certificate authorities,
// and uses no proxy.
type WebHDFS struct {
	service      *Service
	site         *Site
	scheme, user string
	transport    *http.Transport
	defaults     hourly[Defaults]
}

// NewWebHDFS returns a client of the cluster that a webhdfs URI's authority names,
// or with [PortHTTPS] a swebhdfs URI's.
func NewWebHDFS(site *Site, authority string, port Port, user string) (*WebHDFS, error) {
	service, err := site.Service(authority, port)
	if err != nil {
		return nil, err
	}
	return &WebHDFS{service: service, site: site, scheme: port.urlScheme, user: user, transport: &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := service.dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return listeningConn{conn}, nil
		},
		TLSHandshakeTimeout:   service.ConnectTimeout,
		ResponseHeaderTimeout: service.CallTimeout,
		ExpectContinueTimeout: site.dataTimeout,
		MaxIdleConnsPerHost:   64,
		IdleConnTimeout:       3 * time.Second, // a NameNode's own limit can be as short as 4 s
		DisableCompression:    true,
	}}, nil
}

// listeningConn leaves it to Read to report that the server has hung up. A
// DataNode refuses an upload by answering and hanging up, and the HTTP client
// would drop that answer for the error of its next Write.
type listeningConn struct{ net.Conn }

func (c listeningConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) {
		return len(p), nil
	}
	return n, err
}

// Close ends the idle connections.
func (w *WebHDFS) Close() error {
	w.transport.CloseIdleConnections()
	return nil
}

type webStatus struct {
	PathSuffix, Type, Permission, Owner, Group string
	Length, BlockSize, ModificationTime        int64
	Replication                                int
	FileID                                     uint64
}

func (s webStatus) decode() FileStatus {
	bits, _ := strconv.ParseUint(s.Permission, 8, 16) // if unreadable, no permission is claimed
	return FileStatus{
		Name: s.PathSuffix, Mode: fileMode(bits, s.Type == "DIRECTORY"), Owner: s.Owner, Group: s.Group,
		ModTime: time.UnixMilli(s.ModificationTime), Length: s.Length, BlockSize: s.BlockSize, Replication: s.Replication, Inode: s.FileID,
	}
}

func octal(mode fs.FileMode) string { return strconv.FormatUint(permissionBits(mode), 8) }

// newPermission gives the parameters for something new.
func (w *WebHDFS) newPermission(perm fs.FileMode) url.Values {
	return url.Values{"permission": {octal(perm &^ w.site.Umask)}, "unmaskedpermission": {octal(perm)}}
}

func (w *WebHDFS) Status(ctx context.Context, name string) (FileStatus, error) {
	status, err := ask[webStatus](ctx, w, webCall{op: opStatus, name: name})
	return status.decode(), err
}

func (w *WebHDFS) List(ctx context.Context, name, after string) (page []FileStatus, more bool, err error) {
	listing, err := ask[struct {
		PartialListing struct {
			FileStatuses struct{ FileStatus []webStatus }
		}
		RemainingEntries int
	}](ctx, w, webCall{opList, name, url.Values{"startafter": {after}}})
	for _, status := range listing.PartialListing.FileStatuses.FileStatus {
		page = append(page, status.decode())
	}
	return page, listing.RemainingEntries > 0, err
}

func (w *WebHDFS) Summary(ctx context.Context, name string) (Summary, error) {
	return ask[Summary](ctx, w, webCall{op: opSummary, name: name})
}

func (w *WebHDFS) Defaults(ctx context.Context) (Defaults, error) {
	return w.defaults.get(func() (Defaults, error) { return ask[Defaults](ctx, w, webCall{op: opDefaults, name: "/"}) })
}

func (w *WebHDFS) ZoneTrashRoot(ctx context.Context, name string) (string, error) {
	return ask[string](ctx, w, webCall{op: opTrashRoot, name: name})
}

func (w *WebHDFS) Mkdirs(ctx context.Context, name string, perm fs.FileMode) error {
	_, err := ask[bool](ctx, w, webCall{opMkdirs, name, w.newPermission(perm)})
	return err
}

func (w *WebHDFS) Rename(ctx context.Context, from, to string, mode RenameMode) error {
	return w.tell(ctx, webCall{opRename, from, url.Values{"destination": {to}, "renameoptions": {string(mode)}}})
}

func (w *WebHDFS) Delete(ctx context.Context, name string, recursive bool) (bool, error) {
	return ask[bool](ctx, w, webCall{opDelete, name, url.Values{"recursive": {strconv.FormatBool(recursive)}}})
}

func (w *WebHDFS) SetPermission(ctx context.Context, name string, perm fs.FileMode) error {
	return w.tell(ctx, webCall{opSetPermission, name, url.Values{"permission": {octal(perm)}}})
}

func (w *WebHDFS) SetOwner(ctx context.Context, name, owner, group string) error {
	return w.tell(ctx, webCall{opSetOwner, name, url.Values{"owner": {owner}, "group": {group}}})
}

func (w *WebHDFS) SetModTime(ctx context.Context, name string, t time.Time) error {
	return w.tell(ctx, webCall{opSetTimes, name, url.Values{"modificationtime": {strconv.FormatInt(t.UnixMilli(), 10)}}})
}

func (w *WebHDFS) SetReplication(ctx context.Context, name string, replicas int) (bool, error) {
	return ask[bool](ctx, w, webCall{opSetReplication, name, url.Values{"replication": {strconv.Itoa(replicas)}}})
}
