package coord

import (
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

// Run is one nominal time of a coordinator, with its instances.
type Run struct {
	Nominal time.Time `json:"nominal"`
	// Created is what coord:actualTime() gives, and what latest counts back from.
	Created time.Time `json:"created"`
	Inputs  []Event   `json:"inputs,omitempty"`
	Outputs []Event   `json:"outputs,omitempty"`
}

// Event is an input or an output of a run.
type Event struct {
	Name string `json:"name"`
	// URIs are in Oozie's order. Instances before the dataset's first are left out.
	URIs []string `json:"uris,omitempty"`
	// Early says that some are.
	Early bool `json:"early,omitempty"`
	// DoneFlag is the file that shows an instance to be whole. Without one, the URI itself does.
	DoneFlag string `json:"doneFlag,omitempty"`
	// Unresolved has the calls of latest and future that are still to be looked for.
	Unresolved []string `json:"unresolved,omitempty"`
	// Unused marks a search or a named condition that the input logic did without.
	Unused bool `json:"unused,omitempty"`
	// NoCleanup keeps an output when its run is run again.
	NoCleanup bool `json:"noCleanup,omitempty"`
	// Holes are by the index of a URI in which an expression gave no text.
	Holes map[int][]prepare.Hole `json:"holes,omitempty"`
}

// Paths returns the URIs with their holes, for the guards on a delete.
func (e Event) Paths() []prepare.Text {
	paths := make([]prepare.Text, len(e.URIs))
	for i := range paths {
		paths[i] = e.path(i)
	}
	return paths
}

func (e Event) path(i int) prepare.Text { return prepare.Text{Value: e.URIs[i], Holes: e.Holes[i]} }

// Marker returns what must exist for one of the event's URIs to count as there.
func (e Event) Marker(uri string) string {
	if e.DoneFlag == "" {
		return uri
	}
	return strings.TrimSuffix(uri, "/") + "/" + e.DoneFlag
}

func (e *Event) add(paths ...prepare.Text) {
	for _, path := range paths {
		if len(path.Holes) > 0 {
			if e.Holes == nil {
				e.Holes = map[int][]prepare.Hole{}
			}
			e.Holes[len(e.URIs)] = path.Holes
		}
		e.URIs = append(e.URIs, path.Value)
	}
}

func (c *Coordinator) uri(d *dataset, t time.Time) prepare.Text {
	uri, _ := fill(d.template, t.In(c.processing))
	return uri
}

// Materialize resolves the instances of a run, apart from latest and future. The
// same times always give the same run.
func (c *Coordinator) Materialize(nominal, created time.Time) (*Run, error) {
	x := c.context()
	if x.materialize(nominal, created); x.Err() != nil {
		return nil, x.Err()
	}
	return x.run, nil
}

func (x *context) materialize(nominal, created time.Time) {
	x.run = &Run{Nominal: nominal, Created: created}
	room := MaxInstances
	for _, e := range x.c.inputs {
		x.run.Inputs = append(x.run.Inputs, x.resolve(e, &room))
	}
	x.checkCombines()
	for _, e := range x.c.outputs {
		output := x.resolve(e, &room)
		if x.run.Outputs = append(x.run.Outputs, output); len(output.Unresolved) > 0 {
			x.Fail(e.at, CodeOutput, "an output cannot be %s, which looks for data that exists; use coord:current", output.Unresolved[0])
		}
	}
}

// resolve takes an event's instances out of the room that the run has left.
func (x *context) resolve(e *event, room *int) Event {
	resolved := Event{Name: e.name, DoneFlag: e.dataset.doneFlag, NoCleanup: e.noCleanup}
	if *room < 0 {
		return resolved
	}
	list := x.listed
	if x.dataset = e.dataset; e.ranged {
		list = x.ranged
	}
	x.early = false
	times, searches := list(e)
	resolved.Early = x.early
	if *room -= len(times); *room < 0 {
		x.Fail(e.at, CodeRange, "%w", errTooMany)
		return resolved
	}
	for _, t := range times {
		resolved.add(x.c.uri(e.dataset, t))
	}
	for _, s := range searches {
		resolved.Unresolved = append(resolved.Unresolved, s.String())
	}
	return resolved
}

// Facts are what only the scheduler knows of a run.
type Facts struct {
	// ID is the run's, as JOB@NUMBER. Without one, what depends on it is pending.
	ID string
}

// NominalTimeProperty gives a workflow its run's nominal time, in milliseconds since 1970.
const NominalTimeProperty = "oozie.coord.action.nominal_time"

// Configuration evaluates the <configuration> of a run, with the inputs of its
// [Readiness]. A value that depends on an unresolved input is pending.
func (c *Coordinator) Configuration(run *Run, inputs []Event, facts Facts) (workflows.Properties, error) {
	x := c.context()
	x.run, x.inputs, x.facts = run, inputs, facts
	own := x.Configuration(c.settings, x.words(inValue))
	return own, x.Err()
}

// Workflow returns what a run submits: the coordinator's properties with the run's configuration on top.
func (c *Coordinator) Workflow(run *Run, inputs []Event, facts Facts) (workflows.Submission, error) {
	own, err := c.Configuration(run, inputs, facts)
	if err != nil {
		return workflows.Submission{}, err
	}
	own.Set(NominalTimeProperty, strconv.FormatInt(run.Nominal.UnixMilli(), 10), "the coordinator")
	return c.scope.Child(own, workflows.KindWorkflow, c.appPath), nil
}

// SLA evaluates the SLA of a run. It is nil if there is none.
func (c *Coordinator) SLA(run *Run, facts Facts) (*workflows.SLA, error) {
	x := c.context()
	x.run, x.facts = run, facts
	sla, _ := x.evaluateSLA() // Bind has warned of a value that makes no sense.
	return sla, x.Err()
}

func (x *context) evaluateSLA() (*workflows.SLA, workflows.Problems) {
	if x.c.sla == nil {
		return nil, nil
	}
	return x.c.sla.Evaluate(func(s workflows.Source) prepare.Text { return x.text(s, inSLA) })
}
