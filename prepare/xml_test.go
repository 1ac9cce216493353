package prepare_test

import (
	"encoding/json"
	"testing"

	"github.com/beevik/etree"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/prepare"
)

func TestRoundTrip(t *testing.T) {
	awkward := holed("/a \"b\" <c> &amp; 'd'\t\r\ne/東京∅/${f}")
	block := prepare.Block{
		prepare.Delete{Path: awkward},
		prepare.Delete{Path: holed("∅"), Trash: prepare.SkipTrash},
		prepare.Delete{Path: holed("/a"), Trash: prepare.UseTrash},
		prepare.Mkdir{Path: holed("/a/∅∅")},
		prepare.Copy{Source: holed("/∅a"), Target: holed("/b/∅"), Overwrite: true},
		prepare.Copy{Source: holed("/a"), Target: holed("/b")},
		prepare.Move{Source: holed("/a"), Target: awkward},
		prepare.Chmod{Path: holed("/a"), Permissions: "750", Depth: prepare.Recursive},
		prepare.Chmod{Path: holed("/a"), Permissions: "-rwxr-x---", Depth: prepare.Itself},
		prepare.Chgrp{Path: holed("/a"), Group: "staff", Depth: prepare.Children},
		prepare.Touchz{Path: holed("/a")},
		prepare.Setrep{Path: holed("/a"), Factor: "2"},
	}
	data, err := json.Marshal(block)
	require.NoError(t, err)
	var back prepare.Block
	require.NoError(t, json.Unmarshal(data, &back))
	assert.Equal(t, block, back)
}

func TestXMLForm(t *testing.T) {
	data, err := prepare.Block{prepare.Delete{Path: holed("/data/∅")}}.MarshalText()
	require.NoError(t, err)
	assert.Equal(t, `<prepare>
  <delete path="/data/">
    <hole attribute="path" offset="6" expression="${x}"/>
  </delete>
</prepare>
`, string(data))
}

func TestValuesThatXMLCannotHold(t *testing.T) {
	for _, path := range []string{"/a\x00b", "/a\x1bb", "/a\xffb", "/a\uffffb"} {
		_, err := prepare.Block{prepare.Delete{Path: prepare.Plain(path)}}.MarshalText()
		assert.ErrorContains(t, err, "control character or is not UTF-8", "%q", path)
	}
}

func TestDamagedXMLIsNoBlock(t *testing.T) {
	for _, xml := range []string{
		``, `<fs/>`, `<prepare><delete path="/a"/>`, `<prepare><erase path="/a"/></prepare>`,
		`<prepare><delete path="/a"><hole attribute="path" offset="3"/></delete></prepare>`,
		`<prepare><delete path="/a"><hole attribute="path" offset="-1"/></delete></prepare>`,
		`<prepare><delete path="/a"><hole attribute="path"/></delete></prepare>`,
	} {
		assert.ErrorContains(t, new(prepare.Block).UnmarshalText([]byte(xml)), "read the block", xml)
	}
}

// decode takes an attribute that is "?" for a run-time value.
func decode(t *testing.T, xml string) prepare.Op {
	doc := etree.NewDocument()
	require.NoError(t, doc.ReadFromString(xml))
	op, ok := prepare.DecodeOp(doc.Root(), func(name string) prepare.Text {
		value := doc.Root().SelectAttrValue(name, "")
		return prepare.Text{Value: value, Pending: value == "?"}
	})
	require.True(t, ok)
	return op
}

func TestDepthIsOozies(t *testing.T) {
	for xml, depth := range map[string]prepare.Depth{
		`<chmod/>`:                                      prepare.Children,
		`<chmod dir-files="TRUE"/>`:                     prepare.Children,
		`<chmod dir-files="false"/>`:                    prepare.Itself,
		`<chmod><recursive/></chmod>`:                   prepare.Recursive,
		`<chmod dir-files="false"><recursive/></chmod>`: prepare.Itself,
	} {
		assert.Equal(t, depth, decode(t, xml).(prepare.Chmod).Depth, xml)
	}
}

func TestAnyUnknownValueMakesAnOperationPending(t *testing.T) {
	for _, xml := range []string{
		`<delete path="?"/>`, `<delete path="/a" skip-trash="?"/>`, `<move source="/a" target="?"/>`,
		`<copy source="/a" target="/b" overwrite="?"/>`, `<chmod path="/a" permissions="?"/>`,
		`<chgrp path="/a" group="?"/>`, `<chgrp path="/a" group="g" dir-files="?"/>`, `<setrep path="/a" replication-factor="?"/>`,
	} {
		assert.True(t, prepare.Pending(decode(t, xml)), xml)
	}
	assert.False(t, prepare.Pending(decode(t, `<chmod path="/a" permissions="750"/>`)))
}
