package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows/el"
)

// evaluation evaluates the texts of one node, as their [el.Scope]. It gathers
// failures instead of returning them, so that a decoder can read straight on.
type evaluation struct {
	job    *Job
	words  *vocabulary
	syntax el.Syntax
	// code is that of a failed expression.
	code string
	rt   Runtime
	node string
	// hasty skips everything after the first failure.
	hasty bool

	// current is the text being evaluated.
	current          Source
	failures, doubts []*Error
	notes            []string
	pending          bool
}

// evaluation starts on texts that may not ask a Runtime.
func (j *Job) evaluation(words *vocabulary, code string) *evaluation {
	return &evaluation{job: j, words: words, code: code}
}

// atNode starts on the texts of a node.
func (j *Job) atNode(node Node, rt Runtime) *evaluation {
	e := &evaluation{job: j, words: nodeWords, code: CodeExpression, rt: rt, node: node.Head().Name, hasty: true}
	if is[*Kill](node) {
		e.code = CodeKillMessage
	}
	return e
}

// text evaluates s. After a failure it returns s as written and pending, so that
// nothing else is concluded from it.
func (e *evaluation) text(s Source) prepare.Text {
	if el.IsPlain(s.Text) {
		return prepare.Plain(s.Text)
	}
	written := prepare.Text{Value: s.Text, Pending: true}
	if e.hasty && len(e.failures) > 0 {
		return written
	}
	e.current = s
	template, err := e.template(s.Text)
	if err != nil {
		e.reject(err)
		return written
	}
	text, err := template.Evaluate(e)
	if err != nil {
		e.reject(err)
		return written
	}
	e.pending = e.pending || text.Pending
	return text
}

func (e *evaluation) template(text string) (*el.Template, error) {
	if kept := e.job.Workflow.templates[text]; kept != nil && !e.syntax.Deferred && e.syntax.Plain == nil {
		return kept, nil
	}
	return e.syntax.Parse(text)
}

// reject records each failed expression in an error of package el.
func (e *evaluation) reject(err error) {
	all := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		all = joined.Unwrap()
	}
	for _, err := range all {
		e.fail(e.locate(err))
	}
}

// locate places an error of package el on its line of the current text.
func (e *evaluation) locate(err error) *Error {
	at := e.current.At
	if failed, ok := errors.AsType[*el.Error](err); ok && at.Line > 0 {
		at.Line += strings.Count(e.current.Text[:failed.Offset], "\n")
	}
	return &Error{at.File, at.Line, e.code, err}
}

func (e *evaluation) fail(err *Error) { e.failures = append(e.failures, err) }

// err returns the first failure, or nil.
func (e *evaluation) err() error {
	if len(e.failures) == 0 {
		return nil
	}
	return e.failures[0]
}

// problems gives the severity to failed expressions. Anything else may be mended
// before the node runs or has its own transition, and so is only a warning.
func (e *evaluation) problems(severity Severity) Problems {
	var problems Problems
	for _, err := range e.failures {
		if _, outside := errors.AsType[*runtimeError](err); outside || err.Code != e.code {
			problems = append(problems, err.problem(SeverityWarning))
		} else {
			problems = append(problems, err.problem(severity))
		}
	}
	for _, err := range e.doubts {
		problems = append(problems, err.problem(SeverityWarning))
	}
	return problems
}

func (e *evaluation) Variable(name string) (el.Value, bool) {
	if constant, ok := e.words.constants[name]; ok {
		return constant, true
	}
	if e.job.open {
		return el.Unknown{}, true
	}
	p, ok := e.job.Properties[name]
	return p.Trim(), ok
}

func (e *evaluation) Function(name string) (el.Function, error) {
	f, ok := e.words.functions[name]
	switch {
	case e.words.lookup != nil:
		return e.words.lookup(name)
	case ok:
		return el.Function{Params: f.params, Call: func(args el.Args) (el.Value, error) { return f.call(e, args) }}, nil
	case len(e.words.functions) == 0:
		return el.Function{}, fmt.Errorf("%s cannot be called here, where only variables are evaluated; put the value in a property", name)
	case strings.HasPrefix(name, "coord:"):
		return el.Function{}, fmt.Errorf("%s works only in a coordinator; call it there and pass the value as a property", name)
	}
	return el.Function{}, fmt.Errorf("there is no function %s; %s", name, suggest(name, maps.Keys(e.words.functions), "check its prefix and its name"))
}

func (e *evaluation) Advice(name string) string {
	w, conf := e.job.Workflow, cmp.Or(e.words.conf, "wf:conf")
	declared := slices.IndexFunc(w.Parameters, func(p Parameter) bool { return p.Name == name && !p.Required })
	switch _, set := e.job.Properties[name]; {
	case strings.Contains(name, ".") || strings.Contains(name, "-") && set:
		return fmt.Sprintf("read a property with a . or - in its name as %s('%s')", conf, name)
	case declared >= 0 && !w.readsParameters():
		return fmt.Sprintf("schema %s ignores <parameters>, as in Oozie; use schema 0.5", w.Version)
	case declared >= 0 && w.Parameters[declared].Default == "":
		return fmt.Sprintf("an empty default leaves it unset; give it a value, or read it as %s('%s')", conf, name)
	}
	name, _, _ = strings.Cut(name, "-")
	return e.job.submission.advice(name, e.job.Properties)
}

func (e *evaluation) Doubt(err *el.Error) { e.doubts = append(e.doubts, e.locate(err)) }

func (e *evaluation) Note(note string) {
	e.notes = append(e.notes, e.current.At.String()+": "+note)
}
