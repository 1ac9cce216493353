package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sys/unix"

	"github.com/howdah-project/howdah/internal/home"
)

// Record is what a state folder's server tells the commands that share the folder.
type Record struct {
	// URL is the server's root, as reached from this machine.
	URL     string `json:"url"`
	PID     int    `json:"pid"`
	Sandbox string `json:"sandbox,omitempty"`
	// Certificate is the one that a server with TLS presents, as DER.
	Certificate []byte `json:"certificate,omitempty"`
}

// ErrNoServer says that a state folder has no running server.
var ErrNoServer = errors.New("no server is running")

// recordFile is locked for as long as its server lives, however that ends, so an
// address that a dead server left behind is never believed.
func recordFile(h home.Home) string { return h.Path("server.json") }

// claimPatience covers a predecessor that has been told to die and has yet to.
const claimPatience = 2 * time.Second

// claim makes this process the folder's one server, until the file is closed.
func claim(ctx context.Context, h home.Home) (*os.File, error) {
	file, err := os.OpenFile(recordFile(h), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		return struct{}{}, unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)), backoff.WithMaxElapsedTime(claimPatience))
	if errors.Is(err, unix.EAGAIN) {
		other, _ := Find(h) // It may have yet to say where it is.
		err = fmt.Errorf("a server is running on %s already (process %d, %s); stop it, or give this one another HOWDAH_HOME", h, other.PID, other.URL)
	} else if err == nil {
		err = file.Truncate(0)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Find returns the record of a state folder's running server, or [ErrNoServer].
func Find(h home.Home) (record Record, err error) {
	none := fmt.Errorf("%w on %s", ErrNoServer, h)
	file, err := os.Open(recordFile(h))
	if errors.Is(err, fs.ErrNotExist) {
		return record, none
	} else if err != nil {
		return record, err
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock); err != nil {
		return record, &fs.PathError{Op: "test the lock of", Path: file.Name(), Err: err}
	}
	if lock.Type == unix.F_UNLCK {
		return record, none
	}
	if err = json.NewDecoder(file).Decode(&record); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return record, none // It is starting.
	}
	return record, err
}
