package hadoop

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// rpcPreamble opens a connection: protocol version 9, service class 0, no SASL.
const rpcPreamble = "hrpc\x09\x00\x00"

// maxFrame is the default of ipc.maximum.response.length.
const maxFrame = 128 << 20

var errNotRPC = errors.New("it does not speak Hadoop RPC; check the port")

// Fields of RpcRequestHeaderProto and RpcResponseHeaderProto, from RpcHeader.proto.
const (
	requestKind       = 1
	requestOperation  = 2
	requestCallID     = 3
	requestClientID   = 4
	requestRetryCount = 5

	responseCallID  = 1
	responseStatus  = 2
	responseClass   = 4
	responseMessage = 5
)

// Values of a response's status. A fatal one ends the connection.
const (
	statusSuccess = iota
	statusError
	statusFatal
)

// frame encodes messages as one unit: a length, then each message with its own.
func frame(messages ...Message) []byte {
	encoded := make([]byte, 4, 256)
	for _, m := range messages {
		encoded = protowire.AppendBytes(encoded, m)
	}
	binary.BigEndian.PutUint32(encoded, uint32(len(encoded)-4))
	return encoded
}

// readFrame returns the messages of the next frame, of which there is at least one.
func readFrame(r io.Reader) ([]Message, error) {
	var length [4]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size == 0 || size > maxFrame {
		return nil, errNotRPC
	}
	rest := make([]byte, size)
	if _, err := io.ReadFull(r, rest); err != nil {
		return nil, err
	}
	var messages []Message
	for len(rest) > 0 {
		m, n := protowire.ConsumeBytes(rest)
		if n < 0 {
			return nil, errNotRPC
		}
		messages, rest = append(messages, slices.Clip(m)), rest[n:]
	}
	return messages, nil
}
