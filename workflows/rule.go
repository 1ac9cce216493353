package workflows

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// rule is the compiled form of an entry in a [Table].
type rule struct {
	children   []childRule
	attributes []attributeRule
	// text is nil if the element holds none.
	text *valueType
	// slots counts the positions that children may take.
	slots int
}

type childRule struct {
	name, rule string
	// slot is the child's position, shared by alternatives; anywhere has no order.
	slot     int
	min, max int
	// mixes says that other kinds of child may be in the same slot.
	mixes bool
}

const (
	anywhere  = -1
	unbounded = math.MaxInt
	// The names of the children that come from other schemas.
	anyAction = "#action"
	anySLA    = "#sla"
)

type attributeRule struct {
	name     string
	required bool
	value    *valueType
}

type valueType struct {
	// wanted completes "it must be".
	wanted  string
	accepts func(string) bool
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)
	valueTypes = map[string]*valueType{
		"":     {"text", func(string) bool { return true }},
		"text": {"text", func(string) bool { return true }},
		"id":   {"a letter or _ followed by letters, digits, _ and -", identifier.MatchString},
		"name": {"a letter followed by letters, digits, _ and -", func(s string) bool { return identifier.MatchString(s) && s[0] != '_' }},
		"boolean": {"true or false", func(s string) bool {
			return slices.Contains([]string{"true", "false", "1", "0"}, trim(s))
		}},
		"uint":  {"a whole number", wholeNumber(0, math.MaxUint32)},
		"short": {"a whole number below 32768", wholeNumber(math.MinInt16, math.MaxInt16)},
	}
	textRule = compileRule("=text")
)

func wholeNumber(least, most int64) func(string) bool {
	return func(s string) bool {
		n, err := strconv.ParseInt(trim(s), 10, 64)
		return err == nil && least <= n && n <= most
	}
}

func compileRule(text string) *rule {
	r := &rule{}
	for word := range strings.FieldsSeq(text) {
		switch word[0] {
		case '=':
			r.text = valueTypes[word[1:]]
		case '@':
			name, kind, _ := strings.Cut(word[1:], "=")
			name, optional := strings.CutSuffix(name, "?")
			r.attributes = append(r.attributes, attributeRule{name, !optional, valueTypes[kind]})
		case '&':
			r.children = append(r.children, compileChild(word[1:]+"*", anywhere))
		default:
			word, mixes := strings.CutSuffix(strings.TrimPrefix(word, "("), ")*")
			for alternative := range strings.SplitSeq(word, "|") {
				child := compileChild(alternative, r.slots)
				if mixes {
					child.min, child.max, child.mixes = 0, unbounded, true
				}
				r.children = append(r.children, child)
			}
			r.slots++
		}
	}
	return r
}

func compileChild(word string, slot int) childRule {
	child := childRule{slot: slot, min: 1, max: 1}
	name := strings.TrimSuffix(strings.TrimRight(word, "?*+"), "{2}")
	switch word[len(name):] {
	case "?":
		child.min = 0
	case "*":
		child.min, child.max = 0, unbounded
	case "+":
		child.max = unbounded
	case "{2}":
		child.min, child.max = 2, unbounded
	}
	var renamed bool
	if child.name, child.rule, renamed = strings.Cut(name, ":"); !renamed {
		child.rule = child.name
	}
	return child
}

func (r *rule) child(name string) *childRule {
	for i := range r.children {
		if r.children[i].name == name {
			return &r.children[i]
		}
	}
	return nil
}

func (r *rule) attribute(name string) *attributeRule {
	for i := range r.attributes {
		if r.attributes[i].name == name {
			return &r.attributes[i]
		}
	}
	return nil
}

// childNames leaves out the children that come from other schemas.
func (r *rule) childNames() []string {
	var names []string
	for _, child := range r.children {
		if child.name != anyAction && child.name != anySLA {
			names = append(names, child.name)
		}
	}
	return names
}

// label names a child in a message.
func (c *childRule) label() string {
	switch c.name {
	case anyAction:
		return "body, such as <shell> or <fs>"
	case anySLA:
		return "SLA block"
	}
	return "<" + c.name + ">"
}
