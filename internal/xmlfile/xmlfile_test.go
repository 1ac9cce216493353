package xmlfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/xmlfile"
)

func TestLinesNamespacesAndText(t *testing.T) {
	doc, err := xmlfile.Parse("f.xml", []byte("<?xml version='1.0'?>\r\n<a xmlns='one' xmlns:p='two'>\r\n<p:b\n k='1\n2'>x<!-- c -->y<![CDATA[<]]></p:b></a>"))
	require.NoError(t, err)
	b := doc.Root.SelectElement("b")
	assert.Equal(t, []int{2, 3}, []int{doc.Line(doc.Root), doc.Line(b)})
	assert.Equal(t, []string{"one", "two"}, []string{doc.Namespace(doc.Root), doc.Namespace(b)})
	assert.Empty(t, doc.Root.Attr)
	assert.Equal(t, "1 2", b.SelectAttrValue("k", ""))
	assert.Equal(t, "xy<", b.Text())
}

func TestRefusals(t *testing.T) {
	for in, want := range map[string]string{
		"\n<!DOCTYPE a><a/>":                     "f.xml:2: a DOCTYPE is not allowed",
		"<a><! c ></a>":                          "f.xml:1: the XML is not well-formed",
		"<a>\n&nbsp;</a>":                        "f.xml:2: the XML is not well-formed",
		"<a k='1' k='2'/>":                       "has the attribute k twice",
		"<a/><b/>":                               "second root element",
		"<a/>x":                                  "text outside the root element",
		" ":                                      "holds no XML element",
		"<?xml version='1.0' encoding='x'?><a/>": `"x"`,
		strings.Repeat("<a>", xmlfile.MaxDepth+1): "nested deeper",
	} {
		_, err := xmlfile.Parse("f.xml", []byte(in))
		require.ErrorAs(t, err, new(*xmlfile.Error))
		require.ErrorContains(t, err, want)
	}
}
