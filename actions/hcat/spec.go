package hcat

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Spec picks partitions by the values of some or all of their keys. No key
// appears twice.
type Spec []Pair

// Pair is a partition key, in lower case, and its value. Values are compared as
// text: 01 is not 1, whatever the key's type.
type Pair struct{ Key, Value string }

// ParseSpec reads "k1=v1;k2=v2" as Oozie's HCatURI does: empty pairs are skipped,
// and a repeated key keeps its last value.
func ParseSpec(s string) (Spec, error) {
	var spec Spec
	for pair := range strings.SplitSeq(s, ";") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, value, _ := strings.Cut(pair, "=")
		if key = strings.ToLower(strings.TrimSpace(key)); key == "" || value == "" || strings.Contains(value, "=") {
			return nil, fmt.Errorf("%q is not a partition key and its value; write key=value", pair)
		}
		spec = append(slices.DeleteFunc(spec, func(p Pair) bool { return p.Key == key }), Pair{key, value})
	}
	return spec, nil
}

func (s Spec) String() string { return s.join(";", "") }

// join writes the pairs with separator between them, and each byte of special as %XX.
func (s Spec) join(separator, special string) string {
	var b strings.Builder
	write := func(text string) {
		for _, c := range []byte(text) {
			if strings.IndexByte(special, c) >= 0 {
				fmt.Fprintf(&b, "%%%02X", c)
			} else {
				b.WriteByte(c)
			}
		}
	}
	for i, pair := range s {
		if i > 0 {
			b.WriteString(separator)
		}
		write(pair.Key)
		b.WriteByte('=')
		write(pair.Value)
	}
	return b.String()
}

// unescaped undoes the %XX of join.
func (s Spec) unescaped() Spec {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	plain := make(Spec, len(s))
	for i, pair := range s {
		plain[i] = Pair{unescape(pair.Key), unescape(pair.Value)}
	}
	return plain
}

// value returns the value of key, or "".
func (s Spec) value(key string) string {
	for _, pair := range s {
		if pair.Key == key {
			return pair.Value
		}
	}
	return ""
}

// values returns the value, or "", of each of keys.
func (s Spec) values(keys []string) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = s.value(key)
	}
	return values
}

// Keys returns the keys in order.
func (s Spec) Keys() []string {
	keys := make([]string, len(s))
	for i, pair := range s {
		keys[i] = pair.Key
	}
	return keys
}

// matches reports whether partition has every pair of s.
func (s Spec) matches(partition Spec) bool {
	return !slices.ContainsFunc(s, func(pair Pair) bool { return !slices.Contains(partition, pair) })
}
