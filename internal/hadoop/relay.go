package hadoop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/encoding/protowire"
)

// relay is the client of colinmarc/hdfs that moves one open file's data. The
// library believes that it has a NameNode of its own, but its calls come down a
// pipe and go out through [RPC.Call]. So they obey the file's context, survive a
// failover, keep the NameNode's reason for a refusal, and need no socket or pool.
type relay struct {
	ctx      context.Context
	cancel   context.CancelFunc
	namenode *NameNode
	client   *hdfs.Client
	perm     fs.FileMode // of the file to create, before the umask

	// These are written while the library waits for a reply, and read after it has one.
	failure   error         // why the last call failed
	status    statusMessage // of the file, as opened or created
	writing   bool
	lastBlock Message
	renewed   time.Time
}

// leaseRenewal is well within the minute after which another client may take a
// file over. The library asks every second, and for readers too.
const leaseRenewal = 20 * time.Second

var errReplaced = errors.New("the file changed while it was being opened")

func (n *NameNode) newRelay(ctx context.Context) (*relay, error) {
	r := &relay{namenode: n, renewed: time.Now()}
	r.ctx, r.cancel = context.WithCancel(ctx)
	options := n.transfer
	options.User, options.Addresses = n.user, []string{"relay"}
	options.DatanodeDialFunc = r.dialDataNode
	options.NamenodeDialFunc = func(context.Context, string, string) (net.Conn, error) {
		library, ours := net.Pipe()
		go r.serve(ours)
		return library, nil
	}
	var err error
	if r.client, err = hdfs.NewClient(options); err != nil {
		r.cancel()
		return nil, err
	}
	return r, nil
}

func (r *relay) close() {
	r.cancel()
	r.client.Close()
}

// serve answers the library until it closes the pipe.
func (r *relay) serve(conn net.Conn) {
	defer conn.Close()
	_, err := io.ReadFull(conn, make([]byte, len(rpcPreamble)))
	for err == nil {
		var messages []Message
		if messages, err = readFrame(conn); len(messages) == 3 { // the other frame says who the user is
			id := protowire.DecodeZigZag(messages[0].Uint(requestCallID))
			header := Message{}.WithUint(responseCallID, uint64(id))
			reply, ok := r.answer(messages[1].Text(1), messages[2])
			if ok {
				_, err = conn.Write(frame(header.WithUint(responseStatus, statusSuccess), reply))
			} else {
				_, err = conn.Write(frame(header.WithUint(responseStatus, statusError)))
			}
		}
	}
}

func (r *relay) answer(method string, request Message) (reply Message, ok bool) {
	if method == "renewLease" {
		if r.writing && time.Since(r.renewed) >= leaseRenewal && r.namenode.tell(r.ctx, method, request) == nil {
			r.renewed = time.Now()
		}
		return nil, true
	}
	reply, r.failure = r.forward(method, request)
	return reply, r.failure == nil
}

func (r *relay) forward(method string, request Message) (reply Message, err error) {
	switch method {
	case "getServerDefaults":
		return r.namenode.defaultsReply(r.ctx)
	case "updateBlockForPipeline":
		// The library asks for a new generation stamp after every block and drops it,
		// which costs the NameNode a synced edit. The reply has the shape of addBlock's.
		return r.lastBlock, nil
	case "create":
		const unmasked = 9 // the library has no such field
		request = request.WithBytes(unmasked, permission(r.perm))
	}
	if reply, err = r.namenode.Call(r.ctx, method, request); err != nil {
		return nil, err
	}
	switch method {
	case "create", "getFileInfo":
		r.status, r.writing = statusMessage{reply.Nested(1)}, method == "create"
	case "addBlock":
		r.lastBlock = reply
	case "getBlockLocations":
		err = r.checkBlocks(reply.Nested(1))
	}
	return reply, err
}

// checkBlocks notices a file that was replaced between the library's two calls,
// which it would read with the old one's length, key or layout.
func (r *relay) checkBlocks(blocks Message) error {
	length, beingWritten, encryption, erasureCoding := blocks.Int(1), blocks.Bool(3), blocks.Nested(6), blocks.Nested(7)
	if length != r.status.decode().Length && !beingWritten || !bytes.Equal(encryption, r.status.encryption()) || erasureCoding != nil {
		return errReplaced
	}
	return nil
}

// explain returns the cause behind an error of the library.
func (r *relay) explain(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // only a bare EOF is the end of the file
		return err
	}
	if cause := cmp.Or(r.ctx.Err(), r.failure); cause != nil {
		return cause
	}
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		err = wrapped.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return errMissing
	}
	return transferError(r.ctx, err)
}

func (r *relay) dialDataNode(_ context.Context, network, address string) (net.Conn, error) {
	conn, err := r.namenode.service.dial(r.ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &dataConn{Conn: conn, timeout: r.namenode.site.dataTimeout, release: context.AfterFunc(r.ctx, func() { conn.Close() })}, nil
}

// dataConn is a connection to a DataNode on which no read or write waits long.
type dataConn struct {
	net.Conn
	timeout time.Duration
	release func() bool
}

func (c *dataConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	n, err := c.Conn.Read(p)
	if errors.Is(err, io.EOF) {
		// The protocol never ends this way, and the library would redial for ever.
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (c *dataConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c *dataConn) Close() error {
	c.release()
	return c.Conn.Close()
}
