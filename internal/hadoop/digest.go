package hadoop

import (
	"cmp"
	"crypto/md5" //nolint:gosec // The mechanism is defined on MD5.
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ErrAuthentication matches the failure of a SASL exchange that trying again would not mend.
var ErrAuthentication = errors.New("authentication failed")

// Digest is the client's side of one DIGEST-MD5 exchange (RFC 2831), the SASL
// mechanism by which Hadoop and Hive check a token: [Digest.Respond], then
// [Digest.Verify]. It authenticates, and neither signs nor encrypts what follows.
type Digest struct {
	uri, clientNonce string
	login            func() (user, password string)
	proof            string // what the server must answer
}

// NewDigest starts an exchange with the server that protocol and serverID name.
// For a token, Hadoop's RPC has "" and "default".
func NewDigest(token Token, protocol, serverID string) *Digest {
	return &Digest{uri: protocol + "/" + serverID, clientNonce: rand.Text(), login: func() (string, string) {
		identifier, password := token.secret()
		return base64.StdEncoding.EncodeToString(identifier), base64.StdEncoding.EncodeToString(password)
	}}
}

// Respond answers the server's challenge.
func (d *Digest) Respond(challenge []byte) ([]byte, error) {
	const count, protection = "00000001", "auth"
	offer := parseDirectives(string(challenge))
	realm, nonce := offer["realm"], offer["nonce"]
	if nonce == "" || offer["algorithm"] != "md5-sess" {
		return nil, fmt.Errorf("%w: the server's challenge is not DIGEST-MD5", ErrAuthentication)
	}
	if offered := strings.Fields(strings.ReplaceAll(cmp.Or(offer["qop"], protection), ",", " ")); !slices.Contains(offered, protection) {
		return nil, fmt.Errorf("%w: the server demands that calls be signed or encrypted (qop %q), which Howdah cannot do; "+
			"add authentication to the cluster's hadoop.rpc.protection", ErrAuthentication, offer["qop"])
	}
	user, password := d.login()
	session := fmt.Sprintf("%x", hash(hash(user, realm, password), nonce, d.clientNonce))
	sign := func(method string) string {
		return fmt.Sprintf("%x", hash(session, nonce, count, d.clientNonce, protection, fmt.Sprintf("%x", hash(method, d.uri))))
	}
	d.proof = sign("")
	response := fmt.Sprintf("username=%s,realm=%s,nonce=%s,nc=%s,cnonce=%s,digest-uri=%s,response=%s,qop=%s",
		quoteDirective(user), quoteDirective(realm), quoteDirective(nonce), count, quoteDirective(d.clientNonce), quoteDirective(d.uri),
		sign("AUTHENTICATE"), protection)
	if offer["charset"] == "utf-8" {
		response = "charset=utf-8," + response
	}
	return []byte(response), nil
}

// Verify checks the server's last message, by which it proves that it knows the token too.
func (d *Digest) Verify(outcome []byte) error {
	if d.proof == "" || subtle.ConstantTimeCompare([]byte(parseDirectives(string(outcome))["rspauth"]), []byte(d.proof)) != 1 {
		return fmt.Errorf("%w: the server could not prove that it issued the token; check its address in the site files", ErrAuthentication)
	}
	return nil
}

func hash(parts ...string) string {
	sum := md5.Sum([]byte(strings.Join(parts, ":"))) //nolint:gosec // The mechanism is defined on MD5.
	return string(sum[:])
}

var (
	directive  = regexp.MustCompile(`(?s)([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^,\s]*))`)
	quotedPair = regexp.MustCompile(`(?s)\\(.)`)
)

// parseDirectives reads name=value pairs. Of a repeated name, the first counts.
func parseDirectives(text string) map[string]string {
	values := map[string]string{}
	for _, match := range slices.Backward(directive.FindAllStringSubmatch(text, -1)) {
		values[strings.ToLower(match[1])] = quotedPair.ReplaceAllString(match[2], "$1") + match[3]
	}
	return values
}

func quoteDirective(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
}
