package cli

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/howdah-project/howdah/internal/auth"
	"github.com/howdah-project/howdah/internal/client"
	"github.com/howdah-project/howdah/internal/home"
	"github.com/howdah-project/howdah/internal/server"
)

// remote is a server, as a command reaches it.
type remote struct {
	*client.Client
	// own is set if it is this state folder's, and so on this machine.
	own *server.Record
}

// remote returns the server that the settings name, or else this state folder's, or
// else the one at the default address.
func (c *cli) remote() (*remote, error) {
	record, err := server.Find(home.Home(c.settings.Home))
	running := err == nil
	named := c.settings.URL
	switch {
	case named == "" && !running && !errors.Is(err, server.ErrNoServer):
		return nil, err
	case named == "" && !running:
		named = "http://" + server.DefaultAddress
	case running && (named == "" || sameServer(named, record.URL)):
		return &remote{client.New(c.ownServer()), &record}, nil
	}
	options := c.clientOptions()
	options.Locate = func() (client.Endpoint, error) { return client.Endpoint{URL: named, Token: c.settings.Token}, nil }
	if c.settings.TLSCA != "" {
		pem, err := os.ReadFile(c.settings.TLSCA)
		if err != nil {
			return nil, fmt.Errorf("read tls-ca: %w", err)
		}
		if options.TLS = (&tls.Config{RootCAs: x509.NewCertPool()}); !options.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s, the setting tls-ca, holds no certificate in PEM", c.settings.TLSCA)
		}
	}
	return &remote{Client: client.New(options)}, nil
}

func (c *cli) clientOptions() client.Options {
	return client.Options{User: caller(), Waiting: func(error) { c.say("The server has gone away; waiting for it to come back.") }}
}

// ownServer is the only way in which the admin's token is sent: to the address that
// the folder's server has recorded, while that server lives.
func (c *cli) ownServer() client.Options {
	h, options := home.Home(c.settings.Home), c.clientOptions()
	options.Direct = true
	options.Locate = func() (endpoint client.Endpoint, err error) {
		record, err := server.Find(h)
		if endpoint = (client.Endpoint{URL: record.URL, Token: c.settings.Token}); err == nil && endpoint.Token == "" {
			endpoint.Token, err = auth.AdminToken(h)
		}
		return endpoint, err
	}
	// Its certificate need not name loopback, so instead it must be the very one that was recorded.
	options.TLS = &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		record, err := server.Find(h)
		if err == nil && !bytes.Equal(state.PeerCertificates[0].Raw, record.Certificate) {
			err = errors.New("its certificate is not that of this state folder's server")
		}
		return err
	}}
	return options
}

// sameServer takes localhost for the recorded loopback address, which is then the one used.
func sameServer(named, recorded string) bool {
	return named == recorded || strings.Replace(named, "//localhost:", "//127.0.0.1:", 1) == recorded
}

// serverRoot drops the /oozie that Oozie's own URLs end in.
func serverRoot(written string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(written))
	// The text is not repeated, since it may hold a password.
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", errors.New("the server's URL must look like https://host:11000/oozie; a token goes in HOWDAH_TOKEN")
	}
	u.Path = apiSuffix.ReplaceAllString(u.Path, "")
	return u.String(), nil
}

var apiSuffix = regexp.MustCompile(`(/oozie(/v\d)?)?/*$`)
