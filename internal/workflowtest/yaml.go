package workflowtest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// lines holds the line of each value of a file, by the keys and indexes that lead to it.
type lines map[string]int

func lineKey(keys []string) string { return strings.Join(keys, "\x00") }

func (l lines) find(keys ...[]string) int { return l[lineKey(slices.Concat(keys...))] }

// decode reads a YAML file into doc.
func decode(file string, doc *document) (lines, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var root, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s:1: the file is empty; write a test in it", file)
	} else if err != nil {
		return nil, yamlError(file, err)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s:%d: a test file is one YAML document; list several tests under cases", file, max(second.Line, 1))
	}
	s := shaper{file: file, lines: lines{}}
	shaped := s.shape(root.Content[0], reflect.TypeFor[document](), nil)
	if len(s.errs) > 0 {
		return nil, errors.Join(s.errs...)
	}
	if err := shaped.Decode(doc); err != nil {
		return nil, yamlError(file, err)
	}
	return s.lines, nil
}

var yamlPrefix = regexp.MustCompile(`(?m)^(?:yaml: (?:unmarshal errors:\n)?)?\s*(?:line (\d+): )?`)

// yamlError turns the library's "yaml: line 3: cause" into "file:3: cause".
func yamlError(file string, err error) error {
	return errors.New(yamlPrefix.ReplaceAllStringFunc(err.Error(), func(prefix string) string {
		if line := yamlPrefix.FindStringSubmatch(prefix)[1]; line != "" {
			return file + ":" + line + ": "
		}
		return file + ": "
	}))
}

// shaper holds a YAML tree against the Go type that it is to fill, so that a
// mistake is told in the file's own words.
type shaper struct {
	file  string
	lines lines
	errs  []error
	// values counts those seen, each use of an alias anew.
	values int
}

// maxValues stops aliases from multiplying a small file without bound.
const maxValues = 1 << 20

func (s *shaper) fail(node *yaml.Node, format string, args ...any) {
	s.errs = append(s.errs, fmt.Errorf("%s:%d: %s", s.file, node.Line, fmt.Sprintf(format, args...)))
}

// shape returns a copy of node, in which text is exactly as it was written.
func (s *shaper) shape(node *yaml.Node, t reflect.Type, keys []string) *yaml.Node {
	if s.values++; s.values > maxValues {
		if s.values == maxValues+1 {
			s.fail(node, "the file has more than %d values; split it", maxValues)
		}
		return node
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	shaped, isScalar := *node, node.Kind == yaml.ScalarNode
	switch kind := t.Kind(); {
	case kind == reflect.String && isScalar:
		shaped.Tag = "!!str"
	case node.ShortTag() == "!!null" && kind == reflect.Slice:
		shaped = yaml.Node{Kind: yaml.SequenceNode}
	case node.ShortTag() == "!!null" && (kind == reflect.Struct || kind == reflect.Map):
		shaped = yaml.Node{Kind: yaml.MappingNode}
	case kind == reflect.Bool && node.ShortTag() == "!!bool":
	case (kind == reflect.Int || kind == reflect.Int64) && node.ShortTag() == "!!int":
	case (kind == reflect.Struct || kind == reflect.Map) && node.Kind == yaml.MappingNode:
		shaped.Content = s.entries(node, t, keys)
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		shaped.Content = s.items(node.Content, t.Elem(), keys)
	case t == reflect.TypeFor[[]Stub]() && node.Kind == yaml.MappingNode:
		shaped = yaml.Node{Kind: yaml.SequenceNode, Content: s.items([]*yaml.Node{node}, t.Elem(), keys)}
	default:
		s.fail(node, "%s must be %s", describeKeys(keys), shapeNames[kind])
	}
	return &shaped
}

var shapeNames = map[reflect.Kind]string{
	reflect.String: "text; put it in quotes if it starts with a bracket or has a colon", reflect.Bool: "true or false",
	reflect.Int: "a whole number", reflect.Int64: "a whole number",
	reflect.Slice: "a list, such as [a, b]", reflect.Map: "a mapping of name: value", reflect.Struct: "a mapping of key: value",
}

func describeKeys(keys []string) string {
	if len(keys) == 0 {
		return "a test"
	}
	last := keys[len(keys)-1]
	if _, err := strconv.Atoi(last); err == nil && len(keys) > 1 {
		return "each item of " + keys[len(keys)-2]
	}
	return last
}

func (s *shaper) items(nodes []*yaml.Node, t reflect.Type, keys []string) (shaped []*yaml.Node) {
	for i, node := range nodes {
		shaped = append(shaped, s.below(keys, strconv.Itoa(i), node.Line, node, t))
	}
	return shaped
}

func (s *shaper) entries(mapping *yaml.Node, t reflect.Type, keys []string) (shaped []*yaml.Node) {
	for entry := range slices.Chunk(mapping.Content, 2) {
		key := s.shape(entry[0], reflect.TypeFor[string](), keys)
		var valueType reflect.Type
		switch {
		case entry[0].ShortTag() == "!!merge":
			s.fail(key, "<< is not supported; put what cases share at the top of the file")
			continue
		case t.Kind() == reflect.Map:
			valueType = t.Elem()
		default:
			fields := fieldsOf(t)
			if valueType = fields[key.Value]; valueType == nil {
				s.fail(key, "unknown key %q; the keys here are %s", key.Value, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
				continue
			}
		}
		shaped = append(shaped, key, s.below(keys, key.Value, key.Line, entry[1], valueType))
	}
	return shaped
}

func (s *shaper) below(keys []string, key string, line int, node *yaml.Node, t reflect.Type) *yaml.Node {
	keys = slices.Concat(keys, at(key))
	s.lines[lineKey(keys)] = line
	return s.shape(node, t, keys)
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if !field.Anonymous {
			fields[field.Tag.Get("yaml")] = field.Type
		}
	}
	return fields
}
