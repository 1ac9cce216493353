package workflows

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/internal/xmlfile"
	"github.com/howdah-project/howdah/prepare"
)

// decoder turns an action's element into its [Body]. It runs twice: in Parse with
// a value function that keeps text as written, and in Resolve with one that
// evaluates it. So each text is evaluated once, and can never become markup.
type decoder struct {
	doc   *xmlfile.Document
	value func(Source) prepare.Text
}

var bodyDecoders = map[ActionType]func(decoder, *etree.Element) Body{
	TypeShell: func(d decoder, e *etree.Element) Body {
		return &Shell{d.common(e), d.one(e, "exec"), d.all(e, "argument"), d.all(e, "env-var"), has(e, "capture-output")}
	},
	TypeJava: func(d decoder, e *etree.Element) Body {
		return &Java{d.common(e), d.one(e, "main-class"), d.one(e, "java-opts"), d.all(e, "java-opt"), d.all(e, "arg"), has(e, "capture-output")}
	},
	TypeFS: func(d decoder, e *etree.Element) Body { return &FS{d.common(e), d.block(e)} },
	TypeSubWorkflow: func(d decoder, e *etree.Element) Body {
		return &SubWorkflow{d.common(e), d.text(e.SelectElement("app-path")), has(e, "propagate-configuration")}
	},
	TypeSpark: func(d decoder, e *etree.Element) Body {
		return &Spark{
			d.common(e), d.one(e, "master"), d.one(e, "mode"), d.one(e, "name"), d.one(e, "class"), d.one(e, "jar"),
			d.one(e, "spark-opts"), d.all(e, "arg"),
		}
	},
	TypeHive: func(d decoder, e *etree.Element) Body { return new(d.hive(e)) },
	TypeHive2: func(d decoder, e *etree.Element) Body {
		return &Hive2{d.hive(e), d.one(e, "jdbc-url"), d.one(e, "password")}
	},
	TypeMapReduce: decoder.mapReduce,
	TypePig: func(d decoder, e *etree.Element) Body {
		return &Pig{d.common(e), d.one(e, "script"), d.all(e, "param"), d.all(e, "argument")}
	},
	TypeSqoop: func(d decoder, e *etree.Element) Body {
		return &Sqoop{d.common(e), d.one(e, "command"), d.all(e, "arg")}
	},
	TypeDistCp: func(d decoder, e *etree.Element) Body {
		return &DistCp{d.common(e), d.one(e, "java-opts"), d.all(e, "arg")}
	},
	TypeGit: func(d decoder, e *etree.Element) Body {
		return &Git{d.common(e), d.one(e, "git-uri"), d.one(e, "branch"), d.one(e, "key-path"), d.text(e.SelectElement("destination-uri"))}
	},
	TypeEmail: func(d decoder, e *etree.Element) Body {
		return &Email{
			d.list(e, "to"), d.list(e, "cc"), d.list(e, "bcc"),
			d.one(e, "subject"), cmp.Or(d.one(e, "body"), d.one(e, "message")), d.one(e, "content_type"), d.list(e, "attachment"),
		}
	},
	TypeSSH: func(d decoder, e *etree.Element) Body {
		return &SSH{d.one(e, "host"), d.one(e, "command"), d.all(e, "args"), d.all(e, "arg"), has(e, "capture-output")}
	},
}

func (d decoder) body(e *etree.Element, custom bool) Body {
	if decode := bodyDecoders[ActionType(e.Tag)]; decode != nil && !custom {
		return decode(d, e)
	}
	return d.custom(e)
}

func (d decoder) common(e *etree.Element) Common {
	return Common{
		NameNode:        d.one(e, "name-node"),
		ResourceManager: d.text(resourceManager(e)).Value,
		Prepare:         d.block(e.SelectElement("prepare")),
		Launcher:        d.properties(d.launcher(e)),
		JobXML:          d.all(e, "job-xml"),
		Configuration:   d.properties(d.settings(e.SelectElement("configuration"))),
		Files:           d.list(e, "file"),
		Archives:        d.list(e, "archive"),
	}
}

func resourceManager(e *etree.Element) *etree.Element {
	return cmp.Or(e.SelectElement("resource-manager"), e.SelectElement("job-tracker"))
}

func (d decoder) hive(e *etree.Element) Hive {
	return Hive{d.common(e), d.one(e, "script"), d.one(e, "query"), d.all(e, "param"), d.all(e, "argument")}
}

func (d decoder) mapReduce(e *etree.Element) Body {
	body := &MapReduce{Common: d.common(e), ConfigClass: d.one(e, "config-class")}
	if s := e.SelectElement("streaming"); s != nil {
		body.Streaming = &Streaming{d.one(s, "mapper"), d.one(s, "reducer"), d.one(s, "record-reader"), d.all(s, "record-reader-mapping"), d.all(s, "env")}
	}
	if p := e.SelectElement("pipes"); p != nil {
		body.Pipes = &Pipes{d.one(p, "map"), d.one(p, "reduce"), d.one(p, "inputformat"), d.one(p, "partitioner"), d.one(p, "writer"), d.one(p, "program")}
	}
	return body
}

// custom reads the common elements and copies the whole. It remembers each value,
// so that both get the same one.
func (d decoder) custom(e *etree.Element) Body {
	values := map[Source]prepare.Text{}
	once := decoder{d.doc, func(s Source) prepare.Text {
		if _, ok := values[s]; !ok {
			values[s] = d.value(s)
		}
		return values[s]
	}}
	return &Custom{once.common(e), d.doc.Namespace(e), once.copy(e)}
}

func (d decoder) copy(e *etree.Element) *etree.Element {
	copied := etree.NewElement(e.Tag)
	for _, a := range e.Attr {
		if a.Space != schemaInstance {
			copied.CreateAttr(a.Key, d.attribute(e, a.Key).Value)
		}
	}
	if text := d.text(e).Value; text != "" {
		copied.SetText(text)
	}
	for child := range e.ChildElementsSeq() {
		copied.AddChild(d.copy(child))
		if tail := d.value(Source{child.Tail(), placeIn(d.doc, child)}).Trim().Value; tail != "" {
			copied.CreateText(tail)
		}
	}
	return copied
}

// block reads the operations among the children of e, which may be nil.
func (d decoder) block(e *etree.Element) prepare.Block {
	if e == nil {
		return nil
	}
	var block prepare.Block
	for child := range e.ChildElementsSeq() {
		if op, ok := prepare.DecodeOp(child, func(name string) prepare.Text { return d.attribute(child, name) }); ok {
			block = append(block, op)
		}
	}
	return block
}

// launcherKeys are the properties that the children of <launcher> set.
var launcherKeys = map[string]string{
	"memory.mb":  "memory.mb",
	"vcores":     "vcores",
	"java-opts":  "javaopts",
	"env":        "env",
	"queue":      "queue",
	"sharelib":   "sharelib",
	"view-acl":   "view.acl",
	"modify-acl": "modify.acl",
}

const launcherPrefix = "oozie.launcher."

// launcher reads the <launcher> in e. Of a repeated child the first counts, as in
// LauncherConfigHandler.
func (d decoder) launcher(e *etree.Element) []Setting {
	var settings []Setting
	for launcher := range e.SelectElementsSeq("launcher") {
		for child := range launcher.ChildElementsSeq() {
			if key := launcherKeys[child.Tag]; key != "" && launcher.SelectElement(child.Tag) == child {
				settings = append(settings, Setting{launcherPrefix + key, trim(child.Text()), placeIn(d.doc, child)})
			}
		}
	}
	return settings
}

// settings reads the properties in e, which may be nil. One whose value is written
// empty is left out, so it cannot blank a weaker layer (XConfiguration).
func (d decoder) settings(e *etree.Element) []Setting {
	if e == nil {
		return nil
	}
	var settings []Setting
	for property := range e.SelectElementsSeq("property") {
		name, value := d.source(property.SelectElement("name")), d.source(property.SelectElement("value"))
		if s := (Setting{trim(name.Text), trim(value.Text), value.At}); s.Name != "" && s.Value != "" {
			settings = append(settings, s)
		}
	}
	return lastOfEach(settings)
}

// lastOfEach drops, in place, the settings that a later one overrides. Those are
// never evaluated.
func lastOfEach(settings []Setting) []Setting {
	left := make(map[string]int, len(settings))
	for _, s := range settings {
		left[s.Name]++
	}
	return slices.DeleteFunc(settings, func(s Setting) bool {
		left[s.Name]--
		return left[s.Name] > 0
	})
}

func (d decoder) properties(settings []Setting) Properties {
	if len(settings) == 0 {
		return nil
	}
	properties := make(Properties, len(settings))
	for _, s := range settings {
		name, value := d.setting(s)
		properties[name] = Property{value, s.At.String()}
	}
	return properties
}

func (d decoder) setting(s Setting) (name string, value prepare.Text) {
	return d.value(Source{s.Name, s.At}).Trim().Value, d.value(Source{s.Value, s.At}).Trim()
}

// source returns the text of e, which may be nil.
func (d decoder) source(e *etree.Element) Source {
	if e == nil {
		return Source{}
	}
	return Source{e.Text(), placeIn(d.doc, e)}
}

func (d decoder) text(e *etree.Element) prepare.Text { return d.value(d.source(e)).Trim() }

func (d decoder) attribute(e *etree.Element, name string) prepare.Text {
	return d.value(Source{e.SelectAttrValue(name, ""), placeIn(d.doc, e)})
}

func (d decoder) one(e *etree.Element, tag string) string { return d.text(e.SelectElement(tag)).Value }

func (d decoder) all(e *etree.Element, tag string) []string {
	var values []string
	for child := range e.SelectElementsSeq(tag) {
		values = append(values, d.text(child).Value)
	}
	return values
}

// list splits each text at its commas, unless they may be an expression's.
func (d decoder) list(e *etree.Element, tag string) []string {
	var values []string
	for child := range e.SelectElementsSeq(tag) {
		if text := d.text(child); text.Pending {
			values = append(values, text.Value)
		} else {
			values = append(values, splitCommas(text.Value)...)
		}
	}
	return values
}

// splitCommas trims each item and drops the empty ones.
func splitCommas(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		if item = trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func has(e *etree.Element, tag string) bool { return e.SelectElement(tag) != nil }

func trim(s string) string { return prepare.Plain(s).Trim().Value }

// descendants yields every element below e.
func descendants(e *etree.Element) iter.Seq[*etree.Element] { return e.FindElementsSeq(".//*") }
