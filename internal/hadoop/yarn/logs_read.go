package yarn

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/howdah-project/howdah/internal/hadoop"
)

// LogRange is a log from an offset to its present end.
type LogRange struct {
	Container string
	// NodeID, if known, spares the history server a search of every node's archive.
	NodeID string
	// LogFile has the size that the log was last seen to have. A wrong one costs a request.
	LogFile
	Offset int64
}

var logName = regexp.MustCompile(`^\w[\w.-]*$`)

// Open reads a log. A reply that breaks off is [ErrUnavailable], never a short log.
//
// The servers take no offset, only a number of bytes to count from an end that may
// be moving. So this asks for more than it needs, and again if that was too little.
func (s LogServer) Open(ctx context.Context, r LogRange) (io.ReadCloser, error) {
	if _, err := parseContainerID(r.Container); err != nil {
		return nil, err
	}
	if !logName.MatchString(r.Name) {
		return nil, fmt.Errorf("%w: %q is not the name of a log", ErrRefused, r.Name)
	}
	for slack := int64(4 << 10); ; slack *= 8 {
		last := int64(0)
		if r.Offset > slack {
			last = max(r.Size-r.Offset, 0) + slack
		}
		f, err := s.openFrame(ctx, r, last)
		if err != nil {
			return nil, err
		}
		start := f.size - f.left
		if start > r.Offset {
			f.body.Close()
			r.Size = f.size
			continue
		}
		if _, err := io.CopyN(io.Discard, f, min(r.Offset-start, f.left)); err != nil {
			return nil, errors.Join(err, f.Close())
		}
		return f, nil
	}
}

// frame is a log as the servers send it, between a header and a trailer. The log may
// hold either, so only the length in the header says where it ends.
type frame struct {
	server LogServer
	ctx    context.Context
	body   io.Closer
	text   *bufio.Reader
	// size is the whole log's, and left counts its bytes that are still to come.
	size, left int64
}

// openFrame asks for the last bytes of a log or, if last is 0, for all.
func (s LogServer) openFrame(ctx context.Context, r LogRange, last int64) (*frame, error) {
	query := url.Values{}
	if last > 0 {
		query.Set("size", strconv.FormatInt(-last, 10))
	}
	if r.NodeID != "" {
		query.Set("nm.id", r.NodeID)
	}
	target, err := s.at(fmt.Sprintf(s.file, r.Container, r.Name), query)
	if err != nil {
		return nil, err
	}
	body, err := s.client.rest.Open(ctx, target)
	if hadoop.HTTPStatus(err) == http.StatusInternalServerError {
		// That is the history server's answer if the whole application is gone, and a listing says so.
		if _, listed := s.OfContainer(ctx, r.Container); errors.Is(listed, ErrNotFound) {
			return nil, listed
		}
	}
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	f := &frame{server: s, ctx: ctx, body: body, text: bufio.NewReader(body)}
	if err := f.readHeader(); err != nil {
		return nil, errors.Join(err, body.Close())
	}
	if f.left = f.size; last > 0 {
		f.left = min(f.size, last)
	}
	return f, nil
}

func (f *frame) readHeader() error {
	const maxLines = 12
	f.size = -1
	for range maxLines {
		data, err := f.text.ReadSlice('\n')
		line := strings.TrimSpace(string(data))
		switch length, isLength := strings.CutPrefix(line, "LogLength:"); {
		case strings.HasPrefix(line, "Can not find "): // With the status 200.
			return f.server.lacks()
		case err != nil:
			return f.broken(err)
		case isLength:
			if f.size, err = strconv.ParseInt(length, 10, 64); err != nil {
				return f.broken(err)
			}
		case line == "LogContents:" && f.size >= 0:
			return nil
		}
	}
	return f.broken(errors.New("its reply is not a log"))
}

func (f *frame) broken(err error) error {
	if errors.Is(err, io.EOF) {
		err = errors.New("its reply broke off")
	}
	return f.server.explain(f.ctx, err)
}

func (f *frame) Read(p []byte) (int, error) {
	if f.left == 0 {
		return 0, io.EOF
	}
	n, err := f.text.Read(p[:min(int64(len(p)), f.left)])
	if f.left -= int64(n); err != nil && f.left > 0 {
		return n, f.broken(err)
	}
	return n, nil
}

// Close reads the trailer, so that the connection can be used again.
func (f *frame) Close() error {
	if f.left == 0 {
		_, _ = f.text.Discard(f.text.Size()) // It ends sooner.
	}
	return f.body.Close()
}
