package workflowtest

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/workflows"
)

// The engine runs <fs> and <sub-workflow> itself. To stub one, the uploaded
// definition gets an action of this type in its place, which goes to a launcher.
const (
	standinType      workflows.ActionType = "stubbed"
	standinNamespace string               = "uri:howdah:test"
)

var programTypes = []workflows.ActionType{
	workflows.TypeDistCp, workflows.TypeEmail, workflows.TypeGit, workflows.TypeHive, workflows.TypeHive2, workflows.TypeJava,
	workflows.TypeMapReduce, workflows.TypePig, workflows.TypeShell, workflows.TypeSpark, workflows.TypeSqoop, workflows.TypeSSH,
}

func runsInEngine(action *workflows.Action) bool {
	return action.Type == workflows.TypeFS || action.Type == workflows.TypeSubWorkflow
}

// withStandins returns the catalog with a type, whose program is empty, for each that it lacks.
func withStandins(catalog actions.Catalog) actions.Catalog {
	describe := func(*workflows.Resolved, *actions.Program) error { return nil }
	types := map[workflows.ActionType]actions.Type{standinType: {Namespace: standinNamespace, Describe: describe}}
	for _, name := range programTypes {
		types[name] = actions.Type{Describe: describe}
	}
	maps.Copy(types, catalog.Types)
	for name, t := range types {
		types[name] = forLaunchers(t)
	}
	catalog.Types = types
	return catalog
}

// forLaunchers keeps the engine from running a type's main step itself, where no stub would replace it.
func forLaunchers(t actions.Type) actions.Type {
	describe := t.Describe
	t.Describe = func(action *workflows.Resolved, p *actions.Program) error {
		err := describe(action, p)
		if p.Routine != nil {
			p.Routine.Light = false
		}
		return err
	}
	return t
}

// replaceBody returns the definition with a stand-in for the body of the named
// action. Every other line keeps its number.
func replaceBody(definition []byte, action string) ([]byte, error) {
	// Only offsets and ASCII names matter, whatever the file's 8-bit encoding.
	ascii := slices.Clone(definition)
	for i, b := range ascii {
		if b >= 0x80 {
			ascii[i] = 'x'
		}
	}
	decoder := xml.NewDecoder(bytes.NewReader(ascii))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for inRoot, inAction := false, false; ; {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		element, ok := token.(xml.StartElement)
		switch {
		case err != nil:
			return nil, fmt.Errorf("find the action %s; save the definition as UTF-8: %w", action, err)
		case !ok:
		case !inRoot:
			inRoot = true
		case !inAction && element.Name.Local == "action" && slices.Contains(element.Attr, xml.Attr{Name: xml.Name{Local: "name"}, Value: action}):
			inAction = true
		default:
			if err := decoder.Skip(); err != nil {
				return nil, err
			}
			if end := decoder.InputOffset(); inAction {
				standin := fmt.Appendf(nil, `<%s xmlns="%s"/>`, standinType, standinNamespace)
				breaks := bytes.Repeat([]byte{'\n'}, bytes.Count(definition[start:end], []byte{'\n'}))
				return slices.Concat(definition[:start], standin, breaks, definition[end:]), nil
			}
		}
	}
}
