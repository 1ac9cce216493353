package workflows

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/internal/xmlfile"
	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows/javaprops"
)

// Names of job properties with a meaning of their own.
const (
	UserProperty            = "user.name"
	AppPathProperty         = "oozie.wf.application.path"
	CoordinatorPathProperty = "oozie.coord.application.path"
	BundlePathProperty      = "oozie.bundle.application.path"
	DefaultFilesProperty    = "oozie.default.configuration.path"
	ForkJoinProperty        = "oozie.wf.validate.ForkJoin"
	ParentProperty          = "oozie.wf.parent.id"
)

// Properties are values by name. As in Oozie, a job takes an empty value as unset.
type Properties map[string]Property

// Property is a value and where it came from, such as "job.properties:3" or "-D".
type Property struct {
	prepare.Text
	Origin string `json:"origin,omitempty"`
}

// Get returns a value, or "" if it is unset.
func (ps Properties) Get(name string) string { return ps[name].Value }

// Set stores plain text.
func (ps Properties) Set(name, value, origin string) {
	ps[name] = Property{prepare.Plain(value), origin}
}

// All yields names and values in order of name.
func (ps Properties) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, name := range ps.names() {
			if !yield(name, ps.Get(name)) {
				return
			}
		}
	}
}

func (ps Properties) names() []string { return slices.Sorted(maps.Keys(ps)) }

// overlay copies in what is set in stronger.
func (ps Properties) overlay(stronger Properties) {
	for name, p := range stronger {
		if p.Value != "" {
			ps[name] = p
		}
	}
}

// flag reads a boolean as Hadoop's Configuration does.
func (ps Properties) flag(name string, otherwise bool) bool {
	value := strings.ToLower(trim(ps.Get(name)))
	return value == "true" || value != "false" && otherwise
}

// ReadProperties reads a job file: Hadoop XML if its name ends in .xml, and
// otherwise Java properties. Any error is an [*Error].
func ReadProperties(file string, data []byte) (Properties, error) {
	if strings.HasSuffix(strings.ToLower(file), ".xml") {
		return ReadConfiguration(file, data)
	}
	entries, err := javaprops.Parse(data)
	if malformed, ok := errors.AsType[*javaprops.Error](err); ok {
		return nil, Place{file, malformed.Line}.errorf(CodeSubmission, "%s", malformed.Cause())
	} else if err != nil {
		return nil, &Error{File: file, Code: CodeSubmission, Err: err}
	}
	properties := make(Properties, len(entries))
	for _, entry := range entries {
		if name := trim(entry.Key); name != "" {
			properties.Set(name, entry.Value, Place{file, entry.Line}.String())
		}
	}
	return properties, nil
}

// ReadConfiguration reads Hadoop XML, whatever the file is called. Values are not
// trimmed, and <final> is ignored. Any error is an [*Error].
func ReadConfiguration(file string, data []byte) (Properties, error) {
	properties, err := readConfiguration(file, data, CodeSubmission)
	if err != nil {
		return nil, err
	}
	return properties, nil
}

func readConfiguration(file string, data []byte, code string) (Properties, *Error) {
	doc, err := xmlfile.Parse(file, data)
	if err != nil {
		return nil, unreadable(code, err)
	}
	if doc.Root.Tag != "configuration" {
		return nil, placeIn(doc, doc.Root).errorf(code, "the root element is <%s>; that of a file of properties is <configuration>", doc.Root.Tag)
	}
	properties := Properties{}
	if stray := properties.gather(doc, doc.Root); stray != nil && doc.Namespace(stray) == xinclude {
		return nil, placeIn(doc, stray).errorf(code, noIncludes)
	} else if stray != nil {
		return nil, placeIn(doc, stray).errorf(code, "<configuration> takes no <%s>; it takes <property>", stray.Tag)
	}
	return properties, nil
}

// gather reads a <configuration>, up to the first element that does not belong in it.
func (ps Properties) gather(doc *xmlfile.Document, configuration *etree.Element) (stray *etree.Element) {
	d := decoder{doc: doc}
	for e := range configuration.ChildElementsSeq() {
		switch e.Tag {
		case "configuration":
			if stray := ps.gather(doc, e); stray != nil {
				return stray
			}
		case "property":
			name, value := trim(d.source(e.SelectElement("name")).Text), d.source(e.SelectElement("value")).Text
			if name != "" && (value != "" || ps.Get(name) == "") {
				ps.Set(name, value, placeIn(doc, e).String())
			}
		default:
			return e
		}
	}
	return nil
}

// MarshalConfiguration writes Hadoop XML. A character that XML cannot hold becomes U+FFFD.
func MarshalConfiguration(properties iter.Seq2[string, string]) []byte {
	return []byte(`<?xml version="1.0" encoding="UTF-8"?>` + "\n" + configurationElement(properties) + "\n")
}

func configurationElement(properties iter.Seq2[string, string]) string {
	root := etree.NewElement("configuration")
	for name, value := range properties {
		property := root.CreateElement("property")
		property.CreateElement("name").SetText(name)
		property.CreateElement("value").SetText(value)
	}
	root.IndentWithSettings(&etree.IndentSettings{Spaces: 2, PreserveLeafWhitespace: true})
	var text strings.Builder
	root.WriteTo(&text, &etree.WriteSettings{CanonicalText: true})
	return text.String()
}
