package driver

import (
	"errors"
	"fmt"

	"github.com/howdah-project/howdah/prepare"
)

// ErrUnclaimed is the cause of the error for an operation that no group claims.
var ErrUnclaimed = errors.New("no action group serves this kind of path")

// Error is the failure of one operation of a block.
type Error struct {
	Op  prepare.Op
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", prepare.Describe(e.Op), e.Err) }
func (e *Error) Unwrap() error { return e.Err }

type codedError struct {
	code string
	error
}

func (e codedError) Unwrap() error { return e.error }

// WithCode gives err the code that wf:errorCode() returns when an <fs> action
// fails with it, such as "FS006". A nil err stays nil.
func WithCode(code string, err error) error {
	if err == nil {
		return nil
	}
	return codedError{code, err}
}

// Code returns the outermost code that [WithCode] gave to err, or "".
func Code(err error) string {
	coded, _ := errors.AsType[codedError](err)
	return coded.code
}
