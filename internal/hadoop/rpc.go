package hadoop

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"net"
	"sync"
	"sync/atomic"
)

// RPC calls the methods of one Hadoop protocol as one user. Concurrent calls
// share one connection to each server, made when first needed.
type RPC struct {
	service        *Service
	protocol, user string
	token          func() Token // nil for simple authentication
	clientID       [16]byte
	calls          atomic.Int32

	mu    sync.Mutex
	conns map[string]*rpcConn // by address; nil once closed
}

// ErrClosed is the error of a call through a closed client.
var ErrClosed = errors.New("the connection to the cluster has been closed")

// NewRPC returns a client of protocol, a Java name such as
// org.apache.hadoop.hdfs.protocol.ClientProtocol, with simple authentication.
func NewRPC(service *Service, protocol, user string) *RPC {
	c := &RPC{service: service, protocol: protocol, user: user, conns: map[string]*rpcConn{}}
	rand.Read(c.clientID[:])
	return c
}

// NewTokenRPC returns a client of protocol that is whoever a token stands for.
// It calls token for each new connection, so the token can be replaced.
func NewTokenRPC(service *Service, protocol string, token func() Token) *RPC {
	c := NewRPC(service, protocol, "")
	c.token = token
	return c
}

// Call sends request to the active server and returns its reply, a [*RemoteError],
// or [ErrUnreachable]. A call that gets no reply is sent again under the same id,
// so the method must be idempotent or covered by the server's retry cache, as
// the NameNode's all are. A call that ctx ends may still take effect.
func (c *RPC) Call(ctx context.Context, method string, request Message) (reply Message, err error) {
	const protocolVersion = 1
	id := c.calls.Add(1) & math.MaxInt32
	target := Message{}.WithText(1, method).WithText(2, c.protocol).WithUint(3, protocolVersion)
	retries := 0
	err = c.service.do(ctx, func(address string) error {
		conn, err := c.conn(address)
		if err == nil {
			reply, err = conn.exchange(ctx, id, frame(c.header(id, retries), target, request))
		}
		retries++
		return err
	})
	return reply, err
}

func (c *RPC) header(id int32, retries int) Message {
	const protocolBuffers, finalPacket = 2, 0
	return Message{}.WithUint(requestKind, protocolBuffers).WithUint(requestOperation, finalPacket).
		WithSigned(requestCallID, int64(id)).WithBytes(requestClientID, c.clientID[:]).WithSigned(requestRetryCount, int64(retries))
}

func (c *RPC) conn(address string) (*rpcConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conns == nil {
		return nil, ErrClosed
	}
	conn := c.conns[address]
	if conn == nil || conn.ended() {
		conn = newRPCConn(c.service.CallTimeout, func(ctx context.Context) (net.Conn, error) { return c.connect(ctx, address) })
		c.conns[address] = conn
	}
	return conn, nil
}

// connect returns a connection that is ready for calls.
func (c *RPC) connect(ctx context.Context, address string) (net.Conn, error) {
	conn, err := c.service.dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := c.introduce(conn); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// introduce is the one place that knows how the user is authenticated.
func (c *RPC) introduce(conn net.Conn) error {
	const contextCallID, noRetries = -3, -1
	var preamble []byte
	var identity Message
	if c.token == nil {
		preamble, identity = []byte(rpcPreamble), identity.WithBytes(2, Message{}.WithText(1, c.user))
	} else if err := c.authenticate(conn, c.token()); err != nil {
		return err
	}
	_, err := conn.Write(append(preamble, frame(c.header(contextCallID, noRetries), identity.WithText(3, c.protocol))...))
	return err
}

// Close ends the connections, and the calls in flight with [ErrClosed].
func (c *RPC) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		conn.end(ErrClosed)
	}
	c.conns = nil
	return nil
}
