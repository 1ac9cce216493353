package hadoop

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"
)

// rpcConn is one connection with many calls in flight. Once it has ended, for
// whatever cause, it is never used again.
type rpcConn struct {
	life    context.Context
	end     context.CancelCauseFunc
	timeout time.Duration
	outbox  chan []byte
	pending sync.Map // from a call's id to its chan rpcReply
}

type rpcReply struct {
	body Message
	err  error
}

// newRPCConn connects in the background, so that one caller giving up fails no other.
func newRPCConn(timeout time.Duration, connect func(context.Context) (net.Conn, error)) *rpcConn {
	c := &rpcConn{timeout: timeout, outbox: make(chan []byte)}
	c.life, c.end = context.WithCancelCause(context.Background())
	go func() {
		conn, err := connect(c.life)
		if err != nil {
			if _, refused := errors.AsType[*RemoteError](err); !refused && !errors.Is(err, ErrAuthentication) {
				err = &networkError{err: err}
			}
			c.end(err)
			return
		}
		context.AfterFunc(c.life, func() { conn.Close() })
		go c.send(conn)
		c.end(c.receive(bufio.NewReaderSize(conn, 32<<10)))
	}()
	return c
}

func (c *rpcConn) ended() bool { return c.life.Err() != nil }

// exchange sends a request's frame and waits for the reply. A server that stays
// silent past the timeout loses the connection.
func (c *rpcConn) exchange(ctx context.Context, id int32, request []byte) (Message, error) {
	replies := make(chan rpcReply, 1)
	c.pending.Store(id, replies)
	defer c.pending.Delete(id)
	silence := time.NewTimer(c.timeout)
	defer silence.Stop()
	for outbox := c.outbox; ; {
		select {
		case outbox <- request:
			outbox = nil
		case reply := <-replies:
			return reply.body, reply.err
		case <-silence.C:
			c.end(&networkError{err: fmt.Errorf("no reply in %s", c.timeout)})
		case <-c.life.Done():
			return nil, context.Cause(c.life)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// send writes requests, those that are waiting together. It leaves reporting a
// broken connection to receive, which may yet read the server's reason.
func (c *rpcConn) send(conn net.Conn) {
	for {
		var batch []byte
		select {
		case batch = <-c.outbox:
		case <-c.life.Done():
			return
		}
		for more := true; more; {
			select {
			case next := <-c.outbox:
				batch = append(batch, next...)
			default:
				more = false
			}
		}
		if _, err := conn.Write(batch); err != nil {
			return
		}
	}
}

// receive hands replies to their calls, and returns why the connection ended.
func (c *rpcConn) receive(r io.Reader) error {
	for {
		messages, err := readFrame(r)
		if errors.Is(err, io.EOF) {
			err = errors.New("it closed the connection")
		}
		if err != nil {
			return &networkError{err: err, final: errors.Is(err, errNotRPC)}
		}
		var reply rpcReply
		header := messages[0]
		status := header.Uint(responseStatus)
		switch {
		case status != statusSuccess:
			reply.err = newRemoteError(header.Text(responseClass), header.Text(responseMessage))
		case len(messages) < 2:
			return &networkError{err: errNotRPC, final: true}
		default:
			reply.body = messages[1]
		}
		if status == statusFatal {
			return reply.err
		}
		if replies, ok := c.pending.LoadAndDelete(int32(header.Uint(responseCallID))); ok {
			replies.(chan rpcReply) <- reply
		}
	}
}
