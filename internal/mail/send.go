package mail

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/workflows"
)

// SandboxFolder is where, in a sandbox, messages are written in place of being sent.
const SandboxFolder = ".mail"

// timeout is for the greeting and login, and again for the message.
const timeout = 2 * time.Minute

// Send carries out an email action; see [actions.EmailType].
func (s *Sender) Send(ctx context.Context, call actions.Call, email workflows.Email) error {
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	message, err := s.compose(ctx, call, email)
	if err != nil {
		return err
	}
	if call.Cluster.Sandbox != "" {
		return keep(message, filepath.Join(call.Cluster.Sandbox, SandboxFolder), call.ID)
	}
	// A server that takes the message and then hangs up has still taken it.
	if err = s.deliver(ctx, message); err == nil || message.IsDelivered() {
		return nil
	}
	advice := "check the recipients and the smtp settings"
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		advice = "give smtp-host as the certificate names it, and its authority as smtp-ca"
	}
	return actions.Errorf(codeSending, "send through %s: %s; %s",
		s.address(), secret.Set{}.Plus(s.settings.Password).Hide(err.Error()), advice)
}

func (s *Sender) address() string {
	return net.JoinHostPort(s.settings.Host, strconv.Itoa(s.settings.Port))
}

func (s *Sender) deliver(ctx context.Context, message *gomail.Msg) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The library heeds a context only while it connects, and leaves an IPv6 address without its brackets.
	dial := func(connecting context.Context, network, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(connecting, network, s.address())
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		if s.settings.TLS == TLSImplicit {
			return tls.Client(conn, s.tls), nil
		}
		return conn, nil
	}
	policy := map[string]gomail.TLSPolicy{
		TLSAuto: gomail.TLSOpportunistic, TLSStart: gomail.TLSMandatory, TLSImplicit: gomail.NoTLS, TLSNone: gomail.NoTLS,
	}[s.settings.TLS]
	options := []gomail.Option{
		gomail.WithPort(s.settings.Port), gomail.WithTimeout(timeout), gomail.WithDialContextFunc(dial),
		gomail.WithTLSPolicy(policy), gomail.WithTLSConfig(s.tls),
	}
	if s.settings.User != "" {
		options = append(options, gomail.WithUsername(s.settings.User), gomail.WithPassword(s.settings.Password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin))
	}
	client, err := gomail.NewClient(s.settings.Host, options...)
	if err != nil {
		return err
	}
	return client.DialAndSendWithContext(ctx, message)
}

// keep writes a message as a file. Blind copies show there, under a header of their own.
func keep(message *gomail.Msg, folder, id string) error {
	if blind := message.GetBccString(); len(blind) > 0 {
		message.SetGenHeader("X-Howdah-Bcc", blind...)
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return message.WriteToFile(filepath.Join(folder, id+".eml"))
}
