package coord

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/calendar"
	"github.com/howdah-project/howdah/workflows/el"
)

// place is a set of the parts of a definition. Each part has its own functions.
type place uint

const (
	inAttribute place = 1 << iota
	inFrequency
	inTimeout
	inInitial
	inTemplate
	inInstance
	inValue
	inSLA
	// inBound is an inInstance that is an end of a range.
	inBound
	anywhere = inBound - 1
)

// context is what the functions can see. It serves one call, and gathers its failures.
type context struct {
	*workflows.Evaluator
	c *Coordinator
	// every is what the last frequency function chose.
	every period
	// run is nil while a definition is only tried. With it come the others.
	run     *Run
	inputs  []Event
	facts   Facts
	dataset *dataset
	where   place
	// early says that an instance was before the first of its dataset.
	early bool
}

func (c *Coordinator) context() *context {
	return &context{Evaluator: c.scope.Evaluator(CodeExpression), c: c}
}

func (c *Coordinator) format(t time.Time) string { return calendar.FormatTime(t, c.processing) }

func (x *context) text(s workflows.Source, where place) prepare.Text {
	return x.Text(s, x.words(where))
}

var (
	slaConstants = workflows.SLAConstants()
	// fieldConstants stand for themselves until an instance fills them in.
	fieldConstants = func() map[string]el.Value {
		constants := map[string]el.Value{}
		for _, name := range templateFields {
			constants[name] = prepare.Plain("${" + name + "}")
		}
		return constants
	}()
)

func (x *context) words(where place) workflows.Words {
	x.where = where
	words := workflows.Words{Function: x.function, Conf: "coord:conf"}
	if where == inSLA {
		words.Constants = slaConstants
	} else if where&(inTemplate|inAttribute) != 0 {
		words.Constants = fieldConstants
	}
	return words
}

func (x *context) function(name string) (el.Function, error) {
	f, ok := functions[name]
	switch {
	case !ok && !strings.HasPrefix(name, "coord:") && (el.TextFunctions()[name].Call != nil || strings.Contains(name, ":")):
		return el.Function{}, fmt.Errorf("%s does not work in a coordinator; call it in the workflow", name)
	case !ok:
		return el.Function{}, workflows.Unknown("function", name, slices.Collect(maps.Keys(functions)), "check its prefix and its name")
	case f.where&x.where == 0:
		return el.Function{}, fmt.Errorf("%s cannot be called here; it belongs in %s", name, f.where)
	}
	return el.Function{Params: slices.Repeat([]el.Param{el.String}, f.arity), Call: func(args el.Args) (el.Value, error) {
		a := &arguments{Args: args, name: strings.TrimPrefix(name, "coord:")}
		v, err := f.call(x, a)
		if a.err != nil {
			return nil, a.err
		}
		return v, err
	}}, nil
}

func (p place) String() string {
	var names []string
	for i, name := range []string{"an attribute", "a frequency", "<timeout>", "initial-instance", "<uri-template>", "an instance", "the workflow's <configuration>", "an SLA block"} {
		if p>>i&1 == 1 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}
