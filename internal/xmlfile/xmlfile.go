// Package xmlfile reads the XML files that people write into an etree, with the
// line of every element. It follows the file's byte order mark or declared
// encoding, and refuses a DOCTYPE before reading anything that it declares.
package xmlfile

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/beevik/etree"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a file, far above real use.
const (
	MaxSize  = 32 << 20
	MaxDepth = 100
)

// ErrDoctype is the cause of the [*Error] for a file with a DOCTYPE.
var ErrDoctype = errors.New("a DOCTYPE is not allowed; remove it and write its entities out")

// Error says why a file could not be read.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Document is a parsed file. Comments and processing instructions are left out, so
// an element's Text joins the pieces that they and CDATA sections separate.
// It is safe for concurrent reading.
type Document struct {
	File string
	Root *etree.Element

	places map[*etree.Element]place
}

type place struct {
	line      int
	namespace string
}

// Line returns the line on which e's start tag begins.
func (d *Document) Line(e *etree.Element) int { return d.places[e].line }

// Namespace returns the URI of e's namespace. An element's Tag is its local
// name, and an attribute's Space is the URI of its namespace; declarations of
// namespaces are not kept as attributes.
func (d *Document) Namespace(e *etree.Element) string { return d.places[e].namespace }

// Parse reads data, which came from file. Any error is an [*Error].
func Parse(file string, data []byte) (*Document, error) {
	if len(data) > MaxSize {
		return nil, &Error{file, 1, fmt.Errorf("the file is larger than the limit of %d MiB; split it", MaxSize>>20)}
	}
	decoder := newDecoder(data)
	b := builder{doc: &Document{File: file, places: map[*etree.Element]place{}}}
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && b.doc.Root != nil:
			return b.doc, nil
		case errors.Is(err, io.EOF):
			return nil, &Error{file, line, errors.New("the file holds no XML element")}
		case err != nil:
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				line, err = syntax.Line, fmt.Errorf("the XML is not well-formed: %s", syntax.Msg)
			}
			return nil, &Error{file, line, err}
		}
		if err := b.add(token, line); err != nil {
			return nil, &Error{file, line, err}
		}
	}
}

// RootName returns the local name of the root element, or "" if there is none. It
// reads no further than that element's start tag.
func RootName(data []byte) string {
	for decoder := newDecoder(data); ; {
		token, err := decoder.RawToken()
		if err != nil {
			return ""
		}
		if start, ok := token.(xml.StartElement); ok {
			return start.Name.Local
		}
	}
}

func newDecoder(data []byte) *xml.Decoder {
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return r, nil // Decoded by its byte order mark, or this label could not have been read.
		}
		return charset.NewReaderLabel(label, r)
	}
	return decoder
}

type builder struct {
	doc  *Document
	open []*etree.Element
}

func (b *builder) add(token xml.Token, line int) error {
	switch token := token.(type) {
	case xml.StartElement:
		return b.start(token, line)
	case xml.EndElement:
		b.open = b.open[:len(b.open)-1]
	case xml.CharData:
		if len(b.open) > 0 {
			b.open[len(b.open)-1].CreateText(string(token))
		} else if len(bytes.TrimSpace(token)) > 0 {
			return errors.New("there is text outside the root element; remove it")
		}
	case xml.Directive:
		if bytes.HasPrefix(token, []byte("DOCTYPE")) {
			return ErrDoctype
		}
		return errors.New("the XML is not well-formed: a comment begins with <!--")
	}
	return nil
}

// attributeBlanks does XML's normalisation of attribute values.
var attributeBlanks = strings.NewReplacer("\n", " ", "\t", " ")

func (b *builder) start(token xml.StartElement, line int) error {
	e := etree.NewElement(token.Name.Local)
	seen := make(map[xml.Name]bool, len(token.Attr))
	for _, a := range token.Attr {
		if seen[a.Name] {
			return fmt.Errorf("<%s> has the attribute %s twice; keep one", e.Tag, a.Name.Local)
		}
		seen[a.Name] = true
		if a.Name.Space != "xmlns" && a.Name != (xml.Name{Local: "xmlns"}) {
			e.Attr = append(e.Attr, etree.Attr{Space: a.Name.Space, Key: a.Name.Local, Value: attributeBlanks.Replace(a.Value)})
		}
	}
	switch {
	case len(b.open) >= MaxDepth:
		return fmt.Errorf("elements are nested deeper than the limit of %d", MaxDepth)
	case len(b.open) > 0:
		b.open[len(b.open)-1].AddChild(e)
	case b.doc.Root != nil:
		return fmt.Errorf("<%s> is a second root element; a file holds one", e.Tag)
	default:
		b.doc.Root = e
	}
	b.doc.places[e] = place{line, token.Name.Space}
	b.open = append(b.open, e)
	return nil
}
