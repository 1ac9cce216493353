package metastore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTimeout(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": defaultTimeout, "0": defaultTimeout, "30": 30 * time.Second, "30s": 30 * time.Second,
		"5 Minutes": 5 * time.Minute, "20msec": 20 * time.Millisecond, "1h": time.Hour,
	} {
		got, err := Site(func(string) (string, bool) { return value, true }).timeout()
		require.NoError(t, err, value)
		assert.Equal(t, want, got, value)
	}
}

func TestAddresses(t *testing.T) {
	got, err := Site(nil).addresses("a,b:1,[::1]")
	require.NoError(t, err)
	assert.Equal(t, []string{"a:9083", "b:1", "[::1]:9083"}, got)
}
