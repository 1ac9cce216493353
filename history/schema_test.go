package history_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/history"
)

// fill sets every field, so that one which is added to the code shows in the line.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("two\nlines\u2028 \"é\"")
	case reflect.Int, reflect.Int64:
		v.SetInt(1)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		fill(item)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), item)
	default:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Date(2027, 1, 2, 3, 4, 5, 6, time.UTC)))
			return
		}
		for _, field := range v.Fields() {
			fill(field)
		}
	}
}

func fullEvent() (event history.Event) {
	fill(reflect.ValueOf(&event).Elem())
	event.Unmasked = nil // It is never published.
	return event
}

func asObject(t *testing.T, event history.Event) (object map[string]any) {
	t.Helper()
	var line bytes.Buffer
	require.NoError(t, history.NewJSONWriter(&line).Write(event))
	require.NoError(t, json.Unmarshal(line.Bytes(), &object))
	return object
}

func compileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(history.Schema))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	require.NoError(t, compiler.AddResource("event.json", document))
	schema, err := compiler.Compile("event.json")
	require.NoError(t, err)
	return schema
}

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func TestSchemaHasTheFieldsOfTheCodeAndNoOthers(t *testing.T) {
	schema, full := compileSchema(t), asObject(t, fullEvent())
	require.NoError(t, schema.Validate(full))
	assert.Equal(t, keys(full), keys(schema.Properties))
	assert.Equal(t, keys(full["alert"].(map[string]any)), keys(schema.Properties["alert"].Properties))
	assert.ElementsMatch(t, keys(asObject(t, history.Event{})), schema.Required)
	for name := range full {
		wrong := maps.Clone(full)
		wrong[name] = []any{}
		assert.Error(t, schema.Validate(wrong), "the schema gives %s no type", name)
	}
}

func TestSchemaNamesEveryKindAndType(t *testing.T) {
	source, err := os.ReadFile("event.go")
	require.NoError(t, err)
	declared := map[string][]any{}
	for _, constant := range regexp.MustCompile(`(Kind|Type) = "(\w+)"`).FindAllStringSubmatch(string(source), -1) {
		declared[constant[1]] = append(declared[constant[1]], constant[2])
	}
	schema := compileSchema(t)
	assert.ElementsMatch(t, declared["Kind"], schema.Properties["kind"].Examples)
	assert.ElementsMatch(t, declared["Type"], schema.Properties["type"].Examples)
	assert.Len(t, history.Kinds, len(declared["Kind"]))
}
