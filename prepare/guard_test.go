package prepare_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/prepare"
)

// holed reads text in which each ∅ is an expression that came out empty.
func holed(text string) prepare.Text {
	var parts []prepare.Text
	for i, part := range strings.Split(text, "∅") {
		if i > 0 {
			parts = append(parts, prepare.Empty("${x}"))
		}
		parts = append(parts, prepare.Plain(part))
	}
	return prepare.Concat(parts...)
}

func ruleOf(err error) prepare.Rule {
	if refusal, ok := errors.AsType[*prepare.Refusal](err); ok {
		return refusal.Rule
	}
	return ""
}

func TestHolesThatRemoveASegmentOrWidenAGlob(t *testing.T) {
	for _, path := range []string{
		"∅", "∅/data", "/data/∅", "/data/∅/out", "/data/∅∅", "/data/.∅", "/data/∅../x", "/data/a∅/∅",
		"hdfs://∅/data", "hdfs://nn:8020∅/data", "hdfs://nn∅", "file://∅/data", "//nn∅/data",
		"/data/∅*", "/data/*∅", "/data/dt=∅*", "/data/?∅", "/data/[∅a]", "/data/{a,∅}", "/data/{a/b,∅,c/d}", "/data/{a/∅,b/c}",
	} {
		err := prepare.CheckHoles(holed(path))
		assert.Equal(t, prepare.RuleEmptyValue, ruleOf(err), path)
		assert.ErrorContains(t, err, "${x} is empty", path)
	}
}

func TestHarmlessHoles(t *testing.T) {
	for _, path := range []string{
		"/data/", "/data//out", "/data/*", "/data/out∅", "/data/∅out", "/data/dt=∅/x", "/data/*/out∅", "/data/out∅/*",
		"/{a,b}/out∅", "hdfs://∅nn/data", "hdfs://nn/data∅",
	} {
		assert.NoError(t, prepare.CheckHoles(holed(path)), path)
	}
}

func TestProtections(t *testing.T) {
	protections := prepare.Protections{
		{Path: "/user/*", What: "a home"},
		{Path: "/apps/etl", What: "the app"},
		{Path: "/data/*/gold", What: "gold", Within: true},
	}
	for name, reason := range map[string]string{
		"/":                "is the root",
		"/user":            "holds a home",
		"/user/ada":        "is a home",
		"/apps":            "holds the app",
		"/apps/etl":        "is the app",
		"/data/eu":         "holds gold",
		"/data/eu/gold/a":  "lies in gold",
		"/user/ada/out":    "",
		"/users":           "",
		"/apps/etl2":       "",
		"/apps/et":         "",
		"/apps/etl/out":    "",
		"/data/eu/goldish": "",
	} {
		err := protections.Check(name)
		if reason == "" {
			require.NoError(t, err, name)
			continue
		}
		assert.Equal(t, prepare.RuleProtected, ruleOf(err), name)
		require.ErrorContains(t, err, reason, name)
	}
}
