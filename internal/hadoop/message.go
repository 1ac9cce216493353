package hadoop

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// Message is an encoded protocol buffer. The With methods append a field, like
// append; the others read one, and give zero if it is absent.
type Message []byte

// WithUint appends a varint field.
func (m Message) WithUint(field protowire.Number, value uint64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

// WithSigned appends a sint32 or sint64 field.
func (m Message) WithSigned(field protowire.Number, value int64) Message {
	return m.WithUint(field, protowire.EncodeZigZag(value))
}

// WithBool appends a bool field.
func (m Message) WithBool(field protowire.Number, value bool) Message {
	return m.WithUint(field, protowire.EncodeBool(value))
}

// WithBytes appends a field of bytes, or a nested message.
func (m Message) WithBytes(field protowire.Number, value []byte) Message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// WithText appends a string field.
func (m Message) WithText(field protowire.Number, value string) Message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// Uint reads a varint field.
func (m Message) Uint(field protowire.Number) uint64 {
	for value := range m.values(field, protowire.VarintType) {
		n, _ := protowire.ConsumeVarint(value)
		return n
	}
	return 0
}

// Int reads a varint field that Java treats as a long.
func (m Message) Int(field protowire.Number) int64 { return int64(m.Uint(field)) }

// Bool reads a bool field.
func (m Message) Bool(field protowire.Number) bool { return m.Uint(field) != 0 }

// Text reads a string field.
func (m Message) Text(field protowire.Number) string { return string(m.Nested(field)) }

// Nested reads a message or a field of bytes. It is nil only if the field is absent.
func (m Message) Nested(field protowire.Number) Message {
	for nested := range m.Repeated(field) {
		return nested
	}
	return nil
}

// Repeated yields each message of a repeated field.
func (m Message) Repeated(field protowire.Number) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for value := range m.values(field, protowire.BytesType) {
			if nested, _ := protowire.ConsumeBytes(value); !yield(nested) {
				return
			}
		}
	}
}

// values yields the encoded values of a field, up to the first malformed one.
func (m Message) values(field protowire.Number, wire protowire.Type) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := m; len(rest) > 0; {
			number, kind, size := protowire.ConsumeField(rest)
			if size < 0 {
				return
			}
			_, tagSize := protowire.ConsumeVarint(rest)
			if number == field && kind == wire && !yield(rest[tagSize:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}
