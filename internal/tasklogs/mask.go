package tasklogs

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/howdah-project/howdah/internal/secret"
)

// masked opens a log with a * for each byte of a secret, so that offsets keep their
// meaning. It begins early enough to see a secret that offset would cut. Of a growing
// log it holds back an end that may be the start of one.
func masked(secrets secret.Set, offset int64, growing bool, open func(offset int64) (io.ReadCloser, error)) (io.ReadCloser, error) {
	if len(secrets) == 0 {
		return open(offset)
	}
	m := &masker{growing: growing}
	for _, value := range secrets {
		m.secrets, m.overlap = append(m.secrets, []byte(value)), max(m.overlap, len(value)-1)
	}
	early := min(offset, int64(m.overlap))
	var err error
	if m.ReadCloser, err = open(offset - early); err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, m, early); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

type masker struct {
	io.ReadCloser
	secrets [][]byte
	// overlap is how much of a secret can have arrived without the rest.
	overlap int
	growing bool

	// raw and shown are the same bytes, as read and as masked. The first ready of them can go out.
	raw, shown []byte
	ready      int
	err        error
}

func (m *masker) Read(p []byte) (int, error) {
	for m.ready == 0 {
		if m.err != nil {
			return 0, m.err
		}
		m.fill(len(p))
	}
	n := copy(p, m.shown[:m.ready])
	m.raw, m.shown, m.ready = slices.Delete(m.raw, 0, n), slices.Delete(m.shown, 0, n), m.ready-n
	return n, nil
}

func (m *masker) fill(size int) {
	held := len(m.raw)
	m.raw = slices.Grow(m.raw, size+1)
	n, err := m.ReadCloser.Read(m.raw[held:cap(m.raw)])
	m.raw, m.err = m.raw[:held+n], err
	m.shown = append(m.shown, m.raw[held:]...)
	for _, value := range m.secrets {
		for at := 0; ; at++ {
			found := bytes.Index(m.raw[at:], value)
			if found < 0 {
				break
			}
			at += found
			copy(m.shown[at:], bytes.Repeat([]byte("*"), len(value)))
		}
	}
	if m.ready = max(0, len(m.raw)-m.overlap); errors.Is(m.err, io.EOF) {
		for m.ready < len(m.raw) && (!m.growing || !m.startsSecret(m.raw[m.ready:])) {
			m.ready++
		}
	}
}

func (m *masker) startsSecret(text []byte) bool {
	return slices.ContainsFunc(m.secrets, func(value []byte) bool { return len(text) < len(value) && bytes.HasPrefix(value, text) })
}
