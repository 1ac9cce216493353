package metastore_test

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	hive "github.com/beltran/gohive/hive_metastore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-project/howdah/internal/hadoop/metastore"
)

// server accepts connections on the loopback until the test ends.
type server struct {
	address string

	mu    sync.Mutex
	conns []net.Conn
}

func listen(t *testing.T, serve func(net.Conn)) *server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &server{address: listener.Addr().String()}
	t.Cleanup(func() { listener.Close(); s.hangUp() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.mu.Lock()
			s.conns = append(s.conns, conn)
			s.mu.Unlock()
			go func() { defer conn.Close(); serve(conn) }()
		}
	}()
	return s
}

// hangUp closes every connection, and returns how many there have been.
func (s *server) hangUp() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
	return len(s.conns)
}

// session answers one connection. Each table is owned by the user of set_ugi.
type session struct {
	hive.ThriftHiveMetastore
	user   string
	answer func(table string) error
}

func (s *session) SetUgi(_ context.Context, user string, groups []string) ([]string, error) {
	s.user += user
	return groups, nil
}

func (s *session) GetTableReq(_ context.Context, request *hive.GetTableRequest) (*hive.GetTableResult_, error) {
	return &hive.GetTableResult_{Table: &hive.Table{TableName: request.TblName, Owner: s.user, Sd: &hive.StorageDescriptor{SerdeInfo: &hive.SerDeInfo{}}}}, s.answer(request.TblName)
}

func speak(answer func(table string) error) func(net.Conn) {
	return func(conn net.Conn) {
		protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(conn), nil)
		processor := hive.NewThriftHiveMetastoreProcessor(&session{answer: answer})
		for ok := true; ok; {
			ok, _ = processor.Process(context.Background(), protocol, protocol)
		}
	}
}

func always(string) error { return nil }

func site(properties map[string]string) metastore.Site {
	return func(key string) (string, bool) { value, ok := properties[key]; return value, ok }
}

func open(t *testing.T, authority string, properties map[string]string) *metastore.Client {
	client, err := metastore.Open(authority, "ada", site(properties))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

func assertAnswers(t *testing.T, client *metastore.Client) {
	t.Helper()
	table, err := client.Table(t.Context(), "db", "t")
	require.NoError(t, err)
	assert.Equal(t, "t", table.TableName)
	assert.Equal(t, "ada", table.Owner, "set_ugi is called once on each connection")
}

func TestKeepsItsConnectionAndReconnects(t *testing.T) {
	s := listen(t, speak(always))
	client := open(t, s.address, nil)
	for connections := 1; connections <= 2; connections++ {
		assertAnswers(t, client)
		assertAnswers(t, client)
		assert.Equal(t, connections, s.hangUp())
	}
	require.NoError(t, client.Close())
	_, err := client.Table(t.Context(), "db", "t")
	require.ErrorIs(t, err, net.ErrClosed)
	require.NotErrorIs(t, err, metastore.ErrUnavailable)
}

func TestBoundsItsConnections(t *testing.T) {
	s := listen(t, speak(always))
	client := open(t, s.address, nil)
	var calls errgroup.Group
	for range 50 {
		calls.Go(func() error { _, err := client.Table(t.Context(), "db", "t"); return err })
	}
	require.NoError(t, calls.Wait())
	assert.LessOrEqual(t, s.hangUp(), 4)
}

func TestTriesEachServerOfTheSite(t *testing.T) {
	dead, live := listen(t, func(net.Conn) {}), listen(t, speak(always))
	assertAnswers(t, open(t, "", map[string]string{"hive.metastore.uris": "thrift://" + dead.address + ", thrift://" + live.address}))

	_, err := open(t, dead.address, nil).Table(t.Context(), "db", "t")
	require.ErrorIs(t, err, metastore.ErrUnavailable)
	require.ErrorContains(t, err, dead.address)
}

func TestAnotherServiceIsNotWaitedFor(t *testing.T) {
	web := listen(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
	})
	_, err := open(t, web.address, nil).Table(t.Context(), "db", "t")
	require.ErrorContains(t, err, "did not answer as a Hive Metastore does")
	require.NotErrorIs(t, err, metastore.ErrUnavailable)
}

func TestExceptions(t *testing.T) {
	s := listen(t, speak(func(table string) error {
		return map[string]error{
			"gone":   &hive.NoSuchObjectException{Message: "db.gone table not found"},
			"denied": &hive.MetaException{Message: "java.security.AccessControlException: Permission denied"},
			"early":  &hive.MetaException{Message: "org.apache.hadoop.hdfs.server.namenode.SafeModeException: not yet"},
		}[table]
	}))
	client := open(t, s.address, nil)
	_, err := client.Table(t.Context(), "db", "gone")
	require.ErrorIs(t, err, metastore.ErrNotFound)
	_, err = client.Table(t.Context(), "db", "early")
	require.ErrorIs(t, err, metastore.ErrUnavailable)
	_, err = client.Table(t.Context(), "db", "denied")
	require.EqualError(t, err, "the metastore refused: java.security.AccessControlException: Permission denied")
	assert.Equal(t, 1, s.hangUp())
}

func TestASilentServer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var slowCalls atomic.Int64
	s := listen(t, speak(func(table string) error {
		switch table {
		case "t":
			return nil
		case "cancelled":
			cancel()
		case "slow":
			slowCalls.Add(1)
		}
		<-t.Context().Done()
		return nil
	}))
	client := open(t, s.address, nil)
	_, err := client.Table(ctx, "db", "cancelled")
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, metastore.ErrUnavailable)
	assertAnswers(t, client)

	client = open(t, s.address, map[string]string{"hive.metastore.client.socket.timeout": "500ms"})
	assertAnswers(t, client)
	_, err = client.Table(t.Context(), "db", "slow")
	require.ErrorIs(t, err, metastore.ErrUnavailable)
	require.ErrorContains(t, err, "did not answer in 500ms")
	assert.Equal(t, int64(1), slowCalls.Load())
	assertAnswers(t, client)
}

func TestOpenRefuses(t *testing.T) {
	for key, value := range map[string]string{
		"hive.metastore.sasl.enabled":          " TRUE ",
		"metastore.sasl.enabled":               "true",
		"hive.metastore.use.SSL":               "true",
		"hive.metastore.client.socket.timeout": "soon",
	} {
		_, err := metastore.Open("localhost", "ada", site(map[string]string{key: value}))
		require.ErrorContains(t, err, key+" is ")
	}
	for authority, want := range map[string]string{"": "set hive.metastore.uris", "h:port": "write host:port", ":1": "write host:port"} {
		_, err := metastore.Open(authority, "ada", nil)
		require.ErrorContains(t, err, want)
	}
}
