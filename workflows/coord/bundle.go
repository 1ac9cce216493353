package coord

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/el"
)

// Bundle is a definition bound to its properties. Nothing may change it.
type Bundle struct {
	Name, User, Group string
	// Properties are layered and substituted, and none is empty.
	Properties workflows.Properties
	// KickOff is zero if the bundle names no time.
	KickOff time.Time
	// Coordinators are those that are enabled.
	Coordinators []Member
}

// Member is a coordinator of a bundle.
type Member struct {
	Name string
	// Critical is shown, and as in Oozie does nothing.
	Critical bool
	// Submission has the bundle's properties with the member's own on top.
	Submission workflows.Submission
}

// BindBundle reads a bundle and evaluates all of it. The bundle is nil if there is an error.
func BindBundle(file string, data []byte, submission workflows.Submission) (*Bundle, workflows.Problems) {
	doc, problems := bundleDialect().Read(file, data)
	if doc == nil {
		return nil, problems
	}
	scope, problems := doc.Bind(submission, templateFields[:]...)
	if scope == nil {
		return nil, problems
	}
	b, problems := bindBundle(doc, scope)
	if problems.Err() != nil {
		return nil, problems
	}
	return b, problems
}

// ValidateBundle makes every check that needs no properties.
func ValidateBundle(file string, data []byte) workflows.Problems {
	doc, problems := bundleDialect().Read(file, data)
	if doc != nil {
		_, problems = bindBundle(doc, doc.Open())
	}
	return problems
}

const bundleConf = "bundle:conf"

func bundleWords(scope *workflows.Scope) workflows.Words {
	return workflows.Words{Conf: bundleConf, Function: func(name string) (el.Function, error) {
		if name != bundleConf {
			return el.Function{}, fmt.Errorf("a bundle can call only %s; call %s in the coordinator", bundleConf, name)
		}
		return el.Function{Params: []el.Param{el.String}, Call: func(a el.Args) (el.Value, error) { return scope.Property(a.String(0)), nil }}, nil
	}}
}

func bindBundle(doc *workflows.Document, scope *workflows.Scope) (*Bundle, workflows.Problems) {
	v, words := scope.Evaluator(CodeExpression), bundleWords(scope)
	b := &Bundle{Name: v.Text(doc.Attribute(doc.Root, "name"), words).Value, Properties: scope.Properties()}
	b.User, b.Group = scope.Owner()
	kickOff := doc.Text(doc.Root.SelectElement("controls"), "kick-off-time")
	if text := v.Text(kickOff, words); !text.Pending && text.Value != "" {
		var err error
		if b.KickOff, err = parseTime(text.Value); err != nil {
			v.Fail(kickOff.At, CodeBundleAttribute, "<kick-off-time>: %w", err)
		}
	}
	lines := map[string]int{}
	for e := range doc.Root.SelectElementsSeq("coordinator") {
		at, name := doc.Place(e), v.Text(doc.Attribute(e, "name"), words).Value
		if line, twice := lines[name]; twice {
			v.Fail(at, CodeMemberTwice, "the name %s is already used on line %d; rename one of the coordinators", name, line)
		} else if name == "" {
			v.Fail(at, CodeUnnamedMember, "a coordinator's name is empty; name it")
		}
		lines[name] = at.Line
		flag := func(attribute, otherwise string) bool {
			text := v.Text(doc.Attribute(e, attribute), words)
			return text.Pending || strings.EqualFold(cmp.Or(text.Value, otherwise), "true")
		}
		path := doc.Text(e, "app-path")
		submission := scope.Child(v.Configuration(doc.Configuration(e), words), workflows.KindCoordinator,
			workflows.Property{Text: v.Text(path, words), Origin: path.At.String()})
		if member := (Member{name, flag("critical", "false"), submission}); flag("enabled", "true") {
			b.Coordinators = append(b.Coordinators, member)
		}
	}
	if len(b.Coordinators) == 0 {
		v.Fail(doc.Place(doc.Root), CodeNoMembers, "no coordinator is enabled; enable one")
	}
	return b, v.Problems()
}
