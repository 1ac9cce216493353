package workflows

import (
	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/internal/xmlfile"
	"github.com/howdah-project/howdah/workflows/el"
)

// Workflow is a parsed definition. Nothing may change it after [Parse], so any
// number of jobs can share it.
type Workflow struct {
	// File is the name that was given to Parse.
	File string
	// Name is as written; [Job.Name] has it evaluated.
	Name string
	// Version is that of the schema, such as "1.0".
	Version    string
	Parameters []Parameter
	// Global is nil without a <global> section.
	Global *Global
	// Start names the first node.
	Start string
	// Nodes are in document order, unreachable ones included.
	Nodes []Node
	// SLAs are as written; [Job.SLA] has them evaluated.
	SLAs []*SLABlock

	doc   *xmlfile.Document
	index map[string]int
	// order has the indexes of the reachable nodes, each after all that lead to it.
	order []int
	// forkJoin has the problems that count unless a job switches that check off.
	forkJoin Problems
	// templates has each text of the file that holds well-formed expressions.
	templates map[string]*el.Template
	// credentials is the <credentials> element, if any.
	credentials *etree.Element
	// retrying has the actions with retry attributes.
	retrying []*Action
	// propagates says that some sub-workflow has <propagate-configuration/>.
	propagates bool
}

func (w *Workflow) place(line int) Place { return Place{w.File, line} }

// Node returns the node with that name, or nil.
func (w *Workflow) Node(name string) Node {
	if i, ok := w.index[name]; ok {
		return w.Nodes[i]
	}
	return nil
}

// Parameter is a property that the definition declares.
type Parameter struct {
	Name string
	Line int
	// Default counts only if the parameter is not Required.
	Default  string
	Required bool
}

// Node is an [*Action], [*Decision], [*Fork], [*Join], [*Kill] or [*End].
type Node interface {
	// Head returns the node's name and line.
	Head() NodeHead
	// Transitions names the nodes that may follow, in document order.
	Transitions() []string
}

// NodeHead is what every node has.
type NodeHead struct {
	Name string
	Line int
}

// Head returns h, for the nodes that embed it.
func (h NodeHead) Head() NodeHead { return h }

// Action is a node that does work.
type Action struct {
	NodeHead
	// Type is the name of the body's element.
	Type ActionType
	// OK and Error name the nodes that follow success and failure.
	OK, Error string
	// Credentials are the names in the cred attribute.
	Credentials []string
	// Body has its expressions as written; [Job.Resolve] evaluates them.
	Body Body

	element *etree.Element
	retry   retryAttributes
	// immediate says that the body holds a "${".
	immediate bool
}

// Decision goes on to its first case that is true, or else to Default.
type Decision struct {
	NodeHead
	Cases   []Case
	Default string
}

// Case is one branch of a [Decision].
type Case struct {
	Predicate Source
	To        string
}

// Fork starts all of its paths.
type Fork struct {
	NodeHead
	Paths []string
}

// Join goes on when every path of its fork has arrived.
type Join struct {
	NodeHead
	To string
}

// Kill ends the job as KILLED.
type Kill struct {
	NodeHead
	Message Source
}

// End ends the job as SUCCEEDED.
type End struct{ NodeHead }

func (a *Action) Transitions() []string { return []string{a.OK, a.Error} }
func (f *Fork) Transitions() []string   { return f.Paths }
func (j *Join) Transitions() []string   { return []string{j.To} }
func (*Kill) Transitions() []string     { return nil }
func (*End) Transitions() []string      { return nil }

func (d *Decision) Transitions() []string {
	targets := make([]string, 0, len(d.Cases)+1)
	for _, c := range d.Cases {
		targets = append(targets, c.To)
	}
	return append(targets, d.Default)
}

// Source is text as its author wrote it, with its expressions not yet evaluated.
type Source struct {
	Text string `json:"text"`
	At   Place  `json:"at"`
}

// Global is a <global> section: what actions get unless they say otherwise.
// Each action evaluates it anew, in a sub-workflow with that job's properties.
type Global struct {
	NameNode        Source   `json:"nameNode,omitzero"`
	ResourceManager Source   `json:"resourceManager,omitzero"`
	JobXML          []Source `json:"jobXML,omitempty"`
	// Configuration includes what <launcher> sets.
	Configuration []Setting `json:"configuration,omitempty"`
}

// Setting is a property as written; its name may hold expressions too.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	At    Place  `json:"at"`
}
