package metastore

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

// connectTimeout bounds connecting to one server, and introducing the user to it.
const connectTimeout = 20 * time.Second

// Dialer opens a connection and establishes who is calling.
type Dialer func(ctx context.Context) (*Conn, error)

// Plain returns a Dialer for a metastore without SASL. It takes the first of
// addresses that answers, and has the metastore use HDFS as user.
func Plain(addresses []string, user string) Dialer {
	return func(ctx context.Context) (*Conn, error) {
		var errs []error
		for _, address := range addresses {
			conn, err := dialPlain(ctx, address, user)
			if err == nil || ctx.Err() != nil {
				return conn, err
			}
			errs = append(errs, err)
		}
		return nil, errors.Join(errs...)
	}
}

func dialPlain(ctx context.Context, address, user string) (*Conn, error) {
	socket, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", address)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("%w: %w; check that it is running at %s", ErrUnavailable, err, address)
	}
	conn := NewConn(socket)
	// set_ugi comes first and once: the server hangs up on a second one.
	err = conn.call(ctx, connectTimeout, func(ctx context.Context, s *Service) error {
		_, err := s.SetUgi(ctx, user, nil)
		return err
	})
	if err != nil {
		_ = conn.Close() // The call's own error is the one that matters.
		return nil, err
	}
	return conn, nil
}
