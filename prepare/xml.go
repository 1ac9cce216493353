package prepare

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/beevik/etree"
)

// The XML form is the workflow's own, with values evaluated and each hole
// written as a child of its operation:
//
//	<prepare>
//	  <delete path="/data/">
//	    <hole attribute="path" offset="6" expression="${wf:conf('day')}"/>
//	  </delete>
//	</prepare>

type attribute struct {
	name string
	text Text
}

func (o Delete) attributes() []attribute {
	if o.Trash == TrashBySetting {
		return []attribute{{"path", o.Path}}
	}
	return []attribute{{"path", o.Path}, {"skip-trash", Plain(string(o.Trash))}}
}

func (o Mkdir) attributes() []attribute  { return []attribute{{"path", o.Path}} }
func (o Touchz) attributes() []attribute { return []attribute{{"path", o.Path}} }

func (o Copy) attributes() []attribute {
	return []attribute{{"source", o.Source}, {"target", o.Target}, {"overwrite", Plain(strconv.FormatBool(o.Overwrite))}}
}

func (o Move) attributes() []attribute {
	return []attribute{{"source", o.Source}, {"target", o.Target}}
}

func (o Chmod) attributes() []attribute {
	return []attribute{{"path", o.Path}, {"permissions", Plain(o.Permissions)}, o.Depth.attribute()}
}

func (o Chgrp) attributes() []attribute {
	return []attribute{{"path", o.Path}, {"group", Plain(o.Group)}, o.Depth.attribute()}
}

func (o Setrep) attributes() []attribute {
	return []attribute{{"path", o.Path}, {"replication-factor", Plain(o.Factor)}}
}

func (d Depth) attribute() attribute {
	return attribute{"dir-files", Plain(strconv.FormatBool(d != Itself))}
}

// DecodeOp reads one operation from its element, or returns false if the
// element is not an operation. It asks value for the text of each attribute that
// is present, which is where a workflow evaluates its expressions.
func DecodeOp(e *etree.Element, value func(attribute string) Text) (Op, bool) {
	text := func(name string) Text {
		if e.SelectAttr(name) == nil {
			return Text{}
		}
		return value(name).Trim()
	}
	var subject Text
	if kind := Kind(e.Tag); kind == KindCopy || kind == KindMove {
		subject = text("source")
	} else {
		subject = text("path")
	}
	// An option has no place to be pending, so it makes the subject so.
	option := func(name string) string {
		t := text(name)
		subject.Pending = subject.Pending || t.Pending
		return t.Value
	}
	switch Kind(e.Tag) {
	case KindDelete:
		trash := trashChoice(option("skip-trash"))
		return Delete{subject, trash}, true
	case KindMkdir:
		return Mkdir{subject}, true
	case KindCopy:
		target, overwrite := text("target"), isTrue(option("overwrite"))
		return Copy{subject, target, overwrite}, true
	case KindMove:
		return Move{subject, text("target")}, true
	case KindChmod:
		permissions, reach := option("permissions"), depth(e, option("dir-files"))
		return Chmod{subject, permissions, reach}, true
	case KindChgrp:
		group, reach := option("group"), depth(e, option("dir-files"))
		return Chgrp{subject, group, reach}, true
	case KindTouchz:
		return Touchz{subject}, true
	case KindSetrep:
		factor := option("replication-factor")
		return Setrep{subject, factor}, true
	}
	return nil, false
}

// isTrue reads an xs:boolean.
func isTrue(value string) bool { return value == "true" || value == "1" }

func trashChoice(skip string) TrashChoice {
	switch {
	case skip == "":
		return TrashBySetting
	case isTrue(skip):
		return SkipTrash
	}
	return UseTrash
}

// depth follows FsActionExecutor: <recursive/> counts only while dir-files is true.
func depth(e *etree.Element, dirFiles string) Depth {
	switch {
	case e.SelectAttr("dir-files") != nil && !strings.EqualFold(dirFiles, "true"):
		return Itself
	case e.SelectElement("recursive") != nil:
		return Recursive
	}
	return Children
}

func isRecursive(op Op) bool {
	switch op := op.(type) {
	case Chmod:
		return op.Depth == Recursive
	case Chgrp:
		return op.Depth == Recursive
	}
	return false
}

// MarshalText returns the block's XML form, which is also its form in JSON. It
// fails on a value that XML cannot hold, rather than name another path.
func (b Block) MarshalText() ([]byte, error) {
	doc := etree.NewDocument()
	doc.WriteSettings.CanonicalAttrVal = true
	root := doc.CreateElement("prepare")
	for _, op := range b {
		e := root.CreateElement(string(op.Kind()))
		for _, a := range op.attributes() {
			if !utf8.ValidString(a.text.Value) || strings.ContainsFunc(a.text.Value, outsideXML) {
				return nil, fmt.Errorf("%s: the %s %q holds a control character or is not UTF-8", op.Kind(), a.name, a.text.Value)
			}
			e.CreateAttr(a.name, a.text.Value)
			for _, hole := range a.text.Holes {
				h := e.CreateElement("hole")
				h.CreateAttr("attribute", a.name)
				h.CreateAttr("offset", strconv.Itoa(hole.Offset))
				h.CreateAttr("expression", hole.Expression)
			}
		}
		if isRecursive(op) {
			e.CreateElement("recursive")
		}
	}
	doc.Indent(2)
	return doc.WriteToBytes()
}

func outsideXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

// UnmarshalText reads what [Block.MarshalText] wrote.
func (b *Block) UnmarshalText(data []byte) error {
	doc := etree.NewDocument()
	if err := doc.ReadFromBytes(data); err != nil {
		return fmt.Errorf("read the block: %w", err)
	}
	if doc.Root() == nil || doc.Root().Tag != "prepare" {
		return errors.New("read the block: the root element is not <prepare>")
	}
	var block Block
	for _, e := range doc.Root().ChildElements() {
		var failed error
		op, ok := DecodeOp(e, func(name string) Text {
			text, err := readText(e, name)
			failed = errors.Join(failed, err)
			return text
		})
		if !ok {
			return fmt.Errorf("read the block: <%s> is not an operation", e.Tag)
		}
		if failed != nil {
			return fmt.Errorf("read the block: %w", failed)
		}
		block = append(block, op)
	}
	*b = block
	return nil
}

func readText(e *etree.Element, name string) (Text, error) {
	text := Plain(e.SelectAttrValue(name, ""))
	for _, h := range e.SelectElements("hole") {
		if h.SelectAttrValue("attribute", "") != name {
			continue
		}
		offset, err := strconv.Atoi(h.SelectAttrValue("offset", ""))
		if err != nil || offset < 0 || offset > len(text.Value) {
			return Text{}, fmt.Errorf("a hole lies outside the %s of <%s>", name, e.Tag)
		}
		text.Holes = append(text.Holes, Hole{offset, h.SelectAttrValue("expression", "")})
	}
	return text, nil
}
