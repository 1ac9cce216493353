// Package hadoop speaks to a Hadoop cluster: it reads the site files, and has
// clients for Hadoop's RPC, with tokens, its JSON services, the NameNode and WebHDFS.
package hadoop

import (
	"iter"
	"maps"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"
)

// Conf holds the properties of a cluster's site files, without Hadoop's built-in
// defaults. The zero Conf is empty. It never changes once made.
type Conf struct{ values map[string]string }

// NewConf returns the given properties with their variables expanded.
func NewConf(raw map[string]string) Conf {
	values := make(map[string]string, len(raw))
	for key, value := range raw {
		values[key] = expand(value, raw)
	}
	return Conf{values}
}

// Get returns a property's value, or "" if it is not set.
func (c Conf) Get(key string) string { return c.values[key] }

// Lookup returns a property's value and whether it is set.
func (c Conf) Lookup(key string) (string, bool) {
	value, ok := c.values[key]
	return value, ok
}

// All yields every property, sorted by key.
func (c Conf) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, key := range slices.Sorted(maps.Keys(c.values)) {
			if !yield(key, c.values[key]) {
				return
			}
		}
	}
}

// First returns the first of some properties that is not blank, trimmed, or "".
func (c Conf) First(keys ...string) string {
	for _, key := range keys {
		if value := strings.TrimSpace(c.values[key]); value != "" {
			return value
		}
	}
	return ""
}

// List returns the items of a comma-separated property.
func (c Conf) List(key string) []string {
	return strings.Fields(strings.ReplaceAll(c.values[key], ",", " "))
}

var (
	variable    = regexp.MustCompile(`\$\{([^}$ ]+)\}`)
	envVariable = regexp.MustCompile(`^env\.(.+?)(?:(:?-)(.*))?$`)
)

// expand follows Configuration.substituteVars: the innermost variable goes first,
// and the first that is unbound ends the work. Where Hadoop throws, after 20
// substitutions, the value stays as written.
func expand(value string, raw map[string]string) string {
	const maxSubstitutions = 20
	expanded := value
	for range maxSubstitutions + 1 {
		span := variable.FindStringSubmatchIndex(expanded)
		if span == nil {
			return expanded
		}
		bound, ok := lookUpVariable(expanded[span[2]:span[3]], raw)
		if !ok {
			return expanded
		}
		expanded = expanded[:span[0]] + bound + expanded[span[1]:]
	}
	return value
}

// lookUpVariable knows env.NAME, env.NAME-default, env.NAME:-default, the
// properties, and of Java's system properties user.name and user.home.
func lookUpVariable(name string, raw map[string]string) (string, bool) {
	if parts := envVariable.FindStringSubmatch(name); parts != nil {
		value, set := os.LookupEnv(parts[1])
		if parts[2] == "-" && !set || parts[2] == ":-" && value == "" {
			return parts[3], true
		}
		if set {
			return value, true
		}
	}
	if name == "user.name" || name == "user.home" {
		if me, err := user.Current(); err == nil {
			return map[string]string{"user.name": me.Username, "user.home": me.HomeDir}[name], true
		}
	}
	value, ok := raw[name]
	return value, ok
}
