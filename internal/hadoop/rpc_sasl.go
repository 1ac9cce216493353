package hadoop

import (
	"fmt"
	"io"
)

// saslPreamble is rpcPreamble for a connection that starts with a SASL exchange.
const saslPreamble = "hrpc\x09\x00\xdf"

// Fields of RpcSaslProto and its SaslAuth, from RpcHeader.proto.
const (
	saslState = 2
	saslToken = 3
	saslAuths = 4

	authMethod    = 1
	authMechanism = 2
	authProtocol  = 3
	authServerID  = 4
	authChallenge = 5
)

// Values of saslState.
const (
	saslSuccess = iota
	saslNegotiate
	saslInitiate
)

// authenticate opens a connection by proving a token to the server. A refusal is a [*RemoteError].
func (c *RPC) authenticate(conn io.ReadWriter, token Token) error {
	if _, err := io.WriteString(conn, saslPreamble); err != nil {
		return err
	}
	offer, err := c.saslStep(conn, Message{}.WithUint(saslState, saslNegotiate))
	if err != nil || offer.Uint(saslState) == saslSuccess { // a server without security asks for nothing
		return err
	}
	for auth := range offer.Repeated(saslAuths) {
		if auth.Text(authMethod) != "TOKEN" {
			continue
		}
		if mechanism := auth.Text(authMechanism); mechanism != "DIGEST-MD5" {
			return fmt.Errorf("%w: the server checks tokens with %q, and Howdah has only DIGEST-MD5; see hadoop.security.sasl.mechanism", ErrAuthentication, mechanism)
		}
		digest := NewDigest(token, auth.Text(authProtocol), auth.Text(authServerID))
		response, err := digest.Respond(auth.Nested(authChallenge))
		if err != nil {
			return err
		}
		// The server compares the choice with its offer, less the challenge.
		choice := Message{}.WithText(authMethod, auth.Text(authMethod)).WithText(authMechanism, auth.Text(authMechanism)).
			WithText(authProtocol, auth.Text(authProtocol)).WithText(authServerID, auth.Text(authServerID))
		outcome, err := c.saslStep(conn, Message{}.WithUint(saslState, saslInitiate).WithBytes(saslToken, response).WithBytes(saslAuths, choice))
		if err != nil {
			return err
		}
		return digest.Verify(outcome.Nested(saslToken))
	}
	return fmt.Errorf("%w: the server takes no tokens; check its address in the site files", ErrAuthentication)
}

func (c *RPC) saslStep(conn io.ReadWriter, request Message) (Message, error) {
	const saslCallID, noRetries = -33, -1
	if _, err := conn.Write(frame(c.header(saslCallID, noRetries), request)); err != nil {
		return nil, err
	}
	messages, err := readFrame(conn)
	if err != nil {
		return nil, err
	}
	if header := messages[0]; header.Uint(responseStatus) != statusSuccess {
		// The server's text can quote the token, so only the class is kept.
		return nil, newRemoteError(header.Text(responseClass), "")
	}
	if len(messages) < 2 {
		return nil, errNotRPC
	}
	return messages[1], nil
}
