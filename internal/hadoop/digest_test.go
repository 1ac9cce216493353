package hadoop

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The values of the example in RFC 2831, section 4.
const exampleChallenge = `realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8`

func exampleDigest() *Digest {
	return &Digest{uri: "imap/elwood.innosoft.com", clientNonce: "OA6MHXh6VqTrRk", login: func() (string, string) { return "chris", "secret" }}
}

func TestDigestMatchesTheRFC(t *testing.T) {
	digest := exampleDigest()
	require.ErrorIs(t, digest.Verify(nil), ErrAuthentication, "nothing has been asked yet")
	response, err := digest.Respond([]byte(exampleChallenge))
	require.NoError(t, err)
	assert.Equal(t, "d388dad90d4bbd760a152321f2143af7", parseDirectives(string(response))["response"])
	require.NoError(t, digest.Verify([]byte("rspauth=ea40f60335c427b5527b84dbabcdfffd")))
	require.ErrorIs(t, digest.Verify([]byte("rspauth=ea40f60335c427b5527b84dbabcdfffe")), ErrAuthentication)
	require.ErrorIs(t, digest.Verify(nil), ErrAuthentication)
}

func TestDigestRefusesStrongerProtection(t *testing.T) {
	_, err := exampleDigest().Respond([]byte(`nonce="n",qop="auth-int, auth-conf",algorithm=md5-sess`))
	require.ErrorIs(t, err, ErrAuthentication)
	require.ErrorContains(t, err, "hadoop.rpc.protection")
	_, err = exampleDigest().Respond([]byte(`nonce="n",qop="auth-conf, auth",algorithm=md5-sess`))
	require.NoError(t, err)
}

func FuzzDigestChallenge(f *testing.F) {
	f.Add(exampleChallenge)
	f.Add(`nonce="a\",username=\"b\\",algorithm=md5-sess`)
	f.Fuzz(func(t *testing.T, challenge string) {
		response, err := exampleDigest().Respond([]byte(challenge))
		if err != nil {
			require.ErrorIs(t, err, ErrAuthentication)
			return
		}
		sent := parseDirectives(string(response))
		assert.Equal(t, []string{"chris", parseDirectives(challenge)["nonce"], "auth"}, []string{sent["username"], sent["nonce"], sent["qop"]})
	})
}
