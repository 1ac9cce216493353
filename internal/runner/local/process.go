package local

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/howdah-project/howdah/launcher"
)

// process is a launcher that this process has started.
type process struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	// notices is closed when the launcher has exited, and so is exited.
	notices chan launcher.Notice
	exited  chan struct{}
	// lastWords is the start of the launcher's own stderr, once it has exited.
	lastWords string

	dismissed chan struct{}
	dismissal sync.Once

	// These belong to the pool.
	crew      *crew
	idleTimer *time.Timer
	gone      bool
}

// start calls onExit, before notices is closed, unless it returns an error.
func (p *process) start(binary string, hello launcher.Hello, parent string, onExit func()) (err error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	if hello.Scratch, err = os.MkdirTemp(parent, ""); err != nil {
		return err
	}
	// A file, since a pipe would break when this process dies.
	stderr, err := os.Create(filepath.Join(hello.Scratch, "launcher.log"))
	if err != nil {
		return err
	}
	p.cmd = exec.Command(binary)
	p.cmd.Dir, p.cmd.Stderr = "/", stderr
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "HOWDAH_") })
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var stdout io.Reader
	if p.requests, err = p.cmd.StdinPipe(); err == nil {
		if stdout, err = p.cmd.StdoutPipe(); err == nil {
			err = p.cmd.Start()
		}
	}
	if err != nil {
		stderr.Close()
		return fmt.Errorf("start the launcher: %w; put howdah-launcher beside howdah, or name it in the setting launcher", err)
	}
	p.notices, p.exited, p.dismissed = make(chan launcher.Notice), make(chan struct{}), make(chan struct{})
	p.send(hello)
	go func() {
		defer close(p.exited)
		defer close(p.notices)
		defer stderr.Close()
		p.relay(json.NewDecoder(stdout))
		_ = p.cmd.Wait() // The obituary has its state.
		words, _ := io.ReadAll(io.NewSectionReader(stderr, 0, 1000))
		p.lastWords = string(bytes.TrimSpace(words))
		_ = launcher.RemoveTree(hello.Scratch) // The job's end tries again.
		onExit()
	}()
	return nil
}

func (p *process) relay(from *json.Decoder) {
	for {
		var notice launcher.Notice
		if from.Decode(&notice) != nil {
			return
		}
		select {
		case p.notices <- notice:
		case <-p.dismissed:
		}
	}
}

// send ignores a broken pipe: the launcher has exited, which notices will show.
func (p *process) send(request any) { _ = json.NewEncoder(p.requests).Encode(request) }

// dismiss lets the launcher exit once it has no attempt, and stops listening to it.
func (p *process) dismiss() {
	p.dismissal.Do(func() {
		p.requests.Close()
		close(p.dismissed)
	})
}

// stop has the launcher kill its attempt and exit, and kills it if it does not.
func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It fails if the launcher has exited.
	time.AfterFunc(launcher.StopGrace, func() { _ = p.cmd.Process.Kill() })
}

// obituary says how a launcher that has exited did so.
func (p *process) obituary() string {
	text := fmt.Sprintf("the launcher died before it published a result (%s)", p.cmd.ProcessState)
	if p.lastWords != "" {
		text += ": " + p.lastWords
	}
	return text
}
