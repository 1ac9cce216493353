package actions

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/prepare"
)

// Error codes of actions. All but CodeGuard are Oozie's.
const (
	CodeFileNotFound = "JA008"
	CodeIO           = "JA009"
	// CodeDescription fails the job: the action as written cannot be run.
	CodeDescription = "JA010"
	// CodeLost is for an action whose launchers kept dying.
	CodeLost = "JA017"
	// CodeLauncher is for a failed prepare, and a main that threw or could not start.
	CodeLauncher     = "JA018"
	CodeExitMinusOne = "JA019"
	// CodeGuard is for a block that a guard refused.
	CodeGuard = "GUARD"
)

// Error is a failure with the code that wf:errorCode() gives for it.
type Error struct {
	Code string
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an [*Error].
func Errorf(code, format string, args ...any) error {
	return &Error{code, fmt.Errorf(format, args...)}
}

// asError returns the [*Error] in err, or err with the given code.
func asError(err error, code string) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	}
	return &Error{code, err}
}

// Failure is how an attempt failed.
type Failure struct {
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	// Final says that trying again cannot help, whatever retry-max says.
	Final bool `json:"final,omitempty"`
	// Again says that the tool would have run its whole application again, without
	// prepare. The next attempt takes that one's place, apart from retry-max.
	Again bool `json:"again,omitempty"`
}

// BlockFailure describes the error that work's block ended with.
func (w *Work) BlockFailure(err error) Failure {
	_, refused := errors.AsType[*prepare.Refusal](err)
	failure := Failure{Code: driver.Code(err), Message: err.Error(), Final: refused}
	switch {
	case w.Main != nil && refused:
		failure.Code, failure.Message = CodeGuard, "prepare: "+failure.Message
	case w.Main != nil:
		failure.Code, failure.Message = CodeLauncher, "prepare: "+failure.Message
	case refused:
		failure.Code = cmp.Or(failure.Code, CodeGuard)
	default:
		failure.Code = cmp.Or(failure.Code, "IOException") // Oozie gives the exception's name.
	}
	return failure
}
