package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/internal/app"
	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/engine"
	"github.com/howdah-project/howdah/internal/runner"
	"github.com/howdah-project/howdah/internal/service"
	"github.com/howdah-project/howdah/internal/store"
	"github.com/howdah-project/howdah/internal/tasklogs"
	"github.com/howdah-project/howdah/workflows"
)

// Oozie's codes for a request that is wrong in itself.
const (
	codeContentType      = "E0300"
	codeResource         = "E0301"
	codeParameter        = "E0302"
	codeParameterValue   = "E0303"
	codeParameterType    = "E0304"
	codeMissingParameter = "E0305"
	codeRuntime          = "E0307"
	codeFilter           = "E0420"
	codeNoAction         = "E0605"
	codeNoUser           = "E1603"
)

// The server's own refusals.
var (
	ErrSafeMode = errors.New("the server is in safe mode")
	// ErrUnavailable is for whatever is the server's trouble and not the request's,
	// such as a store that cannot be written.
	ErrUnavailable = errors.New("the server cannot do this now")
	// ErrStopping says that the next server will be able to answer.
	ErrStopping = runner.ErrDetached
)

// Error is the body of every reply that is not a success. On the client's side it
// matches the error that it stands for, so [errors.Is] works across the wire.
type Error struct {
	Status int `json:"-"`
	// Code is Oozie's, and Reason is finer.
	Code    string `json:"code"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// The reasons that have no row in causes.
const (
	reasonInvalid   = "invalid-request"
	reasonNotServed = "not-served"
	reasonRefused   = "refused"
)

type cause struct {
	err          error
	reason, code string
	status       int
}

// outages come before a refusal, which may wrap one: the same request may succeed later.
var outages = []cause{
	{ErrSafeMode, "safe-mode", "E0002", http.StatusServiceUnavailable},
	{ErrStopping, "stopping", codeRuntime, http.StatusServiceUnavailable},
	{engine.ErrBusy, "busy", codeRuntime, http.StatusServiceUnavailable},
	{dfs.ErrUnavailable, "file-system-unavailable", app.CodeUnreachable, http.StatusServiceUnavailable},
	{context.DeadlineExceeded, "timeout", codeRuntime, http.StatusServiceUnavailable},
}

// causes has Oozie's statuses: 401 for any lack of rights, and 400 even for an unknown job.
var causes = []cause{
	{auth.ErrUnauthenticated, "unauthenticated", "E0500", http.StatusUnauthorized},
	{auth.ErrNotYours, "not-yours", "E0508", http.StatusUnauthorized},
	{auth.ErrNotAdmin, "not-admin", "E0503", http.StatusUnauthorized},
	{auth.ErrName, "bad-name", codeNoUser, http.StatusBadRequest},
	{store.ErrNotFound, "no-job", "E0604", http.StatusBadRequest},
	{service.ErrNoLog, "no-log", codeNoAction, http.StatusBadRequest},
	{tasklogs.ErrForeign, "not-your-application", "E0508", http.StatusUnauthorized},
	{tasklogs.ErrGone, "logs-gone", codeNoAction, http.StatusBadRequest},
	{tasklogs.ErrRequest, "bad-log-request", codeParameterValue, http.StatusBadRequest},
	{engine.ErrState, "wrong-status", "E1100", http.StatusBadRequest},
	{engine.ErrOwned, "owned", "E0606", http.StatusBadRequest},
	{store.ErrConflict, "conflict", "E0606", http.StatusBadRequest},
	{service.ErrTooLarge, "too-large", codeParameter, http.StatusRequestEntityTooLarge},
}

var unavailable = cause{ErrUnavailable, "unavailable", codeRuntime, http.StatusServiceUnavailable}

func describe(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	for _, c := range slices.Concat(outages, causes) {
		if errors.Is(err, c.err) {
			return &Error{c.status, app.CodeOf(err, c.code), c.reason, err.Error()}
		}
	}
	if _, refused := errors.AsType[*engine.Refusal](err); refused {
		return &Error{http.StatusBadRequest, app.CodeOf(err, workflows.CodeSubmission), reasonRefused, err.Error()}
	}
	if !errors.Is(err, ErrUnavailable) {
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return &Error{unavailable.status, unavailable.code, unavailable.reason, err.Error()}
}

func invalid(code, format string, args ...any) *Error {
	return &Error{http.StatusBadRequest, code, reasonInvalid, fmt.Sprintf(format, args...)}
}

func unserved(what, served string) *Error {
	return &Error{http.StatusBadRequest, codeParameterValue, reasonNotServed, fmt.Sprintf("Howdah does not serve %s; %s", what, served)}
}

func (e *Error) Error() string { return e.Message }

// Unwrap gives a refusal its code, for [app.CodeOf].
func (e *Error) Unwrap() error {
	if e.Reason == reasonRefused {
		return &engine.Refusal{Err: &workflows.Error{Code: e.Code, Err: errors.New(e.Message)}}
	}
	for _, c := range slices.Concat(outages, causes, []cause{unavailable}) {
		if c.reason == e.Reason {
			return c.err
		}
	}
	return nil
}

func (e *Error) send(w http.ResponseWriter) {
	header := w.Header()
	// In lower case, since scripts grep for what Oozie sends.
	header["oozie-error-code"] = []string{headerText(e.Code)}
	header["oozie-error-message"] = []string{headerText(e.Code + ": " + strings.TrimPrefix(e.Message, e.Code+": "))}
	switch e.Status {
	case http.StatusUnauthorized:
		header["Www-Authenticate"] = []string{`Bearer realm="Howdah"`, `Basic realm="Howdah"`}
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "5")
	}
	_ = sendJSON(w, e.Status, e) // Three strings always can be.
}

// maxHeaderText keeps a reply within what proxies allow.
const maxHeaderText = 2000

// headerText makes any text one short line of ASCII.
func headerText(text string) string {
	var line strings.Builder
	for _, r := range text {
		switch {
		case line.Len() > maxHeaderText:
			return line.String() + "..."
		case r == '\n':
			line.WriteString("; ")
		case r < unicode.MaxASCII && unicode.IsPrint(r):
			line.WriteRune(r)
		default:
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return line.String()
}
