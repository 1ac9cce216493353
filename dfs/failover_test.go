//go:build cluster

package dfs_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/dfs/dfstest"
	"github.com/howdah-project/howdah/internal/hadoop"
	"github.com/howdah-project/howdah/internal/testcluster"
)

// nameNode is the RPC and WebHDFS addresses of one member of a name service.
type nameNode struct{ rpc, web string }

var (
	active  = nameNode{rpcAddress, webAddress}
	standby = nameNode{"localhost:8021", "localhost:9871"}
)

// nameService returns site files that call members "ha".
func nameService(members ...nameNode) properties {
	site := properties{}
	for i, member := range members {
		id := "nn" + strconv.Itoa(i)
		site["dfs.ha.namenodes.ha"] += id + ","
		site["dfs.namenode.rpc-address.ha."+id], site["dfs.namenode.http-address.ha."+id] = member.rpc, member.web
	}
	return site
}

func TestFindsTheActiveNameNode(t *testing.T) {
	for scheme := range protocols {
		dead := nameNode{deadAddress(t), deadAddress(t)}
		_, dir := testcluster.Scratch(t)
		fsys := reach(t, scheme+"://ha", nameService(dead, standby, active))
		dfstest.Seed(t, fsys, dir.Name, dfstest.Tree{"d/f": "x"})
		assert.Equal(t, dfstest.Tree{"d/f": "x"}, dfstest.Dump(t, fsys, dir.Name))

		site := nameService(dead, standby)
		site["dfs.client.failover.max.attempts"] = "1"
		err := reach(t, scheme+"://ha", site).Rename(t.Context(), "/a", "/b")
		require.ErrorIs(t, err, dfs.ErrUnavailable)
		require.ErrorContains(t, err, "connection refused")
		require.ErrorContains(t, err, "it is a standby", "start it with: testdata/cluster/cluster up standby")
	}
}

// commandStandby sends the standby NameNode an administrator's call.
func commandStandby(t *testing.T, protocol, method string, request hadoop.Message) {
	service := &hadoop.Service{Name: "the standby", Addresses: []string{standby.rpc}, CallTimeout: time.Minute}
	rpc := hadoop.NewRPC(service, protocol, testcluster.User(t))
	defer rpc.Close()
	_, err := rpc.Call(context.WithoutCancel(t.Context()), method, request)
	require.NoError(t, err)
}

func TestWaitsForAFailoverAndNotForSafeMode(t *testing.T) {
	transition := func(state string) {
		commandStandby(t, "org.apache.hadoop.ha.HAServiceProtocol", "transitionTo"+state, hadoop.Message{}.WithBytes(1, hadoop.Message{}.WithUint(1, 0)))
	}
	const leave, enter = 1, 2
	safeMode := func(action uint64) {
		commandStandby(t, hadoop.ClientProtocol, "setSafeMode", hadoop.Message{}.WithUint(1, action))
	}
	for scheme := range protocols {
		t.Run(scheme, func(t *testing.T) {
			rounds := make(chan struct{}, 100)
			failing := serve(t, func(net.Conn) { rounds <- struct{}{} }).Addr().String()
			fsys := reach(t, scheme+"://ha", nameService(nameNode{failing, failing}, standby))
			done := make(chan error)
			go func() { done <- fsys.MkdirAll(t.Context(), "/failover", 0o777) }()
			<-rounds
			<-rounds
			transition("Active")
			defer transition("Standby")
			require.NoError(t, <-done)

			safeMode(enter)
			defer safeMode(leave)
			err := fsys.RemoveAll(t.Context(), "/failover")
			require.ErrorIs(t, err, dfs.ErrUnavailable)
			require.ErrorContains(t, err, "safe mode")
		})
	}
}

// writerFunc watches the bytes that pass one way through a proxy, and ends it with an error.
type writerFunc func([]byte) error

func (f writerFunc) Write(p []byte) (int, error) { return len(p), f(p) }

// proxy returns an address that leads to the active NameNode's RPC port.
func proxy(t *testing.T, requests, replies writerFunc) string {
	return serve(t, func(client net.Conn) {
		server, err := net.Dial("tcp", rpcAddress)
		if err != nil {
			t.Error(err)
			return
		}
		go func() {
			defer server.Close()
			_, _ = io.Copy(io.MultiWriter(requests, server), client)
		}()
		_, _ = io.Copy(io.MultiWriter(replies, client), server)
	}).Addr().String()
}

func TestALostReplyIsAnsweredFromTheRetryCache(t *testing.T) {
	ctx := t.Context()
	var replies atomic.Int32
	lossy := proxy(t, func([]byte) error { return nil }, func([]byte) error {
		if replies.Add(1)%2 == 1 {
			return io.ErrClosedPipe
		}
		return nil
	})
	hdfs, dir := testcluster.Scratch(t)
	fsys := reach(t, "hdfs://"+lossy, properties{"dfs.blocksize": "1m"})
	tree := dfstest.Tree{"moved": string(dfstest.Noise(2<<20 + 1))}

	dfstest.Seed(t, fsys, dir.Name, dfstest.Tree{"f": tree["moved"], "doomed": ""})
	require.NoError(t, fsys.Rename(ctx, dir.Name+"/f", dir.Name+"/moved"))
	require.NoError(t, fsys.Remove(ctx, dir.Name+"/doomed"))

	assert.Greater(t, replies.Load(), int32(20))
	assert.True(t, maps.Equal(tree, dfstest.Dump(t, hdfs, dir.Name)))
}

func TestADataNodeThatFailsIsUnavailable(t *testing.T) {
	hdfs, dir := testcluster.Scratch(t)
	dfstest.Seed(t, hdfs, dir.Name, dfstest.Tree{"f": "x"})
	for ip, behave := range map[string]func(net.Conn){
		"127.0.0.8": func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) },
		"127.0.0.9": func(conn net.Conn) { _, _ = conn.Read(make([]byte, 4096)) },
	} {
		serveAt(t, ip+":9866", behave)
		misleading := proxy(t, func([]byte) error { return nil }, func(reply []byte) error {
			copy(reply, bytes.ReplaceAll(reply, []byte("127.0.0.1"), []byte(ip)))
			return nil
		})
		fsys := reach(t, "hdfs://"+misleading, properties{"dfs.client.socket-timeout": "200"})
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		_, readErr := dfs.ReadFile(ctx, fsys, dir.Name+"/f", 10)
		writeErr := dfs.WriteFile(ctx, fsys, dir.Name+"/"+ip, []byte("x"), 0o666)
		cancel()
		require.ErrorIs(t, readErr, dfs.ErrUnavailable, ip)
		require.ErrorIs(t, writeErr, dfs.ErrUnavailable, ip)
	}
}

func TestOnlyAnOpenWriterKeepsTalking(t *testing.T) {
	t.Parallel()
	_, dir := testcluster.Scratch(t)
	watched := func() (dfs.FS, *atomic.Int32) {
		var renewals atomic.Int32
		return reach(t, "hdfs://"+proxy(t, func(request []byte) error {
			renewals.Add(int32(strings.Count(string(request), "renewLease")))
			return nil
		}, func([]byte) error { return nil }), nil), &renewals
	}
	reading, readerRenewals := watched()
	dfstest.Seed(t, reading, dir.Name, dfstest.Tree{"closed": "x"})
	r, err := reading.Open(t.Context(), dir.Name+"/closed")
	require.NoError(t, err)
	defer r.Close()
	writing, writerRenewals := watched()
	w, err := writing.Create(t.Context(), dir.Name+"/open", 0o666)
	require.NoError(t, err)

	require.Eventually(t, func() bool { return writerRenewals.Load() > 0 }, 50*time.Second, 100*time.Millisecond)
	require.NoError(t, w.Close())
	assert.Zero(t, readerRenewals.Load())
}

func TestClosedFilesLeaveNoGoroutines(t *testing.T) {
	eachProtocol(t, func(t *testing.T, uri, dir string) {
		fsys := reach(t, uri, nil)
		dfstest.Seed(t, fsys, dir, dfstest.Tree{"f": string(dfstest.Noise(1 << 20))})
		const files = 30
		before := runtime.NumGoroutine()
		for i := range files {
			ctx, cancel := context.WithCancel(t.Context())
			r, err := fsys.Open(t.Context(), dir+"/f")
			require.NoError(t, err)
			w, err := fsys.Create(ctx, dir+"/"+strconv.Itoa(i), 0o666)
			require.NoError(t, err)
			_, err = io.CopyN(w, r, 100_000)
			require.NoError(t, err)
			cancel()
			require.ErrorIs(t, w.Close(), context.Canceled)
			require.NoError(t, r.Close())
		}
		assert.Eventually(t, func() bool { return runtime.NumGoroutine() < before+files/2 }, 10*time.Second, 10*time.Millisecond)
	})
}
