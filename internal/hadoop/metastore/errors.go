package metastore

import (
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"

	"github.com/apache/thrift/lib/go/thrift"
	hive "github.com/beltran/gohive/hive_metastore"
)

var (
	// ErrUnavailable marks a fault that passes. The call may or may not have taken effect.
	ErrUnavailable = errors.New("the metastore is unavailable")
	// ErrNotFound is the error for a database or table that does not exist.
	ErrNotFound = errors.New("not in the metastore")

	errLost = errors.New("the connection was lost")
)

// passing matches the Java exceptions by which a metastore says that its database
// or HDFS is away for now.
var passing = regexp.MustCompile(`\b(SafeMode|Standby|Connect|SQLTransientConnection|SQLTransactionRollback)Exception\b`)

// declared reports whether err is one of the exceptions that the service declares,
// after which the connection is still in step.
func declared(err error) bool {
	exception, ok := errors.AsType[thrift.TException](err)
	return ok && exception.TExceptionType() == thrift.TExceptionTypeCompiled
}

// explain turns the error of a call to server into one of this package's.
func explain(err error, server net.Addr) error {
	if missing, ok := errors.AsType[*hive.NoSuchObjectException](err); ok {
		return fmt.Errorf("%w: %s", ErrNotFound, missing.Message)
	}
	if exception, ok := err.(interface{ GetMessage() string }); ok {
		if passing.MatchString(exception.GetMessage()) {
			return fmt.Errorf("%w: %s", ErrUnavailable, exception.GetMessage())
		}
		return fmt.Errorf("the metastore refused: %s", exception.GetMessage())
	}
	if _, onSocket := errors.AsType[*net.OpError](err); onSocket || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: %w (%s: %w); check that it is running and does not require SASL or TLS", ErrUnavailable, errLost, server, err)
	}
	return fmt.Errorf("%s did not answer as a Hive Metastore does: %w; check the host and port, and the server's log", server, err)
}
