package dfs_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
)

// These tests give the clients servers that misbehave as a real one cannot be made to.

// serve hands each connection to a new address to handle, until the test ends.
func serve(t *testing.T, handle func(net.Conn)) net.Listener {
	return serveAt(t, "127.0.0.1:0", handle)
}

func serveAt(t *testing.T, address string, handle func(net.Conn)) net.Listener {
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener
}

func deadAddress(t *testing.T) string {
	listener := serve(t, nil)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

func silentAddress(t *testing.T) string {
	return serve(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }).Addr().String()
}

// impatient returns the file system at uri, with short timeouts and one retry.
func impatient(t *testing.T, uri string) dfs.FS {
	fsys, _ := resolve(t, newMounts(t, dfs.Options{User: "ada"}, properties{
		"ipc.client.connect.max.retries": "1", "ipc.client.rpc-timeout.ms": "500", "dfs.client.socket-timeout": "500",
	}), uri)
	return fsys
}

func TestNoAnswerIsUnavailable(t *testing.T) {
	for _, scheme := range []string{"hdfs", "webhdfs"} {
		for kind, address := range map[string]string{"dead": deadAddress(t), "silent": silentAddress(t)} {
			t.Run(scheme+"/"+kind, func(t *testing.T) {
				t.Parallel()
				fsys := impatient(t, scheme+"://"+address)
				_, statErr := fsys.Stat(t.Context(), "/f")
				_, openErr := fsys.Open(t.Context(), "/f")
				for _, err := range []error{statErr, openErr, dfs.WriteFile(t.Context(), fsys, "/f", nil, 0o666)} {
					require.ErrorIs(t, err, dfs.ErrUnavailable)
					require.ErrorContains(t, err, address)
				}
			})
		}
	}
}

func TestAContextEndsTheWait(t *testing.T) {
	for _, scheme := range []string{"hdfs", "webhdfs"} {
		fsys, _ := resolve(t, newMounts(t, dfs.Options{User: "ada"}, nil), scheme+"://"+silentAddress(t))
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := fsys.Open(ctx, "/f")
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
	}
}

// webServer returns the address of an HTTP server.
func webServer(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.Listener.Addr().String()
}

func TestTheWrongPort(t *testing.T) {
	address := webServer(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") })
	greeter := serve(t, func(conn net.Conn) {
		fmt.Fprint(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
	})
	for _, uri := range []string{"webhdfs://" + address, "hdfs://" + greeter.Addr().String()} {
		fsys := impatient(t, uri)
		_, err := fsys.Stat(t.Context(), "/f")
		require.ErrorContains(t, err, "check the port")
		require.ErrorContains(t, fsys.Rename(t.Context(), "/f", "/g"), "check the port")
	}
}

func TestWebHDFSRepeatsOnlyWhatIsSafe(t *testing.T) {
	var requests atomic.Int32
	fsys := impatient(t, "webhdfs://"+webServer(t, func(http.ResponseWriter, *http.Request) {
		requests.Add(1)
		panic(http.ErrAbortHandler)
	}))
	require.ErrorIs(t, fsys.MkdirAll(t.Context(), "/d", 0o777), dfs.ErrUnavailable)
	assert.EqualValues(t, 2, requests.Swap(0))
	require.ErrorIs(t, fsys.Rename(t.Context(), "/a", "/b"), dfs.ErrUnavailable)
	require.ErrorIs(t, fsys.RemoveAll(t.Context(), "/a"), dfs.ErrUnavailable)
	assert.EqualValues(t, 2, requests.Load())
}

func TestWebHDFSWantsKerberos(t *testing.T) {
	fsys := impatient(t, "webhdfs://"+webServer(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	_, err := fsys.Stat(t.Context(), "/")
	require.ErrorIs(t, err, fs.ErrPermission)
	require.ErrorContains(t, err, "Kerberos")
}

func TestAFailedTransferHidesItsURL(t *testing.T) {
	partial := func(then func(*http.Request)) string {
		return webServer(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "10")
			fmt.Fprint(w, "half")
			w.(http.Flusher).Flush()
			then(r)
			panic(http.ErrAbortHandler)
		})
	}
	ended := make(chan struct{})
	dataNodes := map[string]string{
		"dead":      deadAddress(t),
		"silent":    silentAddress(t),
		"cut short": partial(func(*http.Request) {}),
		"stalled":   partial(func(*http.Request) { <-ended }),
		"failing":   webServer(t, func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.String(), http.StatusBadGateway) }),
	}
	t.Cleanup(func() { close(ended) })
	for name, dataNode := range dataNodes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fsys := impatient(t, "webhdfs://"+webServer(t, func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.URL.RawQuery, "GETFILESTATUS") {
					http.Error(w, `{"RemoteException":{"exception":"FileNotFoundException"}}`, http.StatusNotFound)
					return
				}
				http.Redirect(w, r, "http://"+dataNode+"/webhdfs/v1/f?delegation=secret", http.StatusTemporaryRedirect)
			}))
			_, readErr := dfs.ReadFile(t.Context(), fsys, "/f", 100)
			require.ErrorIs(t, readErr, dfs.ErrUnavailable)
			writeErr := dfs.WriteFile(t.Context(), fsys, "/f", []byte("x"), 0o666)
			require.Error(t, writeErr)
			assert.NotContains(t, readErr.Error()+writeErr.Error(), "secret")
		})
	}
}
