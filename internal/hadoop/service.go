package hadoop

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Service is a set of servers of which one is active, and the patience to show
// them. It must not be copied once used.
type Service struct {
	// Name says what the servers are, in errors.
	Name string
	// Addresses are host:port pairs.
	Addresses []string
	// Retries is how many more times every address is tried after the first round.
	// The wait between rounds doubles up to MaxWait.
	Retries int
	MaxWait time.Duration
	// ConnectTimeout bounds making a connection, and CallTimeout the wait for a reply.
	ConnectTimeout, CallTimeout time.Duration

	active atomic.Int64 // the index of the address that answered last
}

// retryWindow ends retries well before a NameNode's retry cache forgets a call,
// after 10 minutes.
const retryWindow = 5 * time.Minute

// do repeats call until an active server answers it or patience runs out.
func (s *Service) do(ctx context.Context, call func(address string) error) error {
	waits := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: s.MaxWait}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		again, err := s.round(ctx, call)
		if !again {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(uint(s.Retries)+1), backoff.WithMaxElapsedTime(retryWindow))
	return err
}

// round tries each address once, and reports whether another round could help.
func (s *Service) round(ctx context.Context, call func(address string) error) (again bool, err error) {
	var failures []string
	first := int(s.active.Load())
	for i := range s.Addresses {
		at := (first + i) % len(s.Addresses)
		if err = ctx.Err(); err == nil {
			err = call(s.Addresses[at])
		}
		remote, answered := errors.AsType[*RemoteError](err)
		network, lost := errors.AsType[*networkError](err)
		switch {
		case err != nil && ctx.Err() != nil:
			return false, ctx.Err()
		case !lost && (!answered || !remote.Standby()):
			s.active.Store(int64(at))
			return answered && remote.Retriable(), err
		}
		failures = append(failures, s.Addresses[at]+": "+describe(err))
		if lost && network.final {
			again = false
			break
		}
		again = again || !unknownHost(err)
	}
	return again, &networkError{err: fmt.Errorf("no answer from %s (%s); check that it is running, and its address in the site files of HADOOP_CONF_DIR",
		s.Name, strings.Join(failures, "; "))}
}

func unknownHost(err error) bool {
	lookup, ok := errors.AsType[*net.DNSError](err)
	return ok && lookup.IsNotFound
}

// describe says briefly why a server was passed over.
func describe(err error) string {
	if remote, ok := errors.AsType[*RemoteError](err); ok && remote.Standby() {
		return "it is a standby"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err.Error()
	}
	return err.Error()
}

// dial makes a TCP connection.
func (s *Service) dial(ctx context.Context, network, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: s.ConnectTimeout}).DialContext(ctx, network, address)
}
