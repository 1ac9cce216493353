package hcat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/prepare"
)

func TestParseURI(t *testing.T) {
	for written, want := range map[string]string{
		"hcat://h:1/db/t":                  "hcat://h:1/db/t",
		"HCat://h:1/DB/T/DT=Mon":           "hcat://h:1/db/t/dt=Mon",
		"hcat://h:1//db//t//a=1/":          "hcat://h:1/db/t/a=1",
		"hcat://h:1/db/t/;":                "hcat://h:1/db/t",
		"hcat://h:1/db/t/;a=1;;b=2;a=3":    "hcat://h:1/db/t/b=2;a=3",
		"hcat://h:1/db/t/a=x y%20?#*":      "hcat://h:1/db/t/a=x y%20?#*",
		"hcat://h:1,hcat://i:2/db/t":       "hcat://h:1,i:2/db/t",
		"hcat://h:1,i:2/db/t/a=x,y; b=2.0": "hcat://h:1,i:2/db/t/a=x,y;b=2.0",
		"hcat:/db/t":                       "hcat:///db/t",
	} {
		uri, err := hcat.ParseURI(written)
		require.NoError(t, err, written)
		assert.Equal(t, want, uri.String())
	}
	for written, want := range map[string]string{
		"hdfs://h/db/t":         "is not an hcat URI",
		"hcat:db/t":             "is not an hcat URI",
		"hcat://h":              "names no table",
		"hcat://h/db/":          "names no table",
		"hcat://h/db/t/a=1/b=2": "has a / within its partition spec",
		"hcat://h/db/t/a=1/..":  "has a / within its partition spec",
		"hcat://h/db/t/.":       "write key=value",
		"hcat://h/db/t/a=":      "write key=value",
		"hcat://h/db/t/=1":      "write key=value",
		"hcat://h/db/t/a=1=2":   "write key=value",
		"hcat://h/db/*":         "is not the name of",
		"hcat://h/../t":         "is not the name of",
		"hcat://h/db/dt=1":      "is not the name of",
	} {
		_, err := hcat.ParseURI(written)
		require.ErrorContains(t, err, want, written)
	}
}

func TestClaims(t *testing.T) {
	for path, want := range map[string]bool{"hcat://h/db/t": true, "HCAT:nonsense": true, "hdfs://h/hcat:": false, "hcat": false, "": false} {
		assert.Equal(t, want, hcat.Group{}.Claims(prepare.Chmod{Path: text(path)}), path)
	}
}

func TestEmptyValueGuard(t *testing.T) {
	s, _ := fakeSite(t)
	for uri, want := range map[string]string{
		"hcat://h/db/t/":              "the partition spec is empty",
		"hcat://h/db/t/;":             "the partition spec is empty",
		"hcat://h/db/t// ":            "the partition spec is empty",
		"hcat://h/db/t/${x}":          "${x} is empty, so the partition spec has lost a key",
		"hcat://h/db/t/${x}/":         "${x} is empty, so the partition spec has lost a key",
		"hcat://h/db/t${x}":           "${x} is empty, so the URI may have lost its partition spec",
		"hcat://h/db/t/a=1;${x}":      "${x} is empty, so the partition spec has lost a key",
		"hcat://h/db/t/${x};a=1":      "${x} is empty, so the partition spec has lost a key",
		"hcat://h/db/t/a=1; ${x};b=2": "${x} is empty, so the partition spec has lost a key",
		"hcat://h/db/t/a=1/${x}":      "${x} is empty, so the partition spec has lost a key",
		"hcat://h/db/t/${x}=1":        "${x} is empty, so the partition spec has lost a key",
		"hcat://h/db/t/a${s}=${x}":    "${x} is empty, so the partition key a has no value",
		"hcat://h/db/t/a=1;b=":        "the partition key b has no value",
		"hcat://h/${x}/t/a=1":         "${x} is empty, so the database is not named",
		"hcat://h/db/${x}":            "${x} is empty, so the table is not named",
		"hcat://h/db/${x}/a=1":        "${x} is empty, so the table is not named",
		"hcat://${x}/db/t/a=1":        "${x} is empty, so the metastore is not named",
	} {
		for _, op := range []prepare.Op{prepare.Delete{Path: text(uri)}, prepare.Mkdir{Path: text(uri)}} {
			_, err := s.group().Check(t.Context(), op)
			require.ErrorContains(t, err, want, uri)
			assertRefusal(t, err, prepare.RuleEmptyValue)
		}
	}
	for _, harmless := range []string{
		"hcat://h/db/t", "hcat://h/db/t/a=1;", "hcat://h/db/t/a=1/", "hcat:///db/t",
		"${x}hcat://h${x}/db${x}/${x}t", "hcat://h/db/t${x}/a=${x}1",
	} {
		_, err := s.group().Check(t.Context(), prepare.Delete{Path: text(harmless)})
		require.NoError(t, err, harmless)
	}
}
