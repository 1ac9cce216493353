package view

import (
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/internal/xmlfile"
)

// Definition masks the job's secrets in its XML, and those that the XML spells out
// itself. XML without any comes back as it is.
func Definition(xml []byte, secrets secret.Set) ([]byte, error) {
	doc, err := xmlfile.Parse("the definition", xml)
	if err != nil {
		return nil, err
	}
	elements := append(doc.Root.FindElements(".//*"), doc.Root)
	secrets = secrets.Plus(spelledOut(elements)...)
	masked := secrets.Hide(string(xml))
	if doc, err = xmlfile.Parse("the definition", []byte(masked)); err != nil {
		return []byte(masked), nil //nolint:nilerr // A secret is also a word of the markup, and is masked there too.
	}
	// What is left was written with entities, in pieces or in another encoding.
	changed := false
	hide := func(text string) string {
		hidden := secrets.Hide(text)
		changed = changed || hidden != text
		return hidden
	}
	for _, e := range append(doc.Root.FindElements(".//*"), doc.Root) {
		e.SetText(hide(e.Text()))
		for i := range e.Attr {
			e.Attr[i].Value, e.Attr[i].Space = hide(e.Attr[i].Value), ""
		}
		if e.Space = ""; e == doc.Root || doc.Namespace(e) != doc.Namespace(e.Parent()) {
			e.CreateAttr("xmlns", doc.Namespace(e))
		}
	}
	if !changed {
		return []byte(masked), nil
	}
	return etree.NewDocumentWithRoot(doc.Root).WriteToBytes()
}

// spelledOut finds the secrets in properties, in elements such as <password>, and among arguments.
func spelledOut(elements []*etree.Element) secret.Set {
	var found secret.Set
	for _, e := range elements {
		var words []string
		for child := range e.ChildElementsSeq() {
			text := strings.TrimSpace(child.Text())
			name := child.Tag
			if sibling := e.SelectElement("name"); name == "value" && sibling != nil {
				name = strings.TrimSpace(sibling.Text())
			}
			found = found.With(func(yield func(string, string) bool) { yield(name, text) })
			words = append(words, text)
		}
		found = found.WithCommand(words)
	}
	return slices.DeleteFunc(found, func(value string) bool { return strings.HasPrefix(value, "${") })
}
