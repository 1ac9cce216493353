package feed

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/howdah-project/howdah/history"
	"github.com/howdah-project/howdah/internal/notify"
)

// SignatureHeader holds "sha256=" and the body's HMAC, in hex.
const SignatureHeader = "X-Howdah-Signature"

const (
	webhookTimeout = 30 * time.Second
	// maxBody is below what web servers take by default. Only a single event can exceed it.
	maxBody = 512 << 10
	// maxReply is how much of a reply is read, so that its connection can be used again.
	maxReply = 16 << 10
)

// Webhook is a listener that posts events as JSON lines. A URL often holds a token, so
// no error has more of it than its host.
type Webhook struct {
	target *url.URL
	secret string
	client *http.Client
}

// NewWebhook returns a webhook that signs each body with secret, if there is one.
func NewWebhook(address, secret string) (*Webhook, error) {
	target, err := url.Parse(address)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return nil, errors.New("it must look like https://host/path")
	}
	return &Webhook{target, secret, &http.Client{
		Timeout: webhookTimeout,
		// A redirected POST may lose its body, and yet be answered with a success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Destination is the URL less its password and query, which may change while the receiver stays the same.
func (w *Webhook) Destination() string { return w.target.Host + w.target.Path }

// Listen implements [history.Listener].
func (w *Webhook) Listen(ctx context.Context, events []history.Event) error {
	var body bytes.Buffer
	lines := history.NewJSONWriter(&body)
	for _, event := range events {
		before := body.Len()
		err := lines.Write(event)
		if err == nil && before > 0 && body.Len() > maxBody {
			err = w.post(ctx, body.Next(before))
		}
		if err != nil {
			return err
		}
	}
	return w.post(ctx, body.Bytes())
}

func (w *Webhook) post(ctx context.Context, body []byte) error {
	// A copy, since the transport may read on after the reply has come.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.target.String(), bytes.NewReader(bytes.Clone(body)))
	if err != nil {
		return fmt.Errorf("the webhook's URL at %s is malformed; percent-encode its odd characters", w.target.Host)
	}
	request.Header.Set("Content-Type", "application/x-ndjson")
	if w.secret != "" {
		signature := hmac.New(sha256.New, []byte(w.secret))
		signature.Write(body)
		request.Header.Set(SignatureHeader, fmt.Sprintf("sha256=%x", signature.Sum(nil)))
	}
	response, err := w.client.Do(request)
	if err != nil {
		return fmt.Errorf("call %s: %w", w.target.Host, notify.Discreet(err))
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReply)
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %d, and not 2xx", w.target.Host, response.StatusCode)
	}
	return nil
}
