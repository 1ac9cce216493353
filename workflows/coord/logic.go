package coord

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/workflows"
)

// condition is an element of <input-logic>. That element itself counts as an <and>.
type condition struct {
	// operator is the element's tag.
	operator string
	name     string
	at       workflows.Place
	// input names the event of a <data-in>.
	input string
	// least and wait are the attributes min and wait, the element's own or inherited.
	least, wait workflows.Source
	operands    []*condition
}

func (b *binder) condition(doc *workflows.Document, e *etree.Element, outer condition) *condition {
	c := &condition{operator: e.Tag, at: doc.Place(e), least: outer.least, wait: outer.wait}
	c.name, _ = b.value(doc.Attribute(e, "name"), inAttribute)
	for name, into := range map[string]*workflows.Source{"min": &c.least, "wait": &c.wait} {
		if s := doc.Attribute(e, name); s.Text != "" {
			*into = s
		}
	}
	b.amount(c.least)
	b.amount(c.wait)
	if e.Tag == "data-in" {
		var known bool
		if c.input, known = b.value(doc.Attribute(e, "dataset"), inAttribute); known && find(b.c.inputs, c.input) == nil {
			b.Fail(c.at, CodeLogic, "%w", workflows.Unknown("<data-in> named", c.input, names(b.c.inputs), "name one of those in <input-events>"))
		}
	} else if len(e.ChildElements()) == 0 {
		b.Fail(c.at, CodeLogic, "<%s> is empty; give it inputs or remove it", e.Tag)
	}
	for child := range e.ChildElementsSeq() {
		c.operands = append(c.operands, b.condition(doc, child, *c))
	}
	return c
}

// amount evaluates min or wait. It is -1 if that is not given.
func (x *context) amount(s workflows.Source) int {
	text := x.text(s, inValue)
	if text.Pending || text.Value == "" {
		return -1
	}
	n, err := strconv.Atoi(text.Value)
	if err != nil || n < -1 || n > maxMinutes {
		x.Fail(s.At, CodeLogic, "min and wait are whole numbers from 0 to %d, but one is %.60q; correct it", maxMinutes, text.Value)
	}
	return n
}

// walk lists c, which may be nil, and all below it.
func (c *condition) walk() []*condition {
	if c == nil {
		return nil
	}
	all := []*condition{c}
	for _, operand := range c.operands {
		all = append(all, operand.walk()...)
	}
	return all
}

// names returns those that coord:dataIn can ask for.
func (c *condition) names() (names []string) {
	for _, part := range c.walk() {
		if part.name != "" {
			names = append(names, part.name)
		}
	}
	return names
}

// checkCombines refuses a <combine> whose inputs cannot stand in for each other.
func (x *context) checkCombines() {
	for _, c := range x.c.logic.walk() {
		if c.operator != "combine" {
			continue
		}
		first := x.run.input(c.operands[0].input)
		for _, operand := range c.operands {
			if e := x.run.input(operand.input); len(e.Unresolved) > 0 {
				x.Fail(operand.at, CodeLogic, "<combine> cannot take %s, which uses latest or future; use <or>", e.Name)
			} else if len(e.URIs) != len(first.URIs) {
				x.Fail(operand.at, CodeLogic, "%s has %d instances and %s has %d; give the inputs of a <combine> the same range", first.Name, len(first.URIs), e.Name, len(e.URIs))
			}
		}
	}
}

// input returns the event with a name, or one with none.
func (r *Run) input(name string) Event {
	if i := slices.IndexFunc(r.Inputs, func(e Event) bool { return e.Name == name }); i >= 0 {
		return r.Inputs[i]
	}
	return Event{}
}

type state int

const (
	unmet state = iota
	// held is within its wait. An <or> does not go on to its next operand meanwhile.
	held
	met
)

type outcome struct {
	state state
	// found has the instances of a condition that is met.
	found Event
}

// decide evaluates a condition from left to right, as far as is needed.
func (k *checker) decide(c *condition) (o outcome) {
	switch c.operator {
	case "data-in":
		o = k.operand(c)
	case "combine":
		o = k.combine(c)
	case "or":
		for _, operand := range c.operands {
			if o = k.decide(operand); o.state != unmet {
				break
			}
		}
	default:
		o = k.conjunction(c)
	}
	if c.name != "" && o.state == met {
		k.Inputs = append(k.Inputs, Event{Name: c.name, URIs: o.found.URIs, Holes: o.found.Holes})
	}
	return o
}

// conjunction lists the instances of its last operand first, as OozieJexlInterpreter does.
func (k *checker) conjunction(c *condition) outcome {
	all := outcome{state: met}
	for _, operand := range c.operands {
		o := k.decide(operand)
		if o.found.add(all.found.Paths()...); all.state == met {
			all = o
		}
		if all.state != met && !k.All {
			break
		}
	}
	return all
}

func (k *checker) operand(c *condition) outcome {
	e := k.input(c)
	least, wait := k.amounts(c)
	found, whole := k.present(e, k.All || least >= 0)
	if len(e.Unresolved) == 0 || !whole && least < 0 {
		return k.judge(e.Name, found, whole, least, wait)
	}
	searched, all := k.searched(e)
	searched.add(found.Paths()...)
	o := k.judge(e.Name, searched, whole && all, least, wait)
	if o.state == met {
		k.Inputs[slices.IndexFunc(k.Inputs, func(in Event) bool { return in.Name == e.Name })] = searched
	}
	return o
}

// combine takes each instance from the first input that has it.
func (k *checker) combine(c *condition) outcome {
	first := k.input(c.operands[0])
	least, wait := k.amounts(c)
	var found Event
	for i := range first.URIs {
		missing := len(k.Missing)
		from := slices.IndexFunc(c.operands, func(operand *condition) bool {
			e := k.input(operand)
			return i < len(e.URIs) && k.has(e, i)
		})
		if from >= 0 {
			found.add(k.input(c.operands[from]).path(i))
			k.Missing = k.Missing[:missing]
		} else if least < 0 && !k.All {
			break
		}
	}
	return k.judge(cmp.Or(c.name, first.Name), found, len(found.URIs) == len(first.URIs), least, wait)
}

func (k *checker) input(c *condition) Event {
	e := k.run.input(c.input)
	if e.Name == "" && k.err == nil {
		k.err = errChanged(c.input)
	}
	return e
}

func (k *checker) amounts(c *condition) (least, wait int) {
	x := k.c.context()
	x.run = k.run
	if least, wait = x.amount(c.least), x.amount(c.wait); k.err == nil {
		k.err = x.Err()
	}
	return least, wait
}

// judge accepts part of an input if it has least instances and its wait is over.
func (k *checker) judge(name string, found Event, whole bool, least, wait int) outcome {
	until := slices.MaxFunc([]time.Time{k.run.Nominal, k.run.Created}, time.Time.Compare).Add(time.Duration(wait) * time.Minute)
	switch {
	case whole:
	case wait > 0 && k.Now.Before(until):
		if k.Recheck.IsZero() || until.Before(k.Recheck) {
			k.Recheck = until
		}
		k.Waiting = append(k.Waiting, fmt.Sprintf("%s: all of its instances are awaited until %s", name, k.c.format(until)))
		return outcome{state: held}
	case least < 0:
		return outcome{}
	case len(found.URIs) < least:
		k.Waiting = append(k.Waiting, fmt.Sprintf("%s: %d of its instances exist, and %d will do", name, len(found.URIs), least))
		return outcome{}
	}
	return outcome{met, found}
}

// settle marks what the input logic did not need.
func (k *checker) settle() {
	for i, e := range k.Inputs {
		k.Inputs[i].Unresolved, k.Inputs[i].Unused = nil, len(e.Unresolved) > 0
	}
	for _, name := range k.c.logic.names() {
		if !slices.ContainsFunc(k.Inputs, func(e Event) bool { return e.Name == name }) {
			k.Inputs = append(k.Inputs, Event{Name: name, Unused: true})
		}
	}
}
