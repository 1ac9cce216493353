package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/service"
)

// call is one request, with the service as its caller sees it.
type call struct {
	service.Local
	ctx     context.Context
	w       http.ResponseWriter
	request *http.Request
	query   url.Values

	// unnamed says that a trusted caller has yet to say who they are.
	unnamed bool
	// streaming says that a part of the reply has gone out.
	streaming bool
	// facts are added to the request's line in the log.
	facts []any
}

// id overlooks the line end that a script may have left on it.
func (c *call) id() string { return strings.TrimSpace(c.request.PathValue("id")) }

// number reads a parameter, which if absent is 0.
func (c *call) number(name string) (int, error) {
	text := c.query.Get(name)
	n, err := strconv.Atoi(text)
	if text != "" && err != nil {
		return 0, invalid(codeParameterType, "%s takes a whole number, not %q", name, text)
	}
	return n, nil
}

// maxBody bounds every body but an upload's.
const maxBody = 8 << 20

// body reads the request's body, which must be of one of the given types. No
// browser's form can send any type that the API takes.
func (c *call) body(types ...string) ([]byte, error) {
	if err := c.expect(types...); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(http.MaxBytesReader(c.w, c.request.Body, maxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, fmt.Errorf("%w: a body may have %d MiB", service.ErrTooLarge, maxBody>>20)
	} else if err != nil {
		return nil, invalid(codeParameter, "the body cannot be read: %v", err)
	}
	return data, nil
}

func (c *call) expect(types ...string) error {
	if given, _, _ := mime.ParseMediaType(c.request.Header.Get("Content-Type")); !slices.Contains(types, given) {
		return invalid(codeContentType, "the body's type is %q; send it with Content-Type: %s", given, types[0])
	}
	return nil
}

// The types of bodies.
const (
	TypeJSON   = "application/json"
	TypeUpload = "application/gzip"
	typeXML    = "application/xml"
	typeLines  = "application/x-ndjson"
	typeText   = "text/plain"
	typeBytes  = "application/octet-stream"
	charset    = ";charset=UTF-8"
)

func (c *call) readXML() ([]byte, error) { return c.body(typeXML, "text/xml") }

func (c *call) readJSON(into any) error {
	data, err := c.body(TypeJSON)
	if err != nil {
		return err
	}
	if err := decodeStrictly(bytes.TrimPrefix(data, []byte("\uFEFF")), into); err != nil {
		return invalid(codeParameter, "the body is not the JSON that this call takes: %v", err)
	}
	return nil
}

// decodeStrictly refuses a field that it does not know: a rerun whose failedOnly is
// misspelled would delete and redo what had succeeded.
func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	switch mismatch, mistyped := errors.AsType[*json.UnmarshalTypeError](err); {
	case errors.Is(err, io.EOF):
		return errors.New("it is empty; send an object, if only {}")
	case mistyped && mismatch.Field == "properties":
		return errors.New(`write properties as {"NAME": {"value": "TEXT"}}`)
	case mistyped:
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "it"), mismatch.Value)
	case err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		return errors.New("there is text after the object")
	}
	return err
}

func (c *call) reply(status int, value any) error { return sendJSON(c.w, status, value) }

func sendJSON(w http.ResponseWriter, status int, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", TypeJSON+charset)
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // The client has left, and there is nobody to tell.
	return nil
}

// stream returns the writer of a reply that may be long. Until its first write, an error can still be sent instead.
func (c *call) stream(contentType string) io.Writer {
	c.w.Header().Set("Content-Type", contentType)
	return stream{c}
}

// StallLimit is how long a request or a reply may make no progress.
const StallLimit = 2 * time.Minute

type stream struct{ *call }

func (s stream) Write(p []byte) (int, error) {
	s.streaming = true
	s.extendDeadlines()
	return s.w.Write(p)
}

// extendDeadlines lets a transfer take any time, as long as it moves.
func (c *call) extendDeadlines() {
	control, deadline := http.NewResponseController(c.w), time.Now().Add(StallLimit)
	// These fail only for a connection that is closed, which the transfer then finds.
	_, _ = control.SetReadDeadline(deadline), control.SetWriteDeadline(deadline)
}
