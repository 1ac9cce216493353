package workflows

import (
	"maps"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/internal/xmlfile"
)

const (
	schemaInstance = "http://www.w3.org/2001/XMLSchema-instance"
	xinclude       = "http://www.w3.org/2001/XInclude"
	noIncludes     = "an XInclude is not allowed; write the included text out"
)

// structure checks a document against the schemas. It corrects misspelt names in
// the tree as it reports them, so that each mistake is reported once.
type structure struct {
	dialect  *Dialect
	doc      *xmlfile.Document
	custom   map[customName]bool
	problems Problems
}

func (c *structure) report(e *etree.Element, format string, args ...any) {
	c.problems.add(placeIn(c.doc, e), CodeSchema, format, args...)
}

func placeIn(doc *xmlfile.Document, e *etree.Element) Place { return Place{doc.File, doc.Line(e)} }

// check returns the document's schema, or nil if it is not of the dialect.
func (c *structure) check() *schema {
	root, kind, versions := c.doc.Root, c.dialect.kind, c.dialect.versions
	if root.Tag != kind.root() {
		c.report(root, "the root element is <%s>; that of a %s is <%s>", root.Tag, kind, kind.root())
		return nil
	}
	i := slices.IndexFunc(versions, func(s *schema) bool { return s.namespace() == c.doc.Namespace(root) })
	if i < 0 {
		c.report(root, "%q is not a %s's namespace; write xmlns=%q, or an earlier version", c.doc.Namespace(root), kind, versions[len(versions)-1].namespace())
		return nil
	}
	s := versions[i]
	c.element(root, s, kind.root())
	slices.SortStableFunc(c.problems, func(a, b Problem) int { return a.Line - b.Line })
	return s
}

func (c *structure) element(e *etree.Element, s *schema, ruleName string) {
	r := s.rules[ruleName]
	if r == nil {
		r = textRule
	}
	c.attributes(e, s, r)
	c.text(e, r)
	c.children(e, s, r)
}

func (c *structure) attributes(e *etree.Element, s *schema, r *rule) {
	for i := range e.Attr {
		a := &e.Attr[i]
		if a.Space == schemaInstance && (a.Key == "schemaLocation" || a.Key == "noNamespaceSchemaLocation") {
			continue
		}
		switch want := r.attribute(a.Key); {
		case a.Space != "":
			c.report(e, "<%s> takes no attribute %s of the namespace %q; remove it or its prefix", e.Tag, a.Key, a.Space)
		case want == nil:
			c.strayAttribute(e, a, s, r)
		case !want.value.accepts(a.Value):
			c.report(e, "%s=%q in <%s> must be %s", a.Key, a.Value, e.Tag, wanted(want.value, a.Value))
		}
	}
	for _, want := range r.attributes {
		if want.required && e.SelectAttr(want.name) == nil {
			c.report(e, "<%s> has no attribute %s; add it", e.Tag, want.name)
		}
	}
}

func wanted(kind *valueType, value string) string {
	if strings.Contains(value, "${") {
		return kind.wanted + "; expressions are not evaluated here"
	}
	return kind.wanted
}

func (c *structure) strayAttribute(e *etree.Element, a *etree.Attr, s *schema, r *rule) {
	var absent []string
	for _, want := range r.attributes {
		if e.SelectAttr(want.name) == nil {
			absent = append(absent, want.name)
		}
	}
	advice, known := otherVersion(s, e.Tag, func(r *rule) bool { return r.attribute(a.Key) != nil })
	written := a.Key
	if meant := nearest(a.Key, slices.Values(absent)); !known && meant != "" {
		a.Key, advice = meant, "did you mean "+meant+"?"
	} else if !known {
		advice = "remove it"
	}
	c.report(e, "<%s> takes no attribute %s; %s", e.Tag, written, advice)
}

// otherVersion advises a version of s in which the rule of an element passes a test.
func otherVersion(s *schema, element string, test func(*rule) bool) (advice string, ok bool) {
	for _, other := range slices.Backward(s.versions) {
		if r := other.rules[element]; r != nil && test(r) {
			return "it needs another version of the schema, such as " + other.namespace(), true
		}
	}
	return "", false
}

func (c *structure) text(e *etree.Element, r *rule) {
	if r.text != nil {
		if !r.text.accepts(e.Text()) {
			c.report(e, "%q in <%s> must be %s", e.Text(), e.Tag, wanted(r.text, e.Text()))
		}
		return
	}
	for _, token := range e.Child {
		text, ok := token.(*etree.CharData)
		switch {
		case !ok || text.Data == "":
		case trim(text.Data) != "":
			c.report(e, "<%s> takes no text, but holds %.40q; remove it", e.Tag, trim(text.Data))
			return
		case len(r.children) == 0 && len(e.ChildElements()) == 0:
			c.report(e, "<%s> must hold nothing, not even blanks; close it with />", e.Tag)
			return
		}
	}
}

// slotUse counts the children that have taken a slot.
type slotUse struct {
	by    *childRule
	count int
}

func (c *structure) children(e *etree.Element, s *schema, r *rule) {
	used := make([]slotUse, r.slots)
	var previous *etree.Element
	previousSlot := 0
	for child := range e.ChildElementsSeq() {
		want := c.child(child, s, r)
		if want == nil || want.slot == anywhere {
			continue
		}
		switch use := used[want.slot]; {
		case use.by != nil && use.by != want && !want.mixes:
			c.report(child, "<%s> has both %s and %s; keep one", e.Tag, use.by.label(), want.label())
			continue
		case use.count >= want.max:
			c.report(child, "<%s> has more than one %s; keep one", e.Tag, want.label())
			continue
		case want.slot < previousSlot:
			c.report(child, "<%s> comes after <%s> in <%s>; put it before", child.Tag, previous.Tag, e.Tag)
		}
		used[want.slot] = slotUse{want, used[want.slot].count + 1}
		previous, previousSlot = child, want.slot
	}
	for slot, use := range used {
		c.filled(e, r, slot, use)
	}
}

func (c *structure) filled(e *etree.Element, r *rule, slot int, use slotUse) {
	if use.by != nil {
		if use.count < use.by.min {
			c.report(e, "<%s> needs at least %d of %s; add one", e.Tag, use.by.min, use.by.label())
		}
		return
	}
	var labels []string
	for _, want := range r.children {
		if want.slot == slot && want.min > 0 {
			labels = append(labels, want.label())
		}
	}
	if labels != nil {
		c.report(e, "<%s> has no %s; add one", e.Tag, strings.Join(labels, " or "))
	}
}

// child checks an element whose parent follows r, and returns the part that it
// plays there, or nil if none.
func (c *structure) child(e *etree.Element, s *schema, r *rule) *childRule {
	namespace, want := c.doc.Namespace(e), r.child(e.Tag)
	switch {
	case namespace == xinclude:
		c.report(e, noIncludes)
		return nil
	case want != nil && namespace != s.namespace():
		c.report(e, "<%s> is in the namespace %q, not in %q as its parent; remove its xmlns or correct its prefix", e.Tag, namespace, s.namespace())
		return want
	case want != nil:
	case e.Tag == slaRoot && r.child(anySLA) != nil:
		c.sla(e, s)
		return r.child(anySLA)
	case r.child(anyAction) != nil && (namespace != s.namespace() || nearest(e.Tag, slices.Values(r.childNames())) == ""):
		c.body(e)
		return r.child(anyAction)
	default:
		if want = c.strayChild(e, s, r); want == nil {
			return nil
		}
	}
	c.element(e, s, want.rule)
	return want
}

func (c *structure) strayChild(e *etree.Element, s *schema, r *rule) *childRule {
	written, parent, names := e.Tag, e.Parent().Tag, r.childNames()
	advice, known := otherVersion(s, parent, func(r *rule) bool {
		return r.child(written) != nil || written == slaRoot && r.child(anySLA) != nil
	})
	switch meant := nearest(written, slices.Values(names)); {
	case known:
	case meant != "":
		e.Tag, advice = meant, "did you mean <"+meant+">?"
	case len(names) > 0:
		advice = "it takes " + tags(names)
	case r.text != nil:
		advice = "write &lt; for a < in its text"
	default:
		advice = "remove it"
	}
	c.report(e, "<%s> takes no <%s>; %s", parent, written, advice)
	return r.child(e.Tag)
}

func (c *structure) sla(e *etree.Element, outer *schema) {
	s := schemas[c.doc.Namespace(e)]
	switch {
	case s == nil || s.family != slaFamily:
		c.report(e, "%q is not an SLA block's namespace; write %s:0.2 or 0.1", c.doc.Namespace(e), slaFamily)
	case s.version != "0.1" && outer.version < c.dialect.firstWithSLA02:
		c.report(e, "SLA %s needs the schema %s:%s or later; change the %s's xmlns", s.version, outer.family, c.dialect.firstWithSLA02, c.dialect.kind)
	default:
		c.element(e, s, slaRoot)
	}
}

// body checks the element that gives an action its type.
func (c *structure) body(e *etree.Element) {
	namespace := c.doc.Namespace(e)
	if c.custom[customName{namespace, ActionType(e.Tag)}] {
		for inner := range descendants(e) {
			if c.doc.Namespace(inner) == xinclude {
				c.report(inner, noIncludes)
			}
		}
		return
	}
	s := schemas[namespace]
	if isType := bodyDecoders[ActionType(e.Tag)] != nil || e.Tag == retiredType; s != nil && s.rules[e.Tag] != nil && isType {
		c.element(e, s, e.Tag)
		return
	}
	meant := string(nearest(ActionType(e.Tag), maps.Keys(bodyDecoders)))
	homes := namespacesWhere(func(s *schema) bool { return s.rules[meant] != nil })
	switch {
	case meant == e.Tag:
		c.report(e, "there is no <%s> in the namespace %q; write xmlns=%q, or an earlier version", e.Tag, namespace, newest(homes))
	case meant != "":
		c.report(e, "<%s> is not an action type; did you mean <%s>?", e.Tag, meant)
	default:
		c.report(e, "<%s> of the namespace %q is not a known action type; use one of Oozie's own, such as <shell>", e.Tag, namespace)
	}
}
