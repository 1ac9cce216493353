package hadoop

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
)

func TestVLongEncoding(t *testing.T) {
	for n, want := range map[int64]string{
		0: "00", 127: "7f", -112: "90", 128: "8f80", -113: "8770", 256: "8e0100",
		math.MaxInt64: "887fffffffffffffff", math.MinInt64: "807fffffffffffffff",
	} {
		assert.Equal(t, want, hex.EncodeToString(Writable{}.WithVLong(n)), n)
	}
}

func FuzzVLongRoundTrip(f *testing.F) {
	for _, n := range []int64{0, -112, -113, 128, math.MaxInt64, math.MinInt64} {
		f.Add(n)
	}
	f.Fuzz(func(t *testing.T, n int64) {
		r := writableReader{rest: Writable{}.WithVLong(n)}
		assert.Equal(t, n, r.vlong())
		require.NoError(t, r.err)
		assert.Empty(t, r.rest)
	})
}

// tokenFiles holds the same token in both formats.
var tokenFiles = [][]byte{
	Writable("HDTS\x00").WithVLong(1).WithText("alias").WithText("who").WithText("hunter2").WithText("KIND").WithText("host:1"),
	protowire.AppendBytes([]byte("HDTS\x01"), Message{}.WithBytes(1, Message{}.WithText(1, "alias").
		WithBytes(2, Message{}.WithText(1, "who").WithText(2, "hunter2").WithText(3, "KIND").WithText(4, "host:1")))),
}

func TestReadTokens(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens")
	for _, content := range tokenFiles {
		require.NoError(t, os.WriteFile(file, content, 0o600))
		tokens, err := ReadTokens(file)
		require.NoError(t, err)
		require.Len(t, tokens, 1)
		identifier, password := tokens[0].secret()
		assert.Equal(t, []string{"who", "hunter2", "KIND", "host:1"}, []string{string(identifier), string(password), tokens[0].Kind, tokens[0].Service})

		encoded, err := json.Marshal(tokens)
		require.NoError(t, err)
		assert.JSONEq(t, `[{"Kind":"KIND","Service":"host:1"}]`, string(encoded))
		assert.Regexp(t, `^\[{Kind:KIND Service:host:1 secret:0x\w+}]$`, fmt.Sprintf("%+v", tokens))

		for size := range content {
			require.NoError(t, os.WriteFile(file, content[:size], 0o600))
			_, err := ReadTokens(file)
			require.ErrorContains(t, err, "is not a file of Hadoop tokens", size)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func FuzzParseTokens(f *testing.F) {
	for _, content := range tokenFiles {
		f.Add(content)
	}
	f.Add([]byte(Writable("HDTS\x00").WithVLong(math.MaxInt64).WithVLong(-1)))
	f.Fuzz(func(t *testing.T, content []byte) {
		tokens, _ := parseTokens(content)
		assert.LessOrEqual(t, len(tokens), len(content), "a count in the file allocates nothing")
	})
}
