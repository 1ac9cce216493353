package workflows

import (
	"errors"
	"slices"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/internal/xmlfile"
)

// Dialect is the schemas of one kind of definition. With [Document] and [Scope] it
// lends this package's checks, layering and evaluation to Oozie's other languages.
type Dialect struct {
	kind Kind
	// versions are oldest first.
	versions []*schema
	// firstWithSLA02 is the first version that takes SLA 0.2.
	firstWithSLA02 string
}

var workflowDialect = &Dialect{KindWorkflow, schemas[workflowFamily+":1.0"].versions, "0.5"}

// NewDialect compiles the revisions, oldest first, of the namespace uri:oozie:KIND.
func NewDialect(kind Kind, firstWithSLA02 string, revisions []Revision) *Dialect {
	return &Dialect{kind, compileFamily("uri:oozie:"+string(kind), revisions), firstWithSLA02}
}

// Document is a parsed definition of a [Dialect].
type Document struct {
	Root *etree.Element
	// Version is that of the schema, such as "0.5".
	Version string

	decoder
	parameters []Parameter
}

// Read parses a definition and checks its structure. The document is nil if there is an error.
func (d *Dialect) Read(file string, data []byte) (*Document, Problems) {
	doc, problems := ReadDocument(file, data)
	if doc == nil {
		return nil, problems
	}
	check := structure{dialect: d, doc: doc.doc}
	s := check.check()
	if len(check.problems) > 0 {
		return nil, check.problems
	}
	p := parser{decoder: doc.decoder, w: &Workflow{File: file}}
	for e := range doc.Root.SelectElementsSeq("parameters") {
		p.parameters(e)
	}
	if len(p.problems) > 0 {
		return nil, p.problems
	}
	doc.Version, doc.parameters = s.version, p.w.Parameters
	return doc, nil
}

// ReadDocument parses XML that has no schema. The document is nil if there is an error.
func ReadDocument(file string, data []byte) (*Document, Problems) {
	doc, err := xmlfile.Parse(file, data)
	if errors.Is(err, xmlfile.ErrDoctype) {
		return nil, Problems{unreadable(CodeDoctype, err).problem(SeverityError)}
	} else if err != nil {
		return nil, Problems{unreadable(CodeSchema, err).problem(SeverityError)}
	}
	return &Document{Root: doc.Root, decoder: decoder{doc: doc}}, nil
}

// Place returns the line of an element.
func (d *Document) Place(e *etree.Element) Place { return placeIn(d.doc, e) }

// Text returns the trimmed text of the first child of e with a tag. Either may be missing.
func (d *Document) Text(e *etree.Element, tag string) Source {
	if e == nil {
		return Source{}
	}
	return d.Content(e.SelectElement(tag))
}

// Content returns the trimmed text of e, which may be nil.
func (d *Document) Content(e *etree.Element) Source {
	s := d.source(e)
	return Source{trim(s.Text), s.At}
}

// Attribute returns the trimmed value of an attribute, which may be missing.
func (d *Document) Attribute(e *etree.Element, name string) Source {
	return Source{trim(e.SelectAttrValue(name, "")), d.Place(e)}
}

// Configuration returns the properties in the <configuration> of e, less the empty and the overridden.
func (d *Document) Configuration(e *etree.Element) []Setting {
	return d.settings(e.SelectElement("configuration"))
}

// SLA returns the SLA block in e, or nil.
func (d *Document) SLA(e *etree.Element) *SLABlock {
	if info := e.SelectElement(slaRoot); info != nil {
		return d.slaBlock(info)
	}
	return nil
}

// Bind layers a job's properties as [Bind] does. Reserved are names that they may
// not have, beside a workflow's constants. The scope is nil if there is an error.
func (d *Document) Bind(submission Submission, reserved ...string) (*Scope, Problems) {
	w := &Workflow{File: d.doc.File, Parameters: d.parameters}
	layered, problems := layer(w, submission)
	properties, failed := layered.substituted()
	problems = slices.Concat(problems, submission.Properties.reserved(reservedProperties), layered.reserved(reserved), failed)
	if len(problems) > 0 {
		return nil, problems
	}
	return &Scope{newJob(w, submission, properties)}, nil
}

// Open returns a scope in which every property is unknown.
func (d *Document) Open() *Scope {
	return &Scope{&Job{Workflow: &Workflow{File: d.doc.File}, open: true}}
}
