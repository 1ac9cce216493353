package workflows

import (
	"regexp"
	"strings"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows/el"
)

// maxReplacements in one value is how a circle of references is noticed. Oozie's is 20.
const maxReplacements = 200

// reference is a ${name} in a property. It is not an expression: any name will do.
var reference = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// Expand returns the properties trimmed and with their ${name} references
// substituted, as Oozie has them on receiving a job: use it to find the
// application. [Bind] takes the properties as they were. Any error holds an [*Error].
func (ps Properties) Expand() (Properties, error) {
	expanded, problems := ps.received().substituted()
	return expanded, problems.Err()
}

// received drops what is empty and trims the rest. A value of blanks is then
// empty but present, so it stands in for references and keeps a default out.
func (ps Properties) received() Properties {
	kept := make(Properties, len(ps))
	for name, p := range ps {
		if p.Value != "" {
			kept[name] = Property{p.Trim(), p.Origin}
		}
	}
	return kept
}

// substituted resolves every value, and drops those that come out empty.
func (ps Properties) substituted() (Properties, Problems) {
	resolved := make(Properties, len(ps))
	var failed *Error
	for name, p := range ps {
		text, err := ps.substitute(name)
		if err != nil && (failed == nil || err.Error() < failed.Error()) {
			failed = err // One circle spoils every value that refers to it.
		}
		if text.Value != "" {
			resolved[name] = Property{text, p.Origin}
		}
	}
	if failed != nil {
		return nil, Problems{failed.problem(SeverityError)}
	}
	return resolved, nil
}

// substitute follows XConfiguration: it replaces the first reference and looks
// again, and stops at the first name that is unknown. A blank value leaves a hole.
// The user's name is never substituted, or another property could choose it.
func (ps Properties) substitute(name string) (prepare.Text, *Error) {
	text := ps[name].Text
	for count := 0; name != UserProperty && !text.Pending && strings.Contains(text.Value, "${"); count++ {
		at := reference.FindStringIndex(text.Value)
		if at == nil {
			break
		}
		written := text.Value[at[0]:at[1]]
		other, ok := ps[referredName(written)]
		switch {
		case !ok:
			return text, nil
		case count == maxReplacements:
			return prepare.Text{}, placeOf(ps[name].Origin).errorf(CodeSubmission,
				"the property %s is not resolved after %d replacements; see whether %s refers to itself", name, count, written)
		case len(text.Value)+len(other.Value) > el.MaxSize:
			return prepare.Text{}, placeOf(ps[name].Origin).errorf(CodeSubmission, "the property %s: %w", name, el.ErrTooLarge)
		}
		text = prepare.Concat(text.Slice(0, at[0]), el.MarkBlank(other.Text, written), text.Slice(at[1], len(text.Value)))
	}
	return text, nil
}

func referredName(written string) string { return written[len("${") : len(written)-len("}")] }
