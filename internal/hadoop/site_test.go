package hadoop_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/howdah-project/howdah/internal/hadoop"
)

func newSite(t *testing.T, values properties) *hadoop.Site {
	t.Helper()
	site, err := hadoop.NewSite(hadoop.NewConf(values))
	require.NoError(t, err)
	return site
}

func TestSiteValues(t *testing.T) {
	for text, want := range map[string]fs.FileMode{"": 0o022, "077": 0o077, "2": 0o002, "u=rwx,g=rx,o=": 0o027, "a=rx, u+w": 0o022, "=rwx,o-w": 0o002} {
		assert.Equal(t, want, newSite(t, properties{"fs.permissions.umask-mode": text}).Umask, text)
	}
	for text, want := range map[string]int64{"": 0, "1048576": 1 << 20, "256m": 256 << 20, "1G": 1 << 30} {
		assert.Equal(t, want, newSite(t, properties{"dfs.blocksize": text}).BlockSize, text)
	}
	assert.True(t, newSite(t, properties{"fs.trash.interval": "0.5"}).Trash)

	bad := properties{"fs.permissions.umask-mode": "888", "dfs.replication": "-1", "dfs.blocksize": "m", "ipc.client.connect.timeout": "soon"}
	_, err := hadoop.NewSite(hadoop.NewConf(bad))
	for key := range bad {
		require.ErrorContains(t, err, key)
	}
}

func TestSiteAddresses(t *testing.T) {
	values := properties{
		"fs.defaultFS":                    "hdfs://own:9000",
		"dfs.namenode.http-address":       "0.0.0.0:50070",
		"dfs.ha.namenodes.HA":             "a, b",
		"dfs.namenode.rpc-address.HA.a":   "one:9000",
		"dfs.namenode.rpc-address.HA.b":   "two",
		"dfs.namenode.http-address.HA.a":  "web:80",
		"dfs.namenode.rpc-address.lone":   "three:9001",
		"dfs.namenode.https-address.lone": "0.0.0.0:443",
	}
	addresses := func(site *hadoop.Site, authority string, port hadoop.Port) string {
		service, err := site.Service(authority, port)
		require.NoError(t, err)
		return strings.Join(service.Addresses, " ")
	}
	plain := newSite(t, values)
	values["dfs.http.policy"] = "HTTPS_ONLY"
	secure := newSite(t, values)
	for _, c := range []struct{ authority, rpc, http, https string }{
		{"own:9000", "own:9000", "own:50070", "own:9871"},
		{"other", "other:8020", "other:9870", "other:9871"},
		{"[::1]", "[::1]:8020", "[::1]:9870", "[::1]:9871"},
		{"HA", "one:9000 two:8020", "web:80 two:9870", "one:9871 two:9871"},
		{"lone", "three:9001", "three:9870", "three:443"},
	} {
		assert.Equal(t, c.rpc, addresses(plain, c.authority, hadoop.PortRPC))
		for site, want := range map[*hadoop.Site]string{plain: c.http, secure: c.https} {
			authority, port := site.WebAuthority(c.authority)
			assert.Equal(t, want, addresses(site, authority, port))
		}
	}
}
