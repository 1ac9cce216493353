// Package git clones repositories with the machine's git program.
package git

import (
	"errors"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"
)

// Protocol is git's name for a way to reach a repository.
type Protocol string

// The protocols that a clone may use.
const (
	File  Protocol = "file"
	SSH   Protocol = "ssh"
	HTTP  Protocol = "http"
	HTTPS Protocol = "https"
	Git   Protocol = "git"
)

// Repository is an address that git cannot take for an option or a command.
type Repository struct {
	Protocol Protocol
	// URI has no credentials, and may be shown.
	URI string
	// Secrets are the credentials, as they were written and as they are sent.
	Secrets []string

	origin string
	login  *url.Userinfo
}

// errAddress does not repeat the address, whose password could not be found.
var errAddress = errors.New("it is not a repository's address; write an https, http, ssh, git or file URL with no query " +
	"(percent-encode a password, and give none for ssh), user@host:path, or an absolute path")

var (
	shortSSH = regexp.MustCompile(`^(\w[\w.-]*@)?\w[\w.-]*:[^:@-][^@]*$`)
	safeName = regexp.MustCompile(`^(\w[\w.@:-]*|::[\da-fA-F:.]+)$`)
)

// Parse reads the address of a repository.
func Parse(text string) (Repository, error) {
	switch {
	case strings.ContainsFunc(text, unicode.IsControl):
		return Repository{}, errAddress
	case path.IsAbs(text):
		return Repository{Protocol: File, URI: text}, nil
	case strings.HasPrefix(text, "file:/") && !strings.HasPrefix(text, "file://"): // As Java writes it.
		return Parse("file://" + strings.TrimPrefix(text, "file:"))
	case !strings.Contains(text, "://") && shortSSH.MatchString(text):
		return Repository{Protocol: SSH, URI: text}, nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Opaque != "" || strings.ContainsAny(text, "?#") {
		return Repository{}, errAddress
	}
	r := Repository{Protocol: Protocol(u.Scheme)}
	password, hasPassword := u.User.Password()
	valid := safeName.MatchString(u.Hostname())
	switch r.Protocol {
	case File:
		valid = u.Host == "" && u.User == nil && path.IsAbs(u.Path)
	case SSH, Git:
		valid = valid && !hasPassword && (u.User == nil || safeName.MatchString(u.User.Username()))
	case HTTP, HTTPS:
		valid = valid && !strings.ContainsFunc(u.User.Username()+password, unicode.IsControl)
		if u.User != nil {
			r.Secrets = secrets(text, u.User)
			r.origin, r.login, u.User = u.Scheme+"://"+u.Host, u.User, nil
		}
	default:
		valid = false
	}
	if r.URI = u.String(); !valid {
		return Repository{}, errAddress
	}
	return r, nil
}

// secrets returns the password or, if a token stands in the user's place, that.
func secrets(text string, login *url.Userinfo) []string {
	authority := strings.Split(text, "/")[2]
	user, written, _ := strings.Cut(authority[:strings.LastIndex(authority, "@")], ":")
	if password, _ := login.Password(); password != "" && password != "x-oauth-basic" {
		return []string{written, password}
	}
	return []string{user, login.Username()}
}
