package coord

import (
	"maps"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/workflows"
	"github.com/howdah-project/howdah/workflows/el"
)

// event is a <data-in> or a <data-out>.
type event struct {
	name    string
	at      workflows.Place
	dataset *dataset
	// instances are listed, or else are the two ends of a range.
	instances         []workflows.Source
	ranged, noCleanup bool
}

func find(events []*event, name string) *event {
	if i := slices.IndexFunc(events, func(e *event) bool { return e.name == name }); i >= 0 {
		return events[i]
	}
	return nil
}

func (b *binder) events(doc *workflows.Document, elements []*etree.Element) []*event {
	var events []*event
	seen := map[string]workflows.Place{}
	for _, element := range elements {
		if element.Tag == "and" || element.Tag == "or" {
			b.Fail(doc.Place(element), CodeLogic, "<%s> has no effect in <input-events>; move it to <input-logic>", element.Tag)
			continue
		}
		e := b.event(doc, element)
		if first, twice := seen[e.name]; twice {
			b.Fail(e.at, workflows.CodeSubmission, "the name %s is already used on line %d; rename one of the events", e.name, first.Line)
		}
		events, seen[e.name] = append(events, e), e.at
	}
	return events
}

func (b *binder) event(doc *workflows.Document, element *etree.Element) *event {
	e := &event{name: doc.Attribute(element, "name").Text, at: doc.Place(element), ranged: element.SelectElement("start-instance") != nil}
	e.noCleanup = slices.Contains([]string{"true", "1"}, doc.Attribute(element, "nocleanup").Text)
	if e.ranged != (element.SelectElement("end-instance") != nil) {
		b.Fail(e.at, workflows.CodeSchema, "<start-instance> and <end-instance> go together; give both, or only <instance>")
	}
	for child := range element.ChildElementsSeq() {
		s := doc.Content(child)
		if e.instances = append(e.instances, s); s.Text == "" {
			b.Fail(s.At, CodeInstance, "<%s> is empty; write an instance such as ${coord:current(0)}", child.Tag)
		} else if listsSeveral(s.Text) {
			b.Fail(s.At, CodeInstance, "<%s> holds a list; write one instance in each element", child.Tag)
		}
		b.text(s, inInstance)
	}
	name, known := b.value(doc.Attribute(element, "dataset"), inAttribute)
	if e.dataset = b.datasets[name]; e.dataset != nil {
		if err := e.dataset.unusable(); err != nil {
			b.Fail(e.at, CodeExpression, "the dataset %s cannot be used: %w", name, err)
		}
	} else if known && !b.unread {
		b.Fail(e.at, workflows.CodeSubmission, "%w", workflows.Unknown("dataset", name, slices.Collect(maps.Keys(b.datasets)), "define it with a <dataset>"))
	}
	return e
}

// listsSeveral finds a comma outside the expressions of a text.
func listsSeveral(text string) bool {
	template, err := el.Parse(text)
	return err == nil && slices.ContainsFunc(template.PlainParts(), func(part string) bool { return strings.Contains(part, ",") })
}
