// Package mailtest runs an SMTP server on the loopback interface, for tests.
package mailtest

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/mail"
)

// Unknown is a recipient that the server refuses.
const Unknown = "unknown@example.com"

// Delivery is a message as the server got it.
type Delivery struct {
	From       string
	Recipients []string
	Data       string
	Encrypted  bool
}

// Server takes messages from those who log in.
type Server struct {
	// Settings reach the server.
	Settings mail.Settings

	mu         sync.Mutex
	deliveries []Delivery
}

// Start serves until the test ends. mode is a value of [mail.Settings.TLS].
func Start(t *testing.T, mode string) *Server {
	t.Helper()
	donor := httptest.NewTLSServer(nil) // Its certificate is for 127.0.0.1.
	donor.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o666))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &Server{Settings: mail.Settings{
		Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, From: "howdah@example.com", User: "postman", Password: "rings-twice", TLS: mode, CA: ca,
	}}
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) { return &session{server: s, conn: conn}, nil }))
	switch config := (&tls.Config{Certificates: donor.TLS.Certificates}); mode {
	case mail.TLSNone:
		server.AllowInsecureAuth = true
	case mail.TLSImplicit:
		listener = tls.NewListener(listener, config)
	default:
		server.TLSConfig = config
	}
	go server.Serve(listener) //nolint:errcheck // It ends with the listener.
	t.Cleanup(func() { listener.Close() })
	return s
}

// Deliveries returns the messages so far.
func (s *Server) Deliveries() []Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.deliveries)
}

type session struct {
	server   *Server
	conn     *smtp.Conn
	loggedIn bool
	next     Delivery
}

func (s *session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.loggedIn = user == s.server.Settings.User && password == s.server.Settings.Password; !s.loggedIn {
			return &smtp.SMTPError{Code: 535, Message: "wrong password " + password} // As a careless server might.
		}
		return nil
	}), nil
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	if s.next.From = from; !s.loggedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	if to == Unknown {
		return &smtp.SMTPError{Code: 550, Message: "no such mailbox"}
	}
	s.next.Recipients = append(s.next.Recipients, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	s.next.Data = string(data)
	_, s.next.Encrypted = s.conn.TLSConnectionState()
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.deliveries = append(s.server.deliveries, s.next)
	return nil
}

func (s *session) Reset()        { s.next = Delivery{} }
func (s *session) Logout() error { return nil }
