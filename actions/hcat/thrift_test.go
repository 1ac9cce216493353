package hcat_test

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/actions/hcat"
	"github.com/howdah-project/howdah/dfs"
)

func TestThriftFaults(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	uri := "hcat://" + listener.Addr().String() + "/db/t"

	connector := hcat.Thrift("ada", nil)
	_, err = hcat.Exists(t.Context(), connector, uri)
	require.ErrorIs(t, err, dfs.ErrUnavailable)
	require.ErrorContains(t, err, "the metastore is unavailable")

	require.NoError(t, connector.Close())
	_, err = hcat.Exists(t.Context(), connector, uri)
	require.ErrorIs(t, err, net.ErrClosed)

	secure := hcat.Thrift("ada", func(key string) (string, bool) {
		value, ok := map[string]string{"hive.metastore.sasl.enabled": "true"}[key]
		return value, ok
	})
	_, err = hcat.Exists(t.Context(), secure, uri)
	require.ErrorContains(t, err, "hive.metastore.sasl.enabled is true")
	require.NotErrorIs(t, err, dfs.ErrUnavailable)
}
