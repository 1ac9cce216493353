package workflows_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows"
)

func values(ps workflows.Properties) map[string]string { return maps.Collect(ps.All()) }

func origins(ps workflows.Properties) map[string]string {
	all := map[string]string{}
	for name, p := range ps {
		all[name] = p.Origin
	}
	return all
}

func TestReadProperties(t *testing.T) {
	for file, text := range map[string]string{
		"job.properties": "a=0\nb=\na = 1 ",
		"job.XML": "<configuration>" + propertyList("a=0") + "\n" + propertyList("b=") + "\n<configuration>" +
			"<property><name> a </name><value>1<!-- c --> </value><final>true</final></property></configuration>" + propertyList("a=") + "</configuration>",
	} {
		got, err := workflows.ReadProperties(file, []byte(text))
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"a": "1 ", "b": ""}, values(got))
		assert.Equal(t, map[string]string{"a": file + ":3", "b": file + ":2"}, origins(got))
	}
}

func TestReadPropertiesNamesTheLine(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"p", "\na=\\user", `p:2: E0803: \u must be`},
		{"p.xml", "<configuration>\n<property>", "p.xml:2: E0803: the XML is not well-formed"},
		{"p.xml", "<properties/>", "p.xml:1: E0803: the root element is <properties>"},
		{"p.xml", "<configuration>\n<prop/></configuration>", "p.xml:2: E0803: <configuration> takes no <prop>"},
		{"p.xml", `<configuration><include xmlns="http://www.w3.org/2001/XInclude"/></configuration>`, "p.xml:1: E0803: an XInclude"},
	} {
		_, err := workflows.ReadProperties(c.file, []byte(c.text))
		require.ErrorContains(t, err, c.want)
	}
}

func TestConfigurationSurvivesItsXMLForm(t *testing.T) {
	want := properties("", "a&b=<x>]]></x>", "blank= ", "lines=1\r\n2", "é='\"")
	got, err := workflows.ReadConfiguration("c", workflows.MarshalConfiguration(want.All()))
	require.NoError(t, err)
	assert.Equal(t, values(want), values(got))
}

func TestExpand(t *testing.T) {
	got, err := properties("-D",
		"db.name= sales ", "env=qa", "host.qa=h1", "empty=", "blank= ",
		"dotted=${db.name}.t", "nested=${host.${env}}", "stops=${env}/${no}/${env}", "call=${wf:id()}${1+1}",
		"unset=/a/${empty}", "holed=/a/${blank}", "user.name=${env}",
	).Expand()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		"db.name": "sales", "env": "qa", "host.qa": "h1",
		"dotted": "sales.t", "nested": "h1", "stops": "qa/${no}/${env}", "call": "${wf:id()}${1+1}",
		"unset": "/a/${empty}", "holed": "/a/", "user.name": "${env}",
	}, values(got))

	_, err = properties("job.properties:4", "a=${b}", "b=${a}${a}").Expand()
	assert.ErrorContains(t, err, "job.properties:4: E0803: the property a is not resolved")
}
