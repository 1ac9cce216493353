package javaprops_test

import (
	"encoding/json"
	"os"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/workflows/javaprops"
)

func load(text string) (map[string]string, error) {
	entries, err := javaprops.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	properties := map[string]string{}
	for _, entry := range entries {
		properties[entry.Key] = entry.Value
	}
	return properties, nil
}

// The file holds what Properties.load gave on Java 8, with no map where it threw.
func TestAgreesWithJava(t *testing.T) {
	data, err := os.ReadFile("testdata/java.json")
	require.NoError(t, err)
	var all []struct {
		In  string
		Map map[string]string
	}
	require.NoError(t, json.Unmarshal(data, &all))
	require.NotEmpty(t, all)
	for _, recorded := range all {
		if got, err := load(recorded.In); !assert.ObjectsAreEqual(recorded.Map, got) {
			t.Errorf("%q gave %q, %v, but Java gives %q", recorded.In, got, err, recorded.Map)
		}
	}
}

func TestEntriesHaveTheirLines(t *testing.T) {
	entries, err := javaprops.Parse([]byte("\uFEFFa=1\r\n# note\r\n\r\nb : é \\\r\n   two\ra=3"))
	require.NoError(t, err)
	assert.Equal(t, []javaprops.Entry{{Key: "a", Value: "1", Line: 1}, {Key: "b", Value: "é two", Line: 4}, {Key: "a", Value: "3", Line: 6}}, entries)
}

func TestUTF16(t *testing.T) {
	got, err := load("\xff\xfea\x00=\x00\xe9\x00")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": "é"}, got)
}

func TestMalformedEscape(t *testing.T) {
	_, err := load("a=1\ndir=C:\\users")
	assert.EqualError(t, err, `line 2: \u must be followed by four hexadecimal digits; write \\ for a backslash`)
}

func TestFormat(t *testing.T) {
	assert.Equal(t, "a\\ b=\\  x\\=y\\n\nc=hdfs\\://é\n", javaprops.Format(map[string]string{"c": "hdfs://é", "a b": "  x=y\n"}))
}

func FuzzRoundTrip(f *testing.F) {
	f.Add("a b", " c\\\r\n")
	f.Add("\uFEFF#", `\u00`)
	f.Add("", "")
	f.Fuzz(func(t *testing.T, key, value string) {
		if read, err := load(key + value); err == nil {
			again, err := load(javaprops.Format(read))
			require.NoError(t, err)
			require.Equal(t, read, again)
		}
		if utf8.ValidString(key) && utf8.ValidString(value) {
			got, err := load(javaprops.Format(map[string]string{key: value}))
			require.NoError(t, err)
			require.Equal(t, map[string]string{key: value}, got)
		}
	})
}
