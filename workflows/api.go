package workflows

import (
	"errors"
	"iter"
	"time"

	"github.com/howdah-project/howdah/prepare"
)

// This file holds signatures whose implementations follow.

// Names of job properties with a meaning of their own.
const (
	UserProperty         = "user.name"
	AppPathProperty      = "oozie.wf.application.path"
	DefaultFilesProperty = "oozie.default.configuration.path"
	ForkJoinProperty     = "oozie.wf.validate.ForkJoin"
	ParentProperty       = "oozie.wf.parent.id"
)

// Properties are values by name.
type Properties map[string]Property

// Property is a value and where it came from, such as "job.properties:3" or "-D".
type Property struct {
	prepare.Text
	Origin string `json:"origin,omitempty"`
}

// Get returns a value, or "" if it is unset.
func (ps Properties) Get(name string) string { return ps[name].Value }

// Set stores plain text.
func (ps Properties) Set(name, value, origin string) {
	ps[name] = Property{prepare.Plain(value), origin}
}

// All yields names and values in order of name.
func (ps Properties) All() iter.Seq2[string, string] { return nil }

// Expand trims the properties and substitutes their ${name} references, as
// Oozie does on receiving a job: use it to find the application's path.
func (ps Properties) Expand() (Properties, error) { return nil, errors.ErrUnsupported }

// ReadProperties reads a job file: Hadoop XML if file ends in .xml, else Java properties.
func ReadProperties(file string, data []byte) (Properties, error) { return nil, errors.ErrUnsupported }

// ReadConfiguration reads Hadoop XML, whatever the file is called.
func ReadConfiguration(file string, data []byte) (Properties, error) {
	return nil, errors.ErrUnsupported
}

// MarshalConfiguration writes Hadoop XML.
func MarshalConfiguration(properties iter.Seq2[string, string]) []byte { return nil }

// Option changes what Parse and Validate accept.
type Option func(*struct{})

// WithAction registers a custom action element, whose body is a [*Custom].
func WithAction(namespace string, name ActionType) Option { return nil }

// Parse reads a definition. The workflow is nil if there is an error.
func Parse(file string, data []byte, options ...Option) (*Workflow, Problems) { return nil, nil }

// Validate makes every check that needs no properties.
func Validate(file string, data []byte, options ...Option) Problems { return nil }

// Kind is the sort of definition that a file holds.
type Kind string

// The kinds.
const (
	KindWorkflow    Kind = "workflow"
	KindCoordinator Kind = "coordinator"
	KindBundle      Kind = "bundle"
	KindOther       Kind = "other"
)

// KindOf tells a file's kind by its root element, even if the rest is broken.
func KindOf(data []byte) Kind { return KindOther }

// Submission is everything but the definition that decides what a job does.
type Submission struct {
	Properties Properties `json:"properties"`
	// Defaults are the files of oozie.default.configuration.path, then config-default.xml.
	Defaults  []Properties `json:"defaults,omitempty"`
	Inherited *Global      `json:"inherited,omitempty"`
	Depth     int          `json:"depth,omitempty"`
	Site      Site         `json:"site,omitzero"`
}

// Site holds the operator's defaults for actions.
type Site struct {
	NameNode        string `json:"nameNode,omitempty"`
	ResourceManager string `json:"resourceManager,omitempty"`
	// Configuration is the weakest layer of each type; AnyType lies under all.
	Configuration map[ActionType]Properties `json:"configuration,omitempty"`
}

// AnyType is the key in [Site] of the defaults for every type.
const AnyType ActionType = "*"

// Job is a workflow bound to its properties. It is safe for concurrent use.
type Job struct {
	Workflow *Workflow
	// Name is the evaluated name of the application.
	Name, User, Group string
	// Properties are layered and substituted; do not change them.
	Properties Properties
}

// Bind layers a job's properties. The job is nil if there is an error.
func Bind(w *Workflow, submission Submission) (*Job, Problems) { return nil, nil }

// Retry says how a failed action is tried again.
type Retry struct {
	Max         int
	Interval    time.Duration
	Exponential bool
}

// Retry returns the action's evaluated retry attributes.
func (j *Job) Retry(action *Action) Retry { return Retry{} }

// Resolved is an action with every expression evaluated.
type Resolved struct {
	Action *Action
	Body   Body
	// NameNode and ResourceManager are the effective ones, or empty.
	NameNode, ResourceManager string
	Configuration             Properties
	Credentials               []Credential
	// Pending says that some value is known only to a running job.
	Pending bool
}

// Credential is an evaluated <credential>.
type Credential struct {
	Name, Type string
	Properties Properties
}

// Resolve evaluates an action. Any error is an [*Error].
func (j *Job) Resolve(action *Action, rt Runtime) (*Resolved, error) {
	return nil, errors.ErrUnsupported
}

// Decide names the node that follows a decision.
func (j *Job) Decide(decision *Decision, rt Runtime) (string, error) {
	return "", errors.ErrUnsupported
}

// Message evaluates a kill node's message; its error has CodeKillMessage.
func (j *Job) Message(kill *Kill, rt Runtime) (string, error) { return "", errors.ErrUnsupported }

// Child returns the submission of a resolved sub-workflow action, less its Defaults.
func (j *Job) Child(sub *Resolved, parentID string) (Submission, error) {
	return Submission{}, errors.ErrUnsupported
}

// Certainty says when a job reaches a node.
type Certainty string

// The certainties.
const (
	Sure    Certainty = "sure"
	Maybe   Certainty = "maybe"
	OnError Certainty = "on-error"
	Never   Certainty = "never"
)

// Visit is what a dry run learnt of one node.
type Visit struct {
	Node      Node
	Certainty Certainty
	// Resolved is an action's; nil if it has an error.
	Resolved *Resolved
	// Target is a decision's outcome, or empty if that is not yet known.
	Target string
	// Message is a kill node's.
	Message  prepare.Text
	Problems Problems
	// Notes point out where an oddity kept from Oozie changes a result.
	Notes []string
}

// Survey tries every reachable node, each after those that lead to it.
func (j *Job) Survey(rt Runtime) []Visit { return nil }

// Notes points out where an oddity kept from Oozie changes the job's properties.
func (j *Job) Notes() []string { return nil }
