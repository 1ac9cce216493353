package workflows

import (
	"errors"
	"time"
)

// ErrUnknown is a [Runtime]'s answer to a question that only a running job can settle.
var ErrUnknown = errors.New("known only when the job runs")

// Runtime is what expressions can ask about a job and its cluster. Any method
// may return [ErrUnknown], which makes the text that depends on it pending. Any
// other error ends the evaluation, and stays reachable by errors.Is and errors.As.
type Runtime interface {
	// ID returns the job's id.
	ID() (string, error)
	// AppPath returns the application's path, as wf:appPath() gives it.
	AppPath() (string, error)
	// Run counts the job's reruns, from 0.
	Run() (int, error)
	// Now returns the time for timestamp().
	Now() (time.Time, error)
	// CallbackURL returns the URL at which status is reported for a node.
	CallbackURL(node, status string) (string, error)
	// Node returns what is recorded of a node: zero if it has not run or does not exist.
	Node(name string) (NodeFacts, error)
	// LastErrorNode names the last action that took its error transition, or is empty.
	LastErrorNode() (string, error)
	// Exists reports whether a Hadoop glob matches anything.
	Exists(pattern string) (bool, error)
	// Stat describes a path, which is not a glob. A missing one is fs.ErrNotExist.
	Stat(path string) (FileFacts, error)
	// DirSize adds up the files directly in a folder that Stat has found.
	DirSize(path string) (int64, error)
	// HCatExists reports whether the partition or table of an hcat URI exists.
	HCatExists(uri string) (bool, error)
	// HadoopProperty returns a setting of the cluster at hostPort, or "".
	HadoopProperty(hostPort, key string) (string, error)
	// ReadJobXML reads the file that a <job-xml> names; a relative reference
	// lies under the application's folder.
	ReadJobXML(reference string) ([]byte, error)
}

// NodeFacts is what a job has recorded of one node. An empty string is null to
// an expression.
type NodeFacts struct {
	Transition                             string
	ErrorCode, ErrorMessage                string
	ExternalID, ExternalStatus, TrackerURI string
	// Data is the captured output.
	Data map[string]string
	// Counters are by group, then name. With nil, hadoop:counters fails.
	Counters map[string]map[string]int64
}

// FileFacts describes a file or a folder.
type FileFacts struct {
	IsDir           bool
	Size, BlockSize int64
}

// UnknownRuntime answers everything with [ErrUnknown]. A dry run embeds it and
// overrides what it does know.
type UnknownRuntime struct{}

func (UnknownRuntime) ID() (string, error)                        { return "", ErrUnknown }
func (UnknownRuntime) AppPath() (string, error)                   { return "", ErrUnknown }
func (UnknownRuntime) Run() (int, error)                          { return 0, ErrUnknown }
func (UnknownRuntime) Now() (time.Time, error)                    { return time.Time{}, ErrUnknown }
func (UnknownRuntime) CallbackURL(_, _ string) (string, error)    { return "", ErrUnknown }
func (UnknownRuntime) Node(string) (NodeFacts, error)             { return NodeFacts{}, ErrUnknown }
func (UnknownRuntime) LastErrorNode() (string, error)             { return "", ErrUnknown }
func (UnknownRuntime) Exists(string) (bool, error)                { return false, ErrUnknown }
func (UnknownRuntime) Stat(string) (FileFacts, error)             { return FileFacts{}, ErrUnknown }
func (UnknownRuntime) DirSize(string) (int64, error)              { return 0, ErrUnknown }
func (UnknownRuntime) HCatExists(string) (bool, error)            { return false, ErrUnknown }
func (UnknownRuntime) HadoopProperty(_, _ string) (string, error) { return "", ErrUnknown }
func (UnknownRuntime) ReadJobXML(string) ([]byte, error)          { return nil, ErrUnknown }
