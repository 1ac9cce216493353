// Package mail sends the messages of email actions over SMTP.
package mail

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	netmail "net/mail"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// The values of [Settings.TLS].
const (
	// TLSAuto uses STARTTLS whenever it is offered, and demands it before a password goes to another host.
	TLSAuto     = "auto"
	TLSStart    = "starttls"
	TLSImplicit = "implicit"
	TLSNone     = "none"
)

// Settings are the operator's. A zero field has its default.
type Settings struct {
	Host           string
	Port           int
	From           string
	User, Password string
	TLS            string
	// CA is a PEM file of the authorities to trust, in place of the system's.
	CA string
	// MaxAttachments is the size of all of a message's attachments, such as "25MiB". "0" forbids them.
	MaxAttachments string
}

var defaults = Settings{Host: "localhost", Port: 25, From: "oozie@localhost", TLS: TLSAuto, MaxAttachments: "25MiB"}

// Or fills in what s leaves out from weaker. A login is never taken to another host than its own.
func (s Settings) Or(weaker Settings) Settings {
	if s.Host == "" || s.Host == weaker.Host {
		s.User, s.Password = cmp.Or(s.User, weaker.User), cmp.Or(s.Password, weaker.Password)
	}
	s.Host, s.Port, s.From = cmp.Or(s.Host, weaker.Host), cmp.Or(s.Port, weaker.Port), cmp.Or(s.From, weaker.From)
	s.TLS, s.CA, s.MaxAttachments = cmp.Or(s.TLS, weaker.TLS), cmp.Or(s.CA, weaker.CA), cmp.Or(s.MaxAttachments, weaker.MaxAttachments)
	return s
}

// FromOozie reads the oozie.email keys of an oozie-site.xml. Those that get is not asked for have no effect.
func FromOozie(get func(key string) string) Settings {
	value := func(key string) string { return get("oozie.email." + key) }
	s := Settings{Host: value("smtp.host"), From: value("from.address")}
	if port := value("smtp.port"); port != "" {
		number, _ := strconv.Atoi(port)
		s.Port = cmp.Or(number, -1) // New refuses it.
	}
	if strings.EqualFold(value("smtp.auth"), "true") {
		s.User, s.Password = value("smtp.username"), value("smtp.password")
	}
	if strings.EqualFold(value("attachment.enabled"), "false") {
		s.MaxAttachments = "0"
	}
	return s
}

// Sender sends messages. It is safe for concurrent use.
type Sender struct {
	settings       Settings
	from           *netmail.Address
	tls            *tls.Config
	maxAttachments int64
	// turns bounds the connections to the server, and the messages in memory.
	turns chan struct{}
}

const maxConcurrent = 8

// New checks the settings, and contacts nothing.
func New(s Settings) (*Sender, error) {
	s = s.Or(defaults)
	local := slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, s.Host)
	from, fromErr := netmail.ParseAddress(s.From)
	limit, limitErr := humanize.ParseBytes(s.MaxAttachments)
	switch {
	case fromErr != nil:
		return nil, fmt.Errorf("smtp-from is %q; give an address such as howdah@example.com", s.From)
	case limitErr != nil || limit > math.MaxInt32:
		return nil, fmt.Errorf("max-attachments is %q; give a size under 2GiB, such as 25MiB", s.MaxAttachments)
	case s.Port < 1 || s.Port > math.MaxUint16:
		return nil, errors.New("smtp-port (oozie.email.smtp.port) is not a port; give a number from 1 to 65535")
	case !slices.Contains([]string{TLSAuto, TLSStart, TLSImplicit, TLSNone}, s.TLS):
		return nil, fmt.Errorf("smtp-tls is %q; give auto, starttls, implicit or none", s.TLS)
	case s.User == "" && s.Password != "":
		return nil, errors.New("smtp-password is set without smtp-user; give both")
	case s.User != "" && !local && s.TLS == TLSNone:
		return nil, fmt.Errorf("with smtp-tls none, the password would go to %s in clear; give starttls or implicit", s.Host)
	case s.User != "" && !local && s.TLS == TLSAuto:
		s.TLS = TLSStart
	}
	config := &tls.Config{ServerName: s.Host, MinVersion: tls.VersionTLS12}
	if s.CA != "" {
		pem, err := os.ReadFile(s.CA)
		if err != nil {
			return nil, fmt.Errorf("read smtp-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("smtp-ca %s holds no certificate; give a PEM file", s.CA)
		}
	}
	return &Sender{s, from, config, int64(limit), make(chan struct{}, maxConcurrent)}, nil
}
