package ssh

import (
	"bytes"
	"io"
)

// stream takes the remote half's messages out of one of a session's two outputs. A
// message is the token and the rest of its line, and may begin in the middle of one.
type stream struct {
	token []byte
	// to gets the text, until the first message makes it then.
	to, then io.Writer
	messages chan<- string
	held     []byte
}

func (s *stream) Write(p []byte) (int, error) {
	s.held = append(s.held, p...)
	for {
		start := bytes.Index(s.held, s.token)
		if start < 0 {
			if start = bytes.LastIndexByte(s.held, s.token[0]); start < 0 || !bytes.HasPrefix(s.token, s.held[start:]) {
				start = len(s.held)
			}
		}
		if _, err := s.to.Write(s.held[:start]); err != nil {
			return 0, err
		}
		line, rest, whole := bytes.Cut(s.held[start:], []byte("\n"))
		if !whole {
			s.held = append(s.held[:0], line...)
			return len(p), nil
		}
		s.messages <- string(line[len(s.token):])
		s.to, s.held = s.then, rest
	}
}
