package workflows

import (
	"errors"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/internal/xmlfile"
	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows/el"
)

const (
	slaRoot = "info"
	// retiredType is in schema 0.1, but no Oozie could run it.
	retiredType = "http"
)

// Option changes what [Parse] and [Validate] accept.
type Option func(*parser)

type customName struct {
	namespace string
	name      ActionType
}

// WithAction registers an action element of the caller's own, whose body is a
// [*Custom]. Its content is not checked. It replaces any type of Oozie's with the
// same namespace and name.
func WithAction(namespace string, name ActionType) Option {
	return func(p *parser) { p.custom[customName{namespace, name}] = true }
}

// Parse reads a definition, and checks its structure and its graph. The workflow
// is nil if there is an error. The checks that properties can switch off or
// satisfy are left to [Bind] and [Job.Survey].
func Parse(file string, data []byte, options ...Option) (*Workflow, Problems) {
	w, problems := parse(file, data, options)
	if len(problems) > 0 {
		return nil, problems
	}
	return w, nil
}

// parser builds the model, as far as the file's mistakes allow.
type parser struct {
	decoder
	w        *Workflow
	custom   map[customName]bool
	problems Problems
	// unread has the names of elements that may have been meant as nodes.
	unread map[string]bool
}

// parse returns nil only if the file is not a workflow at all.
func parse(file string, data []byte, options []Option) (*Workflow, Problems) {
	read, problems := ReadDocument(file, data)
	if read == nil {
		return nil, problems
	}
	doc := read.doc
	w := &Workflow{File: file, doc: doc, index: map[string]int{}, templates: map[string]*el.Template{}}
	p := parser{decoder: decoder{doc, w.keep}, w: w, custom: map[customName]bool{}, unread: map[string]bool{}}
	for _, option := range options {
		option(&p)
	}
	check := structure{dialect: workflowDialect, doc: doc, custom: p.custom}
	s := check.check()
	if p.problems = check.problems; s == nil {
		return nil, p.problems
	}
	w.Version, w.Name = s.version, p.attribute(doc.Root, "name").Value
	startLine := 0
	for e := range doc.Root.ChildElementsSeq() {
		if e.Tag == "start" {
			w.Start, startLine = e.SelectAttrValue("to", ""), doc.Line(e)
		} else {
			p.section(e)
		}
	}
	return w, append(p.problems, w.checkGraph(startLine, p.unread)...)
}

// unreadable converts an error of xmlfile.Parse.
func unreadable(code string, err error) *Error {
	cause, _ := errors.AsType[*xmlfile.Error](err)
	return &Error{cause.File, cause.Line, code, cause.Err}
}

// keep compiles a text for the jobs to share, and returns it as written. A mistake
// in it is reported where it is evaluated, since the node may never run.
func (w *Workflow) keep(s Source) prepare.Text {
	if el.IsPlain(s.Text) {
		return prepare.Plain(s.Text)
	}
	if w.templates[s.Text] == nil {
		w.templates[s.Text], _ = el.Parse(s.Text)
	}
	return prepare.Text{Value: s.Text, Pending: true}
}

func (p *parser) section(e *etree.Element) {
	switch e.Tag {
	case "parameters":
		p.parameters(e)
	case "global":
		p.w.Global = p.global(e)
	case "credentials":
		p.w.credentials = e
	case slaRoot:
		p.sla(e, "")
	default:
		head := NodeHead{e.SelectAttrValue("name", ""), p.doc.Line(e)}
		if node := p.node(e, head); node != nil && head.Name != "" {
			p.add(node)
		} else {
			p.unread[head.Name] = true
		}
	}
}

func (p *parser) add(node Node) {
	head := node.Head()
	if first := p.w.Node(head.Name); first != nil {
		p.problems.add(p.w.place(head.Line), CodeDuplicateNode, "the name %s is already used on line %d; rename one of the nodes", head.Name, first.Head().Line)
		return
	}
	if slices.Contains(node.Transitions(), head.Name) {
		p.problems.add(p.w.place(head.Line), CodeSelfTransition, "%s leads to itself; a workflow cannot loop, so use retry-max to repeat an action", head.Name)
	}
	p.w.index[head.Name] = len(p.w.Nodes)
	p.w.Nodes = append(p.w.Nodes, node)
}

func (p *parser) node(e *etree.Element, head NodeHead) Node {
	switch e.Tag {
	case "action":
		return p.action(e, head)
	case "decision":
		decision := &Decision{NodeHead: head}
		for choices := range e.SelectElementsSeq("switch") {
			for c := range choices.SelectElementsSeq("case") {
				decision.Cases = append(decision.Cases, Case{p.kept(c), c.SelectAttrValue("to", "")})
			}
			decision.Default = target(choices, "default")
		}
		return decision
	case "fork":
		fork := &Fork{NodeHead: head}
		for path := range e.SelectElementsSeq("path") {
			fork.Paths = append(fork.Paths, path.SelectAttrValue("start", ""))
		}
		return fork
	case "join":
		return &Join{head, e.SelectAttrValue("to", "")}
	case "kill":
		return &Kill{head, p.kept(e.SelectElement("message"))}
	case "end":
		return &End{head}
	}
	return nil
}

func target(e *etree.Element, transition string) string {
	if child := e.SelectElement(transition); child != nil {
		return child.SelectAttrValue("to", "")
	}
	return ""
}

// kept returns the text of e, which may be nil, for evaluation by each job.
func (p *parser) kept(e *etree.Element) Source {
	s := p.source(e)
	p.w.keep(s)
	return s
}

func (p *parser) action(e *etree.Element, head NodeHead) *Action {
	a := &Action{
		NodeHead:    head,
		OK:          target(e, "ok"),
		Error:       target(e, "error"),
		Credentials: splitCommas(e.SelectAttrValue("cred", "")),
		Body:        &Custom{},
		element:     etree.NewElement(""),
		retry:       p.retryAttributes(e),
	}
	if a.retry != (retryAttributes{}) {
		p.w.retrying = append(p.w.retrying, a)
	}
	for child := range e.ChildElementsSeq() {
		switch {
		case child.Tag == slaRoot:
			p.sla(child, head.Name)
		case child.Tag != "ok" && child.Tag != "error":
			p.actionBody(a, child)
		}
	}
	return a
}

func (p *parser) actionBody(a *Action, e *etree.Element) {
	a.Type, a.element = ActionType(e.Tag), e
	d := decoder{p.doc, func(s Source) prepare.Text {
		a.immediate = a.immediate || strings.Contains(s.Text, "${")
		return p.w.keep(s)
	}}
	custom := p.custom[customName{p.doc.Namespace(e), a.Type}]
	a.Body = d.body(e, custom)
	if sub, ok := a.Body.(*SubWorkflow); ok && sub.Propagate {
		p.w.propagates = true
	}
	if a.Type == retiredType && !custom {
		p.problems.add(placeIn(p.doc, e), CodeActionType, "the action type %s cannot be run; use <shell> instead", a.Type)
	}
}

func (p *parser) parameters(e *etree.Element) {
	for property := range e.SelectElementsSeq("property") {
		name, value := property.SelectElement("name"), property.SelectElement("value")
		p.w.Parameters = append(p.w.Parameters, Parameter{trim(p.source(name).Text), p.doc.Line(property), trim(p.source(value).Text), value == nil})
		if name != nil && trim(name.Text()) == "" && p.w.readsParameters() {
			p.problems.add(placeIn(p.doc, name), CodeUnnamedParameter, "a parameter's name is empty; name it or remove it")
		}
	}
}

// readsParameters keeps an oddity of ParameterVerifier, which cannot read a
// version with three parts and so passes over <parameters> in schema 0.4.5.
func (w *Workflow) readsParameters() bool { return w.Version != "0.4.5" }

func (p *parser) global(e *etree.Element) *Global {
	g := &Global{
		NameNode:        p.kept(e.SelectElement("name-node")),
		ResourceManager: p.kept(resourceManager(e)),
		Configuration:   lastOfEach(append(p.settings(e.SelectElement("configuration")), p.launcher(e)...)),
	}
	for file := range e.SelectElementsSeq("job-xml") {
		g.JobXML = append(g.JobXML, p.kept(file))
	}
	for _, s := range g.Configuration {
		p.w.keep(Source{Text: s.Value})
	}
	return g
}

func (p *parser) sla(e *etree.Element, node string) {
	block := p.slaBlock(e)
	block.Node = node
	p.w.SLAs = append(p.w.SLAs, block)
}
