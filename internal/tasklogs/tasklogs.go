// Package tasklogs finds and reads the logs of a YARN application's attempts: on the
// nodes, at the history server, or among those kept with a failed action.
//
// A [Source] lists and opens them, here or through a server. [Printer] and [Saver]
// fetch any number of logs in bounded memory.
package tasklogs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// Source has the logs of one application. It is safe for concurrent use.
type Source interface {
	// List returns the attempts that pass the filter, and which logs each has now.
	List(ctx context.Context, filter Filter) (*Listing, error)
	// Open reads a log that was listed, from offset to its present end.
	Open(ctx context.Context, place Place, file File, offset int64) (io.ReadCloser, error)
}

// The classes of errors.
var (
	// ErrGone is for logs that nothing has: they have expired, or never were.
	ErrGone = errors.New("no logs")
	// ErrForeign is for an application that is not known to be the reader's.
	ErrForeign = errors.New("not authorized")
	// ErrRequest is for a filter or a log that makes no sense.
	ErrRequest = errors.New("bad request for logs")
)

// Listing is an application's attempts: its masters, its maps, its reduces, and then any other containers.
type Listing struct {
	Application string `json:"application"`
	// Job is the workflow job that started it, if one did.
	Job string `json:"job,omitempty"`
	// Ended says that no more will be logged.
	Ended    bool      `json:"ended"`
	Attempts []Attempt `json:"attempts"`
	// Gaps say why there may be attempts that are not listed.
	Gaps []string `json:"gaps,omitempty"`
}

// Attempt is a task attempt, a master, or a container of which no more is known.
type Attempt struct {
	// ID is the task attempt's, or else the container's.
	ID          string `json:"id"`
	Type        Type   `json:"type"`
	Status      Status `json:"status"`
	Diagnostics string `json:"diagnostics,omitempty"`
	Place
	Files []File `json:"files,omitempty"`
	// Missing says why its logs cannot be read.
	Missing string `json:"missing,omitempty"`
}

// Place is where an attempt's logs are.
type Place struct {
	Container string `json:"container"`
	// Node is the web address of the NodeManager, while that has them.
	Node string `json:"node,omitempty"`
	// Archive names the node's archive at the history server, once they are there.
	Archive string `json:"archive,omitempty"`
	// Kept says that the cluster no longer has them, and these are the action's copies.
	Kept bool `json:"kept,omitempty"`
	// Growing says that the container may write more.
	Growing bool `json:"growing,omitempty"`
}

// File is one log of an attempt.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// Type is what an attempt is an attempt of.
type Type string

// The types. Container is for all but the master of an application that is not MapReduce.
const (
	Master    Type = "master"
	Map       Type = "map"
	Reduce    Type = "reduce"
	Container Type = "container"
)

// Status is how an attempt stands.
type Status string

// The statuses. YARN does not record how a [Container] ended, so that is Unknown.
const (
	Running   Status = "RUNNING"
	Succeeded Status = "SUCCEEDED"
	Failed    Status = "FAILED"
	Killed    Status = "KILLED"
	Unknown   Status = "UNKNOWN"
)

// What a [Filter] can ask for. No other file of a container is read: its launch script holds its environment.
var (
	Types    = []Type{Master, Map, Reduce, Container}
	Statuses = []Status{Running, Succeeded, Failed, Killed, Unknown}
	Streams  = []string{"stdout", "stderr", "syslog", "profile.out", "debugout", "prelaunch.err"}
)

var fileName = regexp.MustCompile(`^[\w.-]+$`)

// streamOf returns the stream that a file is part of, as syslog.shuffle is of syslog, or "".
func streamOf(file string) string {
	for _, stream := range Streams {
		if strings.HasPrefix(file, stream) && fileName.MatchString(file) {
			return stream
		}
	}
	return ""
}

// Filter passes what matches every list that is not empty.
type Filter struct {
	Statuses []Status
	Types    []Type
	Streams  []string
}

// Check returns [ErrRequest] for a value that nothing can have.
func (f Filter) Check() error {
	return errors.Join(among("status", f.Statuses, Statuses), among("type", f.Types, Types), among("stream", f.Streams, Streams))
}

func among[T ~string](what string, given, known []T) error {
	for _, value := range given {
		if !slices.Contains(known, value) {
			return fmt.Errorf("%w: there is no %s %q; give one of %s", ErrRequest, what, value, strings.ToLower(strings.Trim(fmt.Sprint(known), "[]")))
		}
	}
	return nil
}

// Passes reports whether attempts of a type and status do.
func (f Filter) Passes(t Type, status Status) bool {
	return allows(f.Types, t) && allows(f.Statuses, status)
}

// PassesFile reports whether a log of this name does.
func (f Filter) PassesFile(name string) bool {
	stream := streamOf(name)
	return stream != "" && allows(f.Streams, stream)
}

func allows[T comparable](wanted []T, value T) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

// files returns those that pass, in the order of [Streams].
func (f Filter) files(all []File) []File {
	passed := slices.DeleteFunc(slices.Clone(all), func(file File) bool { return !f.PassesFile(file.Name) })
	slices.SortFunc(passed, func(a, b File) int {
		if order := slices.Index(Streams, streamOf(a.Name)) - slices.Index(Streams, streamOf(b.Name)); order != 0 {
			return order
		}
		return strings.Compare(a.Name, b.Name)
	})
	return passed
}
