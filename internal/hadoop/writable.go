package hadoop

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// Writable is data in the encoding of Hadoop's Writable classes. The With
// methods append a value, like append.
type Writable []byte

// WithInt appends a Java int.
func (w Writable) WithInt(n int32) Writable { return binary.BigEndian.AppendUint32(w, uint32(n)) }

// WithLong appends a Java long.
func (w Writable) WithLong(n int64) Writable { return binary.BigEndian.AppendUint64(w, uint64(n)) }

// A VLong is a single byte from smallestVLong up. Below that, the first byte
// gives the sign and the count of the bytes that follow.
const (
	smallestVLong = -112
	negativeVLong = -120
)

// WithVLong appends a VInt or VLong.
func (w Writable) WithVLong(n int64) Writable {
	if n >= smallestVLong && n <= 127 {
		return append(w, byte(n))
	}
	lead := smallestVLong
	if n < 0 {
		lead, n = negativeVLong, ^n
	}
	size := (bits.Len64(uint64(n)) + 7) / 8
	return append(append(w, byte(lead-size)), Writable{}.WithLong(n)[8-size:]...)
}

// WithText appends a Text, or any bytes after their count.
func (w Writable) WithText(text string) Writable {
	return append(w.WithVLong(int64(len(text))), text...)
}

var errCutShort = errors.New("it is cut short")

// writableReader reads values in turn. After a failure it gives zeros, and err says why.
type writableReader struct {
	rest []byte
	err  error
}

func (r *writableReader) take(count int64) []byte {
	if r.err != nil || count < 0 || count > int64(len(r.rest)) {
		r.err = errCutShort
		return nil
	}
	taken := r.rest[:count:count]
	r.rest = r.rest[count:]
	return taken
}

func (r *writableReader) vlong() (n int64) {
	first := r.take(1)
	if r.err != nil {
		return 0
	}
	lead := int64(int8(first[0]))
	if lead >= smallestVLong {
		return lead
	}
	size, flip := smallestVLong-lead, int64(0)
	if lead < negativeVLong {
		size, flip = negativeVLong-lead, -1
	}
	for _, b := range r.take(size) {
		n = n<<8 | int64(b)
	}
	return n ^ flip
}

func (r *writableReader) text() []byte { return r.take(r.vlong()) }
