package hcat

import (
	"fmt"
	"regexp"
	"strings"
)

// URI names a table, or some of its partitions:
//
//	hcat://host:port/db/table[/k1=v1;k2=v2]
//
// As in a Hadoop path, doubled and trailing slashes vanish and % is an ordinary
// character. There are no globs, and a value cannot hold / ; or =.
type URI struct {
	// Authority is the metastore's host:port, or several with commas between. Empty
	// leaves it to the site's settings.
	Authority string
	Table     TableName
	// Spec is empty for the table itself.
	Spec Spec
}

const scheme = "hcat:"

// HasScheme reports whether s is meant as an hcat URI, well formed or not.
func HasScheme(s string) bool {
	return len(s) >= len(scheme) && strings.EqualFold(s[:len(scheme)], scheme)
}

var (
	// servers matches up to the path. Each of several servers may repeat the scheme.
	servers        = regexp.MustCompile(`(?i)^hcat:(?://((?:[^/]*,hcat://)*[^/]*))?`)
	repeatedScheme = regexp.MustCompile(`(?i),hcat://`)
	identifier     = regexp.MustCompile(`^[\pL\pN_][\pL\pN_$-]*$`)
)

// ParseURI reads a URI by Oozie's rules.
func ParseURI(s string) (URI, error) {
	malformed := func(cause string) (URI, error) {
		return URI{}, fmt.Errorf("%s %s; write hcat://host:port/db/table or hcat://host:port/db/table/k1=v1;k2=v2", s, cause)
	}
	head := servers.FindStringSubmatch(s)
	if head == nil || !strings.HasPrefix(s[len(head[0]):]+"/", "/") {
		return malformed("is not an hcat URI")
	}
	segments := strings.FieldsFunc(s[len(head[0]):], func(r rune) bool { return r == '/' })
	switch {
	case len(segments) < 2:
		return malformed("names no table")
	case len(segments) > 3:
		return malformed("has a / within its partition spec")
	}
	uri := URI{
		Authority: repeatedScheme.ReplaceAllString(head[1], ","),
		Table:     TableName{strings.ToLower(segments[0]), strings.ToLower(segments[1])},
	}
	err := uri.Table.check()
	if err == nil && len(segments) == 3 {
		uri.Spec, err = ParseSpec(segments[2])
	}
	if err != nil {
		return URI{}, err
	}
	return uri, nil
}

// check also keeps out what a metastore would read as a catalogue or a pattern.
func (n TableName) check() error {
	for _, name := range []string{n.DB, n.Table} {
		if !identifier.MatchString(name) {
			return fmt.Errorf("%q is not the name of a database or a table; write letters, digits and _", name)
		}
	}
	return nil
}

func (u URI) String() string {
	table := "hcat://" + u.Authority + "/" + u.Table.DB + "/" + u.Table.Table
	if len(u.Spec) == 0 {
		return table
	}
	return table + "/" + u.Spec.String()
}

// table returns the URI without its spec.
func (u URI) table() URI { return URI{Authority: u.Authority, Table: u.Table} }

// record returns the URI by which an effect names a partition of u's table. Since
// Hive allows any value, % / ; and = are written as %XX.
func (u URI) record(partition string) string {
	return u.table().String() + "/" + specOf(partition).join(";", "%/;=")
}

// parseRecord reads an effect's path.
func parseRecord(path string) (URI, error) {
	uri, err := ParseURI(path)
	uri.Spec = uri.Spec.unescaped()
	return uri, err
}
