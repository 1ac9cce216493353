package hadoop_test

import (
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop"
)

type properties = map[string]string

func load(t *testing.T, files map[string]string) (hadoop.Conf, error) {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(content, "@DIR@", dir)), 0o666))
	}
	return hadoop.LoadConf(dir)
}

func configuration(body string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + body + `</configuration>`
}

func TestLoadConf(t *testing.T) {
	conf, err := load(t, map[string]string{
		"core-site.xml": configuration(`
			<property><name> overridden </name><value>core</value></property>
			<property><name>fixed</name><value>core</value><final>true</final></property>
			<property><name>fixed.empty</name><value/><final>true</final></property>
			<property><name>kept</name><value> <![CDATA[a&b]]> </value></property>
			<property name="refers" value="${late}"/>
			<xi:include href="parts/first.xml"/>
			<xi:include href="missing.xml"><xi:fallback><property name="fallback" value="used"/></xi:fallback></xi:include>
			<xi:include href="file://@DIR@/one.xml"><xi:fallback><property name="unused" value="x"/></xi:fallback></xi:include>`),
		"parts/first.xml":  configuration(`<xi:include href="second.xml"/>`),
		"parts/second.xml": configuration(`<property name="nested" value="yes"/>`),
		"one.xml":          `<property name="bare" value="yes"/>`,
		"hive-site.xml": configuration(`
			<property name="overridden" value="hive"/><property name="fixed" value="hive"/><property name="fixed.empty" value="hive"/>
			<property name="kept" value=""/><property name="late" value="hive"/>`),
		"other-site.xml": "not read",
	})
	require.NoError(t, err)
	assert.Equal(t, properties{
		"overridden": "hive", "fixed": "core", "kept": " a&b ", "refers": "hive", "late": "hive", "nested": "yes", "bare": "yes", "fallback": "used",
	}, maps.Collect(conf.All()))
}

func TestLoadConfMistakes(t *testing.T) {
	for content, want := range map[string]string{
		configuration("\n\n<property>"): "core-site.xml:3:",
		"\n<settings/>":                 "core-site.xml:2: the root element is <settings>",
		configuration("\n" + `<xi:include href="missing.xml"/>`):           "core-site.xml:2: cannot include a file",
		configuration(`<xi:include href="core-site.xml"/>`):                "includes itself",
		configuration(`<xi:include href="http://example.invalid/a.xml"/>`): "only local files",
	} {
		_, err := load(t, map[string]string{"core-site.xml": content})
		require.ErrorContains(t, err, want)
	}
	_, err := hadoop.LoadConf(filepath.Join(t.TempDir(), "missing"))
	require.ErrorContains(t, err, "check HADOOP_CONF_DIR")

	conf, err := hadoop.LoadConf("")
	require.NoError(t, err)
	assert.Empty(t, maps.Collect(conf.All()))
}

func TestVariables(t *testing.T) {
	t.Setenv("SET", "set")
	t.Setenv("EMPTY", "")
	me, err := user.Current()
	require.NoError(t, err)
	for value, want := range map[string]string{
		"${a}-${b}":                      "A-A",
		"${key.${a}}":                    "inner first",
		"${a}${unbound}${a}":             "A${unbound}${a}",
		"${ a}${}$a":                     "${ a}${}$a",
		"${loop}":                        "${loop}",
		"/tmp/${user.name}":              "/tmp/" + me.Username,
		"${env.SET}${env.EMPTY}":         "set",
		"${env.NOT_SET}":                 "${env.NOT_SET}",
		"${env.EMPTY:-x}|${env.EMPTY-x}": "x|",
		"${env.NOT_SET-x}${env.SET:-y}":  "xset",
	} {
		conf := hadoop.NewConf(properties{"value": value, "a": "A", "b": "${a}", "key.A": "inner first", "loop": "x${loop}"})
		assert.Equal(t, want, conf.Get("value"), value)
	}
}
