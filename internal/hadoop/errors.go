package hadoop

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrUnreachable matches the error of a call that got no answer, or none from an
// active server. The call may have taken effect.
var ErrUnreachable = errors.New("the service cannot be reached")

// ErrTransfer matches a failure to move a file's content to or from the DataNodes.
var ErrTransfer = errors.New("the transfer of data failed")

// RemoteError is a Java exception that a server answered with.
type RemoteError struct {
	// Class is the exception's name without its package, such as FileNotFoundException.
	Class string
	// Message is the first line of its text.
	Message string
}

func newRemoteError(class, message string) *RemoteError {
	message, _, _ = strings.Cut(message, "\n")
	return &RemoteError{Class: class[strings.LastIndexByte(class, '.')+1:], Message: strings.TrimSpace(message)}
}

func (e *RemoteError) Error() string {
	if e.Message == "" {
		return e.Class
	}
	return e.Message
}

// Standby reports whether the server refused because another is the active one.
func (e *RemoteError) Standby() bool {
	return e.Class == "StandbyException" || e.Class == "ObserverRetryOnActiveException"
}

// Retriable reports whether the server did nothing and asked to be called again soon.
func (e *RemoteError) Retriable() bool {
	return e.Class == "RetriableException" || e.Class == "NotReplicatedYetException"
}

// networkError is a failure to talk to a server.
type networkError struct {
	err error
	// final means that the call must not be repeated, or that it would be useless.
	final bool
}

func (e *networkError) Error() string   { return e.err.Error() }
func (e *networkError) Unwrap() []error { return []error{ErrUnreachable, e.err} }

var errStalled = errors.New("it stalled")

// transferError explains a failure to move a file's content.
func transferError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w (%s); check the DataNodes", ErrTransfer, err.Error())
}
