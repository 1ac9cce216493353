package prepare

import (
	"regexp"
	"strings"

	"github.com/beevik/etree"
)

// Pending reports whether a value of op is known only to a running job.
func Pending(op Op) bool {
	for _, a := range op.attributes() {
		if a.text.Pending {
			return true
		}
	}
	return false
}

// Sketch returns a pending operation with each unknown expression turned into a
// plain name of the same length. Its holes can then be judged: those refused in
// the sketch are refused by the running job too. The sketch is still pending.
func Sketch(op Op) Op {
	e, texts := etree.NewElement(string(op.Kind())), map[string]Text{}
	for _, a := range op.attributes() {
		if a.text.Pending {
			a.text.Value = expression.ReplaceAllStringFunc(a.text.Value, asName.Replace)
		}
		e.CreateAttr(a.name, "")
		texts[a.name] = a.text
	}
	if isRecursive(op) {
		e.CreateElement("recursive")
	}
	sketch, _ := DecodeOp(e, func(name string) Text { return texts[name] }) // The element is an operation's.
	return sketch
}

var (
	expression = regexp.MustCompile(`\$\{(?:[^}'"]|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")*\}`)
	// asName replaces what a glob or a partition spec would read as its own syntax.
	asName = strings.NewReplacer("{", "(", "}", ")", "[", "(", "]", ")", "*", "_", "?", "_", "/", "_", `\`, "_", ";", "_", "=", "_")
)
