package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Oozie's error codes, which scripts and workflows branch on.
const (
	CodeDoctype          = "E0700"
	CodeSchema           = "E0701"
	CodeRetry            = "E0703"
	CodeDuplicateNode    = "E0705"
	CodeSelfTransition   = "E0706"
	CodeCycle            = "E0707"
	CodeUnknownNode      = "E0708"
	CodeActionType       = "E0723"
	CodeNodeName         = "E0724"
	CodeForkJoinCount    = "E0730"
	CodeForkWithoutJoin  = "E0733"
	CodeEndInFork        = "E0737"
	CodeMissingParameter = "E0738"
	CodeUnnamedParameter = "E0739"
	CodeJoinWithoutFork  = "E0742"
	CodeReachedTwice     = "E0743"
	CodePathTwice        = "E0744"
	CodeKillMessage      = "E0756"
	CodeSeveralJoins     = "E0757"
	CodeSharedJoin       = "E0758"
	CodeSubmission       = "E0803"
	CodeReservedProperty = "E0808"
	CodeSLA              = "E1004"
	CodeExpression       = "EL_ERROR"
	CodeJobXML           = "JA009"
	CodeForbiddenKey     = "JA010"
	CodeCredential       = "JA021"
	CodeDepth            = "SUBWF001"
)

// Error is a failure at a place in a definition or in a file of properties.
// It wraps its cause, such as an error from the [Runtime].
type Error struct {
	File string
	// Line is 0 when the cause has no line.
	Line int
	Code string
	Err  error
}

func (e *Error) Error() string { return e.problem(SeverityError).String() }
func (e *Error) Unwrap() error { return e.Err }

func (e *Error) problem(severity Severity) Problem {
	return Problem{e.File, e.Line, e.Code, e.Err.Error(), severity}
}

// Severity says whether a problem stops a job from starting.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Problem is one mistake that a check found.
type Problem struct {
	File string `json:"file"`
	// Line is 0 when the mistake has no line.
	Line int    `json:"line"`
	Code string `json:"code"`
	// Message gives the cause and the next step.
	Message  string   `json:"message"`
	Severity Severity `json:"severity"`
}

// String returns "file:line: CODE: cause", with "warning: " before a warning's code.
func (p Problem) String() string {
	code := p.Code
	if p.Severity == SeverityWarning {
		code = "warning: " + code
	}
	return fmt.Sprintf("%s: %s: %s", Place{p.File, p.Line}, code, p.Message)
}

// Problems lists mistakes. Its first error has the code that Oozie, which stops
// at one mistake, would give.
type Problems []Problem

// Errors returns the problems that stop a job.
func (ps Problems) Errors() Problems { return ps.only(SeverityError) }

// Warnings returns the problems that do not stop a job.
func (ps Problems) Warnings() Problems { return ps.only(SeverityWarning) }

func (ps Problems) only(severity Severity) Problems {
	return slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return p.Severity != severity })
}

// Err returns nil if there are only warnings. Otherwise it joins an [*Error] for
// each error, one to a line, so that errors.As finds the first.
func (ps Problems) Err() error {
	var all []error
	for _, p := range ps.Errors() {
		all = append(all, &Error{p.File, p.Line, p.Code, errors.New(p.Message)})
	}
	return errors.Join(all...)
}

func (ps *Problems) add(at Place, code, format string, args ...any) {
	*ps = append(*ps, at.errorf(code, format, args...).problem(SeverityError))
}

// distinct drops repeats, and warnings that are also errors. A mistake in
// <global> shows in every action.
func (ps Problems) distinct() Problems {
	seen := map[Problem]bool{}
	var kept Problems
	for _, p := range slices.Concat(ps.Errors(), ps.Warnings()) {
		key := p
		if key.Severity = ""; !seen[key] {
			seen[key], kept = true, append(kept, p)
		}
	}
	return kept
}

// Place is a line of a file.
type Place struct {
	File string `json:"file,omitempty"`
	// Line is 0 for the file as a whole.
	Line int `json:"line,omitempty"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// placeOf turns a property's origin back into a place.
func placeOf(origin string) Place {
	if i := strings.LastIndexByte(origin, ':'); i >= 0 {
		if line, err := strconv.Atoi(origin[i+1:]); err == nil {
			return Place{origin[:i], line}
		}
	}
	return Place{File: cmp.Or(origin, "job properties")}
}

func (p Place) errorf(code, format string, args ...any) *Error {
	return &Error{p.File, p.Line, code, fmt.Errorf(format, args...)}
}
