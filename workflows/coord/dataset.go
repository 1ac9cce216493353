package coord

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/calendar"
)

const defaultDoneFlag = "_SUCCESS"

// dataset is a series of instances, each with a URI.
type dataset struct {
	// Interval starts at the initial instance, in the dataset's zone.
	calendar.Interval
	at workflows.Place
	// template still holds ${YEAR} and the like.
	template prepare.Text
	doneFlag string
}

// templateFields are what a URI template can name. templateLayouts are their forms.
var (
	templateFields  = [...]string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE"}
	templateLayouts = [...]string{"2006", "01", "02", "15", "04"}
)

// fill puts t in a template. It also returns the first other expression in it, if any.
func fill(template prepare.Text, t time.Time) (uri prepare.Text, stray string) {
	var pieces []prepare.Text
	at := 0
	for {
		before, rest, found := strings.Cut(template.Value[at:], "${")
		pieces = append(pieces, template.Slice(at, at+len(before)))
		if !found {
			return prepare.Concat(pieces...), ""
		}
		name, _, closed := strings.Cut(rest, "}")
		i := slices.Index(templateFields[:], strings.TrimSpace(name))
		if i < 0 || !closed {
			return template, "${" + name + "}"
		}
		pieces = append(pieces, prepare.Plain(t.Format(templateLayouts[i])))
		at += len(before) + len("${}") + len(name)
	}
}

// readDatasets reads a <datasets>: the coordinator's own, which overrides, or an included one.
func (b *binder) readDatasets(doc *workflows.Document, e *etree.Element, own bool) {
	for include := range e.SelectElementsSeq("include") {
		b.include(doc.Content(include))
	}
	for e := range e.SelectElementsSeq("dataset") {
		name, d := doc.Attribute(e, "name").Text, b.dataset(doc, e)
		if first := b.datasets[name]; first != nil && !own {
			b.Fail(d.at, workflows.CodeSubmission, "the dataset %s is already defined at %s; rename or remove one", name, first.at)
		}
		b.datasets[name] = d
	}
}

func (b *binder) include(s workflows.Source) {
	reference, known := b.value(s, inAttribute)
	unread := b.unread
	b.unread, b.partial = true, b.partial || b.read == nil
	switch {
	case !known || b.read == nil:
		return
	case slices.Contains(b.included, reference):
		b.Fail(s.At, workflows.CodeSubmission, "%s is included twice; remove one <include>", reference)
		return
	case len(b.included) == MaxIncludes:
		b.Fail(s.At, CodeUnreadable, "more files are included than the limit of %d; merge some", MaxIncludes)
		return
	}
	b.included = append(b.included, reference)
	file, data, err := b.read(reference)
	if err != nil {
		b.Fail(s.At, CodeUnreadable, "%q cannot be included: %w", reference, err)
		return
	}
	doc, problems := workflows.ReadDocument(file, data)
	if doc == nil {
		b.Fail(workflows.Place{File: file, Line: problems[0].Line}, workflows.CodeDoctype, "%s", problems[0].Message)
		return
	}
	b.unread = unread
	b.readDatasets(doc, doc.Root, false)
}

func (b *binder) dataset(doc *workflows.Document, e *etree.Element) *dataset {
	d := &dataset{at: doc.Place(e), doneFlag: defaultDoneFlag}
	every, known := b.period(doc.Attribute(e, "frequency"), inFrequency)
	initial, dated := parsed(b, "initial-instance", doc.Attribute(e, "initial-instance"), inInitial, parseTime)
	if dated && initial.Unix() < 0 {
		b.Fail(d.at, CodeInstance, "initial-instance is before 1970; move it")
	}
	zone, _ := parsed(b, "timezone", doc.Attribute(e, "timezone"), inAttribute, calendar.LoadZone)
	if known {
		d.Interval = b.interval(d.at, every, initial.In(cmp.Or(zone, time.UTC)))
	}
	d.template = b.text(doc.Text(e, "uri-template"), inTemplate)
	b.partial = b.partial || d.template.Pending
	if flag := e.SelectElement("done-flag"); flag != nil {
		d.doneFlag, _ = b.value(doc.Content(flag), inTemplate)
	}
	if isHCat(d.template.Value) {
		d.doneFlag = ""
	}
	return d
}

// unusable says why no event can use the dataset. Oozie does not look at the others.
func (d *dataset) unusable() error {
	switch _, stray := fill(d.template, time.Time{}); {
	case d.template.Pending:
	case d.template.Value == "":
		return fmt.Errorf("its <uri-template>, at %s, is empty; give it a URI", d.at)
	case stray != "":
		return fmt.Errorf("its <uri-template>, at %s, still holds %.60s; set that property", d.at, stray)
	}
	return nil
}

// current returns the index of the last instance at or before t, if there is one.
func (d *dataset) current(t time.Time) (int, bool) {
	index := d.Floor(t)
	return index, index >= 0
}

// span lists the instances with the indexes from first to last, newest first, less
// those before the initial one. As in CoordELFunctions, each is one step from the one
// before, so a monthly range from the 31st stays on the 28th after February.
func (d *dataset) span(first, last int) ([]time.Time, error) {
	const enoughToDrift = 48 // Monthly steps that surely pass a short February.
	if first = max(first, -enoughToDrift); last-max(first, 0) >= MaxInstances {
		return nil, errTooMany
	}
	var times []time.Time
	for i, t := first, d.At(first); i <= last; i, t = i+1, calendar.Add(t, d.Count, d.Unit) {
		if !t.Before(d.Start) {
			times = append(times, t)
		}
	}
	slices.Reverse(times)
	return times, nil
}

var errTooMany = fmt.Errorf("a run would have more instances than the limit of %d; narrow the range", MaxInstances)
