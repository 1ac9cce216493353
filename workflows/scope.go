package workflows

import (
	"fmt"
	"maps"
	"slices"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows/el"
)

// Scope is the properties that a [Document] is bound to. It does not keep the
// document, and is safe for concurrent use.
type Scope struct{ job *Job }

// Properties are layered and substituted. Nothing may change them.
func (s *Scope) Properties() Properties { return s.job.Properties }

// Owner returns the job's user and group.
func (s *Scope) Owner() (user, group string) { return s.job.User, s.job.Group }

// Site returns the operator's defaults.
func (s *Scope) Site() Site { return s.job.submission.Site }

// Property returns a property as the value of an expression: null if it is unset.
func (s *Scope) Property(name string) el.Value { return s.job.property(name) }

// Words are what an expression can name besides the job's properties.
type Words struct {
	Constants map[string]el.Value
	// Function is that of [el.Scope].
	Function func(name string) (el.Function, error)
	// Conf names the function that reads any property, for advice.
	Conf string
}

// Evaluator evaluates texts. It gathers failures instead of returning them, so that
// its user can read straight on.
type Evaluator struct{ e evaluation }

// Evaluator starts on texts whose failed expressions have the given code.
func (s *Scope) Evaluator(code string) *Evaluator {
	return &Evaluator{evaluation{job: s.job, code: code}}
}

// Text evaluates s and trims it. It is pending after a failure, or if it depends on an unknown value.
func (v *Evaluator) Text(s Source, words Words) prepare.Text {
	v.e.words = &vocabulary{constants: words.Constants, lookup: words.Function, conf: words.Conf}
	return v.e.text(s).Trim()
}

// Fail records a mistake.
func (v *Evaluator) Fail(at Place, code, format string, args ...any) {
	v.e.fail(at.errorf(code, format, args...))
}

// Err returns the first failure, or nil.
func (v *Evaluator) Err() error { return v.e.err() }

// Problems returns every failure as an error, and those that may not be met as warnings.
func (v *Evaluator) Problems() Problems {
	var problems Problems
	for _, err := range v.e.failures {
		problems = append(problems, err.problem(SeverityError))
	}
	for _, err := range v.e.doubts {
		problems = append(problems, err.problem(SeverityWarning))
	}
	return problems.distinct()
}

// Configuration evaluates the settings that a job gives to one that it starts.
// They may not choose its user.
func (v *Evaluator) Configuration(settings []Setting, words Words) Properties {
	own := make(Properties, len(settings))
	for _, s := range settings {
		name, value := v.Text(Source{s.Name, s.At}, words).Value, v.Text(Source{s.Value, s.At}, words)
		if slices.Contains(userProperties, name) && !value.Pending && !v.e.job.open && value.Value != v.e.job.User {
			v.Fail(s.At, CodeReservedProperty, "a configuration may not set %s to another user; remove it", name)
		}
		if name != "" {
			own[name] = Property{value, s.At.String()}
		}
	}
	return own
}

// Child returns the submission of a job that this one starts: all of its properties
// with own and the child's path on top.
func (s *Scope) Child(own Properties, kind Kind, path Property) Submission {
	properties := maps.Clone(s.job.Properties)
	if properties == nil {
		properties = Properties{}
	}
	properties.overlay(own)
	properties[kind.PathProperty()] = path
	return Submission{Properties: properties, Site: s.Site()}
}

// Unknown says that there is no such thing as name, and which of the known was likely meant.
func Unknown(what, name string, known []string, fallback string) error {
	return fmt.Errorf("there is no %s %s; %s", what, name, suggest(name, slices.Values(known), fallback))
}
