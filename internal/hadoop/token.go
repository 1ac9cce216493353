package hadoop

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"google.golang.org/protobuf/encoding/protowire"
)

// Token is a secret that a Hadoop service issued, and accepts in place of a
// login. However it is printed or encoded, only its kind and service show.
type Token struct {
	// Kind is a name such as YARN_AM_RM_TOKEN, and Service tells apart tokens of one kind.
	Kind, Service string

	// secret is a function because fmt prints what is behind any other unexported field.
	secret func() (identifier, password []byte)
}

func newToken(identifier, password, kind, service []byte) Token {
	return Token{Kind: string(kind), Service: string(service), secret: func() ([]byte, []byte) { return identifier, password }}
}

// TokenFromMessage decodes a TokenProto.
func TokenFromMessage(m Message) Token {
	return newToken(m.Nested(1), m.Nested(2), m.Nested(3), m.Nested(4))
}

// ReadTokens returns the tokens in a file that Hadoop's Credentials class wrote,
// such as the one that HADOOP_TOKEN_FILE_LOCATION names in a container.
func ReadTokens(file string) ([]Token, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading Hadoop's tokens: %w", err)
	}
	tokens, err := parseTokens(content)
	if err != nil {
		return nil, fmt.Errorf("%s is not a file of Hadoop tokens: %w", file, err)
	}
	return tokens, nil
}

func parseTokens(content []byte) (tokens []Token, err error) {
	if body, ok := bytes.CutPrefix(content, []byte("HDTS\x00")); ok {
		r := writableReader{rest: body}
		for count := r.vlong(); count > 0 && r.err == nil; count-- {
			r.text() // the alias
			tokens = append(tokens, newToken(r.text(), r.text(), r.text(), r.text()))
		}
		return tokens, r.err
	}
	body, ok := bytes.CutPrefix(content, []byte("HDTS\x01"))
	if !ok {
		return nil, errors.New("it starts with neither of the two known headers")
	}
	credentials, size := protowire.ConsumeBytes(body)
	if size < 0 {
		return nil, errCutShort
	}
	for entry := range Message(credentials).Repeated(1) {
		tokens = append(tokens, TokenFromMessage(entry.Nested(2)))
	}
	return tokens, nil
}
