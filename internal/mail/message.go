package mail

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"mime"
	"path"
	"strings"
	"unicode"

	gomail "github.com/wneessen/go-mail"

	"github.com/howdah-project/howdah/actions"
	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/workflows"
)

// Oozie's codes for the email action.
const (
	codeNoRecipient = "EM001"
	codeAddress     = "EM004"
	codeMessage     = "EM005"
	codeSending     = "EM007"
	codeAttachment  = "EM008"
)

// attachmentsOff ends the body of a message that has lost its attachments, as a note does in Oozie.
const attachmentsOff = "\n\n(The attachments were left out: this server does not send any.)"

func (s *Sender) compose(ctx context.Context, call actions.Call, email workflows.Email) (*gomail.Msg, error) {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(s.from)
	domain := s.from.Address[strings.LastIndex(s.from.Address, "@"):]
	if err := address(message, email, domain); err != nil {
		return nil, err
	}
	// The same for every attempt, so that a message which is sent twice can be recognised.
	message.SetMessageIDWithValue(fmt.Sprintf("%.16x%s", sha256.Sum256([]byte(call.ID)), domain))
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.Subject(strings.Join(strings.FieldsFunc(email.Subject, unicode.IsControl), " "))

	kind, parameters, err := mime.ParseMediaType(cmp.Or(email.ContentType, "text/plain"))
	if err != nil || !strings.Contains(kind, "/") || strings.HasPrefix(kind, "multipart/") {
		return nil, actions.Errorf(codeMessage, "the <content_type> %q cannot be that of a body; give one such as text/plain or text/html", email.ContentType)
	}
	delete(parameters, "charset") // The body is sent as UTF-8, and labelled so.
	if s.maxAttachments == 0 && len(email.Attachments) > 0 {
		email.Body, email.Attachments = email.Body+attachmentsOff, nil
	}
	message.SetBodyString(gomail.ContentType(mime.FormatMediaType(kind, parameters)), email.Body)

	room := s.maxAttachments
	for _, written := range email.Attachments {
		content, err := readAttachment(ctx, call, written, room)
		if err == nil {
			err = message.AttachReader(path.Base(written), bytes.NewReader(content))
		}
		if errors.Is(err, dfs.ErrTooLarge) {
			err = fmt.Errorf("the attachments come to more than %s; send the path instead, or raise max-attachments", s.settings.MaxAttachments)
		}
		if err != nil {
			return nil, actions.Errorf(codeAttachment, "attach %s: %w", written, err)
		}
		room -= int64(len(content))
	}
	return message, nil
}

// address gives a bare name, such as "ops", the sender's domain.
func address(message *gomail.Msg, email workflows.Email, domain string) error {
	if len(email.To) == 0 {
		return actions.Errorf(codeNoRecipient, "<to> is empty; name a recipient")
	}
	for element, list := range map[string]struct {
		add     func(string) error
		entries []string
	}{"to": {message.AddTo, email.To}, "cc": {message.AddCc, email.CC}, "bcc": {message.AddBcc, email.BCC}} {
		for _, entry := range list.entries {
			if !strings.Contains(entry, "@") {
				entry += domain
			}
			if err := list.add(entry); err != nil {
				return actions.Errorf(codeAddress, "<%s> must be addresses with commas between them: %w", element, err)
			}
		}
	}
	return nil
}

// readAttachment never reads the engine's disk. A sandbox's own files stand for a cluster's.
func readAttachment(ctx context.Context, call actions.Call, written string, limit int64) ([]byte, error) {
	file, err := call.Locate(written)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.ToLower(written), "file:") || file.IsLocal() && (call.Cluster.Sandbox == "" || file.Authority != "") {
		return nil, errors.New("a local file cannot be attached; put it on the cluster, and give its path there")
	}
	fsys, name, err := call.Cluster.Files.Resolve(file)
	if err != nil {
		return nil, err
	}
	return dfs.ReadFile(ctx, fsys, name, limit)
}
