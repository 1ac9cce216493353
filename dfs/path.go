package dfs

import (
	"errors"
	"path"
	"regexp"
	"strings"
)

// Path is a Hadoop path. It is not a URL: %, ?, # and spaces are ordinary characters.
type Path struct {
	// Scheme is lower-case. Scheme and Authority are empty where not written.
	Scheme, Authority string
	// Name is clean, and relative only if there is no scheme.
	Name string
}

var pathPrefix = regexp.MustCompile(`^(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://([^/]*))?`)

// ParsePath reads a path as org.apache.hadoop.fs.Path does.
func ParsePath(s string) (Path, error) {
	if s == "" {
		return Path{}, errors.New("the path is empty")
	}
	prefix := pathPrefix.FindStringSubmatch(s)
	p := Path{Scheme: strings.ToLower(prefix[1]), Authority: prefix[2], Name: s[len(prefix[0]):]}
	if p.Name == "" && strings.Contains(prefix[0], "//") {
		p.Name = "/"
	}
	if p.Scheme != "" && !p.IsAbs() {
		return Path{}, errors.New("the path " + s + " has a scheme but is not absolute; write " + p.Scheme + ":///path")
	}
	p.Name = path.Clean(p.Name)
	return p, nil
}

// LocalPath returns the path of an absolute name on this machine's disk.
func LocalPath(name string) Path { return Path{Scheme: "file", Name: path.Clean(name)} }

func (p Path) String() string {
	switch {
	case p.Scheme != "":
		return p.Scheme + "://" + p.Authority + p.Name
	case p.Authority != "":
		return "//" + p.Authority + p.Name
	}
	return p.Name
}

// IsAbs reports whether the name starts at the root.
func (p Path) IsAbs() bool { return path.IsAbs(p.Name) }

// IsLocal reports whether the scheme is that of the local disk.
func (p Path) IsLocal() bool { return p.Scheme == "file" }

// WithName returns another path on the same file system.
func (p Path) WithName(name string) Path { return Path{p.Scheme, p.Authority, name} }

// Join returns a path below p.
func (p Path) Join(segments ...string) Path {
	return p.WithName(path.Join(p.Name, path.Join(segments...)))
}

// Dir returns the folder that holds p.
func (p Path) Dir() Path { return p.WithName(path.Dir(p.Name)) }

// Qualify fills in what p leaves out from base: the scheme, the authority if the
// schemes agree, and the folder of a relative name.
func (p Path) Qualify(base Path) Path {
	if p.Scheme == "" {
		p.Scheme = base.Scheme
	}
	if !p.IsAbs() {
		return base.Join(p.Name)
	}
	if p.Authority == "" && p.Scheme == base.Scheme && !p.IsLocal() {
		p.Authority = base.Authority
	}
	return p
}

// MarshalText implements [encoding.TextMarshaler].
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. Empty text is the zero Path.
func (p *Path) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*p = Path{}
		return nil
	}
	*p, err = ParsePath(string(text))
	return err
}

// Within reports whether the clean absolute name is dir or lies below it.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}
