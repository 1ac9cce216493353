package prepare

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

// Refusal is a guard's verdict that an operation would destroy what its author
// cannot have meant to. Trying again does not help.
type Refusal struct { //nolint:errname // A refusal is a verdict, and reads as one.
	// Rule names the guard.
	Rule Rule
	// Reason gives the cause and the next step.
	Reason string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("refused by the %s guard: %s", r.Rule, r.Reason)
}

// Rule names a guard.
type Rule string

// The guards.
const (
	RuleEmptyValue Rule = "empty-value"
	RuleProtected  Rule = "protected-path"
	RuleLink       Rule = "symbolic-link"
	RuleMovedData  Rule = "moved-data"
	RuleOwnSource  Rule = "own-source"
)

// Refuse returns a [*Refusal].
func Refuse(rule Rule, format string, args ...any) error {
	return &Refusal{rule, fmt.Sprintf(format, args...)}
}

// CheckHoles refuses a path in which an empty expression removed a segment
// ("/data/${day}", "${nameNode}${base}/out") or widened a glob ("/data/${day}*").
// A hole that only shortens a name ("/data/out${suffix}") is harmless.
func CheckHoles(p Text) error {
	for _, hole := range p.Holes {
		before := p.Value[:hole.Offset]
		segment, _, _ := strings.Cut(p.Value[strings.LastIndexByte(before, '/')+1:], "/")
		endsName := hole.Offset == len(p.Value) || p.Value[hole.Offset] == '/'
		switch {
		case segment == "" || segment == "." || segment == ".." || endsName && onlyAuthority.MatchString(before):
			return Refuse(RuleEmptyValue, "%s is empty, which takes a segment out of the path; give it a value", hole.Expression)
		case strings.ContainsAny(segment, "*?[]{}") || strings.Count(before, "{") > strings.Count(before, "}"):
			return Refuse(RuleEmptyValue, "%s is empty, which widens the pattern to %q; give it a value", hole.Expression, segment)
		}
	}
	return nil
}

var onlyAuthority = regexp.MustCompile(`^([^/]*:)?//[^/]*$`)

// Protection keeps one path, and every folder above it, from being deleted,
// moved away or overwritten.
type Protection struct {
	// Path is clean and absolute, with no scheme. A segment "*" stands for any name.
	Path string
	// What says what the path is: "a home directory".
	What string
	// Within also protects everything below Path.
	Within bool
}

// Protections is a set of protected paths on one file system.
type Protections []Protection

// Check refuses to destroy name, a clean absolute path, if it is the root, is
// protected or holds something protected.
func (ps Protections) Check(name string) error {
	if name == "/" {
		return Refuse(RuleProtected, "/ is the root of the file system; name a path below it")
	}
	for _, p := range ps {
		below, above := relate(name, p.Path)
		switch {
		case below && above:
			return Refuse(RuleProtected, "%s is %s; name another path", name, p.What)
		case above:
			return Refuse(RuleProtected, "%s holds %s (%s); name a narrower path", name, p.What, p.Path)
		case below && p.Within:
			return Refuse(RuleProtected, "%s lies in %s (%s); name another path", name, p.What, p.Path)
		}
	}
	return nil
}

// relate reports whether name is at or below pattern, and whether at or above it.
func relate(name, pattern string) (below, above bool) {
	name, pattern = name[1:], strings.TrimPrefix(path.Clean(pattern), "/")
	for name != "" && pattern != "" {
		var have, want string
		have, name, _ = strings.Cut(name, "/")
		want, pattern, _ = strings.Cut(pattern, "/")
		if want != "*" && want != have {
			return false, false
		}
	}
	return pattern == "", name == ""
}
