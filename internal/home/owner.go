package home

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
	"strings"
	"syscall"
)

// Owner is a process's proof of life and its letter box: a named pipe that it
// holds open. Once the process is dead, however it died, the pipe has no reader.
type Owner struct {
	// ID is eight lower-case letters and digits.
	ID   string
	pipe *os.File
}

// Request asks a job's owner to act on it.
type Request struct {
	Job     string `json:"job"`
	Command string `json:"command"`
	By      string `json:"by,omitempty"`
}

func (h Home) pipe(owner string) string { return h.Path("owners", owner) }

// NewOwner registers this process.
func (h Home) NewOwner() (*Owner, error) {
	id := strings.ToLower(rand.Text()[:8])
	if err := syscall.Mkfifo(h.pipe(id), 0o600); err != nil {
		return nil, &fs.PathError{Op: "mkfifo", Path: h.pipe(id), Err: err}
	}
	// For writing too, so that reading does not end when a sender leaves.
	pipe, err := os.OpenFile(h.pipe(id), os.O_RDWR, 0)
	return &Owner{id, pipe}, err
}

// Requests yields what other processes send, until the owner is closed.
func (o *Owner) Requests() iter.Seq[Request] {
	return func(yield func(Request) bool) {
		for lines := bufio.NewScanner(o.pipe); lines.Scan(); {
			var r Request
			if json.Unmarshal(lines.Bytes(), &r) == nil && !yield(r) {
				return
			}
		}
	}
}

// Close gives up the process's jobs.
func (o *Owner) Close() error { return errors.Join(os.Remove(o.pipe.Name()), o.pipe.Close()) }

// Send gives r to an owner, and reports false if that owner is dead. A nil r only asks.
func (h Home) Send(owner string, r *Request) (alive bool, err error) {
	pipe, err := os.OpenFile(h.pipe(owner), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	switch {
	case errors.Is(err, syscall.ENXIO):
		_ = os.Remove(h.pipe(owner)) // Tidying only: a missing pipe means the same.
		return false, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	}
	defer pipe.Close()
	if r != nil {
		err = json.NewEncoder(pipe).Encode(r) // One short write, which a pipe keeps whole.
	}
	return true, err
}

// Alive reports whether an owner is still running.
func (h Home) Alive(owner string) (bool, error) { return h.Send(owner, nil) }
