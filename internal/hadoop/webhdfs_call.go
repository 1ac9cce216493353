package hadoop

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
)

// webOp is an operation of WebHDFS.
type webOp struct {
	method, name string
	// result is the key of the answer in the JSON reply, if there is one.
	result string
	// once marks what must not be sent again after a lost reply: WebHDFS has no retry cache.
	once bool
}

var (
	opStatus         = webOp{method: http.MethodGet, name: "GETFILESTATUS", result: "FileStatus"}
	opList           = webOp{method: http.MethodGet, name: "LISTSTATUS_BATCH", result: "DirectoryListing"}
	opSummary        = webOp{method: http.MethodGet, name: "GETCONTENTSUMMARY", result: "ContentSummary"}
	opDefaults       = webOp{method: http.MethodGet, name: "GETSERVERDEFAULTS", result: "FsServerDefaults"}
	opTrashRoot      = webOp{method: http.MethodGet, name: "GETTRASHROOT", result: "Path"}
	opOpen           = webOp{method: http.MethodGet, name: "OPEN"}
	opCreate         = webOp{method: http.MethodPut, name: "CREATE"} // the NameNode only redirects
	opMkdirs         = webOp{method: http.MethodPut, name: "MKDIRS", result: "boolean"}
	opRename         = webOp{method: http.MethodPut, name: "RENAME", once: true}
	opDelete         = webOp{method: http.MethodDelete, name: "DELETE", result: "boolean", once: true}
	opSetPermission  = webOp{method: http.MethodPut, name: "SETPERMISSION"}
	opSetOwner       = webOp{method: http.MethodPut, name: "SETOWNER"}
	opSetTimes       = webOp{method: http.MethodPut, name: "SETTIMES"}
	opSetReplication = webOp{method: http.MethodPut, name: "SETREPLICATION", result: "boolean"}
)

type webCall struct {
	op     webOp
	name   string
	params url.Values // in lower case, or the NameNode unescapes their values twice
}

var errNotWebHDFS = errors.New("the reply is not that of WebHDFS; check the port")

// ask returns the result of a call.
func ask[T any](ctx context.Context, w *WebHDFS, call webCall) (result T, err error) {
	err = w.call(ctx, call, func(response *http.Response) error {
		body, err := w.readReply(response)
		if err != nil {
			return &networkError{err: err, final: call.op.once}
		}
		var reply map[string]json.RawMessage
		if json.Unmarshal(body, &reply) != nil || json.Unmarshal(reply[call.op.result], &result) != nil {
			return errNotWebHDFS
		}
		return nil
	})
	return result, err
}

// tell makes a call that has no result.
func (w *WebHDFS) tell(ctx context.Context, call webCall) error {
	return w.call(ctx, call, func(response *http.Response) error {
		response.Body.Close()
		if response.StatusCode != http.StatusOK || response.ContentLength > 0 {
			return errNotWebHDFS
		}
		return nil
	})
}

// call gives the active NameNode's response, unless it is a refusal, to accept,
// which must close the body.
func (w *WebHDFS) call(ctx context.Context, call webCall, accept func(*http.Response) error) error {
	query := url.Values{"op": {call.op.name}, "user.name": {w.user}}
	maps.Copy(query, call.params)
	// Servers differ on what + and ; mean in a path, so all but the slashes is escaped.
	escaped := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(call.name))
	return w.service.do(ctx, func(address string) error {
		var sent atomic.Bool
		traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
		request, err := http.NewRequestWithContext(traced, call.op.method, w.scheme+"://"+address+"/webhdfs/v1"+escaped+"?"+query.Encode(), nil)
		if err != nil {
			return fmt.Errorf("%s is not a valid address", address)
		}
		response, err := w.exchange(request) //nolint:bodyclose // accept closes it
		if lost, ok := errors.AsType[*networkError](err); ok && call.op.once && sent.Load() {
			lost.final = true
		}
		if err != nil {
			return err
		}
		return accept(response)
	})
}

// exchange makes one request and turns a refusal into an error. It follows no
// redirect, and no error holds the URL, which may carry a token.
func (w *WebHDFS) exchange(request *http.Request) (*http.Response, error) {
	response, err := w.transport.RoundTrip(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fmt.Errorf("%s: %w; name the cluster's certificate authority in SSL_CERT_FILE", request.URL.Host, err)
	}
	if err != nil {
		return nil, &networkError{err: err}
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	var reply struct {
		RemoteException struct{ Exception, Message string }
	}
	if body, err := w.readReply(response); err == nil && json.Unmarshal(body, &reply) == nil && reply.RemoteException.Exception != "" {
		return nil, newRemoteError(reply.RemoteException.Exception, reply.RemoteException.Message)
	}
	status := fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return nil, &RemoteError{"AuthenticationException", request.URL.Host + " wants Kerberos, and Howdah has only simple authentication"}
	case response.StatusCode >= http.StatusInternalServerError:
		return nil, &networkError{err: errors.New(status)}
	}
	return nil, fmt.Errorf("%s answered %s; check the port, and that WebHDFS is enabled", request.URL.Host, status)
}

// readReply reads and closes a body that is not a file's content.
func (w *WebHDFS) readReply(response *http.Response) ([]byte, error) {
	body := w.download(response)
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, maxFrame))
}
