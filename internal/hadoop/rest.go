package hadoop

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// REST calls the JSON services of Hadoop's daemons as one user. It never
// repeats a call or follows a redirect. It is safe for concurrent use.
type REST struct {
	user   string
	client *http.Client
}

// NewREST returns a client that gives a call 3 s to connect and 30 s in all.
func NewREST(user string) *REST {
	return &REST{user: user, client: &http.Client{
		Timeout:       30 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
			MaxIdleConns:        64,
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     5 * time.Second, // Hadoop's servers hang up after 10
		},
	}}
}

// HTTPError is a reply other than the JSON that was asked for.
type HTTPError struct {
	// Status is 2xx if the call seemed to succeed, but the reply has the wrong form.
	Status int
	// Reason is the server's own explanation, if it gave one, else the status in words.
	Reason string
	// Location is the target of a redirect.
	Location string
}

func (e *HTTPError) Error() string { return e.Reason }

// HTTPStatus returns the status of the [HTTPError] in err, or 0.
func HTTPStatus(err error) int {
	if reply, ok := errors.AsType[*HTTPError](err); ok {
		return reply.Status
	}
	return 0
}

// Call sends request as JSON, and decodes the answer into reply. A nil request
// is no body, and a nil reply asks for status 202, "accepted". The error is
// ctx's, an [*HTTPError], or matches [ErrUnreachable].
func (r *REST) Call(ctx context.Context, method string, target url.URL, request, reply any) error {
	const maxReply = 256 << 20
	var sent []byte
	if request != nil {
		var err error
		if sent, err = json.Marshal(request); err != nil {
			return err
		}
	}
	call, err := r.newRequest(ctx, method, target, sent)
	if err != nil {
		return err
	}
	call.Header.Set("Accept", "application/json")
	call.Header.Set("Content-Type", "application/json")
	response, err := r.client.Do(call)
	if err != nil {
		return unanswered(ctx, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return unanswered(ctx, err)
	}
	switch status := response.StatusCode; {
	case status == http.StatusAccepted && reply == nil:
		return nil
	case status >= http.StatusMultipleChoices:
		return &HTTPError{Status: status, Reason: reasonIn(body, "HTTP "+response.Status), Location: response.Header.Get("Location")}
	case reply == nil || json.Unmarshal(body, reply) != nil:
		return &HTTPError{Status: status, Reason: reasonIn(body, "its reply is not the expected JSON")}
	}
	return nil
}

func (r *REST) newRequest(ctx context.Context, method string, target url.URL, body []byte) (*http.Request, error) {
	query := target.Query()
	query.Set("user.name", r.user)
	target.RawQuery = query.Encode()
	call, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err == nil {
		call.Header.Set("X-XSRF-Header", "howdah") // sites that guard against request forgery demand it
	}
	return call, err
}

func unanswered(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if call, ok := errors.AsType[*url.Error](err); ok {
		err = call.Err
	}
	return &networkError{err: errors.New(describe(err))}
}

// reasonIn finds the explanation in a body: an exception's message, or plain text.
func reasonIn(body []byte, otherwise string) string {
	const maxReason = 1000
	text := strings.TrimSpace(string(body))
	var exception struct{ RemoteException struct{ Message string } }
	if json.Unmarshal(body, &exception) == nil {
		text = exception.RemoteException.Message
	}
	text, _, _ = strings.Cut(strings.TrimPrefix(text, "java.lang.Exception: "), "\n")
	if text == "" || strings.ContainsAny(text[:1], "<{") {
		return otherwise
	}
	return strings.ToValidUTF8(strings.TrimSpace(text[:min(len(text), maxReason)]), "")
}

// List is an array in Hadoop's JSON, which may write one of a single item as that item.
type List[T any] []T

// UnmarshalJSON implements [json.Unmarshaler].
func (l *List[T]) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		*l = make(List[T], 1)
		return json.Unmarshal(data, &(*l)[0])
	}
	return json.Unmarshal(data, (*[]T)(l))
}
