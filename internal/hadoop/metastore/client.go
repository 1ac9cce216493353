// Package metastore is a small client of the Hive Metastore's Thrift service. It
// makes only calls that Hive 2.3 to 4.x all have, and never asks the metastore to
// delete data.
package metastore

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hive "github.com/beltran/gohive/hive_metastore"
)

// maxConnections bounds a client's calls in flight. Each connection holds one of
// the metastore's threads.
const maxConnections = 4

// Client calls one metastore. It is safe for concurrent use, connects on first
// use, and connects again when a connection is lost.
type Client struct {
	dial    Dialer
	timeout time.Duration
	slots   chan struct{}

	mu     sync.Mutex
	idle   []*Conn
	closed bool
}

// New returns a client whose calls each fail after timeout.
func New(dial Dialer, timeout time.Duration) *Client {
	return &Client{dial: dial, timeout: timeout, slots: make(chan struct{}, maxConnections)}
}

// Close closes the idle connections, and the others as their calls end.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var errs []error
	for _, conn := range c.idle {
		errs = append(errs, conn.Close())
	}
	c.idle, c.closed = nil, true
	return errors.Join(errs...)
}

// Service is the generated client.
type Service = hive.ThriftHiveMetastoreClient

// Call runs f on a connection. It runs f again if a kept connection turns out to
// have been closed, so f must be safe to repeat.
func (c *Client) Call(ctx context.Context, f func(context.Context, *Service) error) error {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for ctx.Err() == nil {
		conn, kept, err := c.take(ctx)
		if err != nil {
			return err
		}
		err = conn.call(ctx, c.timeout, f)
		c.release(conn)
		if !kept || !errors.Is(err, errLost) {
			return err
		}
	}
	return ctx.Err()
}

func (c *Client) take(ctx context.Context) (conn *Conn, kept bool, err error) {
	c.mu.Lock()
	closed := c.closed
	if last := len(c.idle) - 1; last >= 0 {
		conn, c.idle = c.idle[last], c.idle[:last]
	}
	c.mu.Unlock()
	switch {
	case closed:
		return nil, false, fmt.Errorf("call the metastore: %w", net.ErrClosed)
	case conn != nil:
		return conn, true, nil
	}
	conn, err = c.dial(ctx)
	return conn, false, err
}

func (c *Client) release(conn *Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn.broken || c.closed {
		_ = conn.Close() // The call's own error is the one that matters.
		return
	}
	c.idle = append(c.idle, conn)
}

// Conn is a connection that is ready for calls, one at a time.
type Conn struct {
	socket  net.Conn
	service *Service
	broken  bool
}

// NewConn speaks Thrift's binary protocol, unframed, over socket.
func NewConn(socket net.Conn) *Conn {
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(socket), &thrift.TConfiguration{
		TBinaryStrictRead: new(true),
	})
	return &Conn{socket: socket, service: hive.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol))}
}

// Close closes the socket.
func (c *Conn) Close() error { return c.socket.Close() }

func (c *Conn) call(ctx context.Context, timeout time.Duration, f func(context.Context, *Service) error) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stop := context.AfterFunc(limited, func() { _ = c.Close() })
	err := f(limited, c.service)
	c.broken = !stop() || err != nil && !declared(err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return fmt.Errorf("%w: %s did not answer in %s; check its load, or raise hive.%s", ErrUnavailable, c.socket.RemoteAddr(), timeout, timeoutKey)
	}
	return explain(err, c.socket.RemoteAddr())
}
