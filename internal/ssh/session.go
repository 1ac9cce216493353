package ssh

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

//go:embed remote.bash
var remoteHalf string

const (
	// killWait bounds the wait for the host to confirm a kill. It goes on by itself after that.
	killWait = 4 * time.Second
	// beatsPerSilence is how many heartbeats in a row must be lost for the host to give up.
	beatsPerSilence = 6
	connectTries    = 4
)

// The ways in which a session fails without its command's exit status.
var (
	ErrUnknownHost = errors.New("the host's name does not resolve; check it")
	ErrUnreachable = errors.New("cannot connect; check that the host's sshd runs and can be reached")
	ErrHostKey     = errors.New("the host's key is unknown or has changed; check it, then add it to known_hosts")
	ErrDenied      = errors.New("the login was refused; add the public key to that account's authorized_keys")
	ErrLost        = errors.New("the connection was lost, so the command was killed")
)

// ExitError is the status of a command that failed.
type ExitError int

func (e ExitError) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// ExitCode returns the status, as that of [exec.ExitError] does.
func (e ExitError) ExitCode() int { return int(e) }

// Session is one command on a host. A script there watches over it, and kills all that
// it has started when the connection closes or falls silent. Only what a successful
// command leaves running, such as a daemon, stays.
type Session struct {
	Client Client
	Host   Host
	// Line is a command line for bash.
	Line string
	// ID names the work. Whatever an earlier session of that ID left on the host is killed first.
	ID string
	// Silence is how long the command may run with no sign of life from this process.
	Silence        time.Duration
	Env            []string
	Stdout, Stderr io.Writer
	// Exec runs the client, and kills it when its context ends.
	Exec func(context.Context, *exec.Cmd) error
}

// Run returns once the command has ended. Cancelling ctx kills it.
func (s Session) Run(ctx context.Context) error {
	// A session that never began is safe to try again. A busy sshd drops some at random.
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := s.connect(ctx)
		if err != nil && !errors.Is(err, ErrUnreachable) && !errors.Is(err, ErrUnknownHost) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithMaxTries(connectTries))
	if !errors.Is(err, ErrLost) {
		return err
	}
	// Nothing may follow while the command could be alive: end it, or outwait it.
	certain := time.After(s.Silence + killWait)
	if s.Line, s.Stdout, s.Stderr = "true", io.Discard, io.Discard; s.connect(ctx) != nil {
		select {
		case <-certain:
		case <-ctx.Done():
		}
	}
	return err
}

func (s Session) connect(ctx context.Context) error {
	token, messages := rand.Text(), make(chan string)
	var beforeLogin bytes.Buffer
	cmd := exec.Command(s.Client[0], slices.Concat(s.Client[1:], s.Host.arguments(), []string{"exec bash --norc -s"})...)
	cmd.Env = s.Env
	// What a login script prints is not the command's output.
	cmd.Stdout = &stream{token: []byte("\x1e" + token), to: io.Discard, then: s.Stdout, messages: messages}
	cmd.Stderr = &stream{token: []byte("\x1e" + token), to: io.MultiWriter(s.Stderr, &beforeLogin), then: s.Stderr, messages: messages}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	// The command goes this way, and so shows in no list of processes here. A failed write shows as the client's end.
	go fmt.Fprintf(stdin, "id=%s token=%s silence=%.3f line=%s\n%s", Quote(s.ID), token, s.Silence.Seconds(), Quote(s.Line), remoteHalf)

	connection, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	go func() {
		err = s.Exec(connection, cmd)
		close(messages)
	}()
	d := dialogue{stdin: stdin, hangUp: hangUp}
	d.follow(ctx, messages, s.Silence/beatsPerSilence)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !d.ready:
		return diagnose(beforeLogin.String(), err)
	case d.exited && d.status == 0:
		return nil
	case d.done:
		return d.status
	}
	return ErrLost
}

// dialogue is the near half of a session. The remote half says "ready" and starts on
// the first heartbeat. It says "exit N", kills what is left unless it is told "keep",
// and says "done".
type dialogue struct {
	stdin  io.WriteCloser
	hangUp func()

	ready, exited, done bool
	status              ExitError
}

// follow returns when messages is closed.
func (d *dialogue) follow(ctx context.Context, messages <-chan string, interval time.Duration) {
	heard := map[string]int{}
	for beats, killed := time.Tick(interval), ctx.Done(); ; {
		select {
		case message, open := <-messages:
			if !open {
				return
			}
			// Once it has come on both streams, so has all the output before it.
			if heard[message]++; heard[message] == 2 {
				d.take(message)
			}
		case <-beats:
			d.say("")
		case <-killed:
			if killed = nil; !d.ready {
				d.hangUp()
			}
			d.stdin.Close()
			time.AfterFunc(killWait, d.hangUp)
		}
	}
}

func (d *dialogue) take(message string) {
	switch verb, number, _ := strings.Cut(message, " "); verb {
	case "ready":
		d.ready = true
		d.say("")
	case "exit":
		status, err := strconv.Atoi(number)
		if d.exited, d.status = err == nil, ExitError(status); d.exited && status == 0 {
			d.say("keep")
		}
		d.stdin.Close()
	case "done":
		d.done = true
		d.hangUp() // A daemon may be holding the streams open.
	}
}

func (d *dialogue) say(line string) {
	if d.ready {
		fmt.Fprintln(d.stdin, line)
	}
}

// diagnose reads what the client said of a session that never began.
func diagnose(said string, exit error) error {
	for _, known := range []struct {
		phrase string
		err    error
	}{
		{"Host key verification failed", ErrHostKey},
		{"Permission denied (", ErrDenied},
		{"Too many authentication failures", ErrDenied},
		{"Could not resolve hostname", ErrUnknownHost},
		{"connect to host", ErrUnreachable},
		{"timed out", ErrUnreachable},
		{"Connection closed", ErrUnreachable},
		{"Connection reset", ErrUnreachable},
	} {
		if strings.Contains(said, known.phrase) {
			return known.err
		}
	}
	if _, exited := errors.AsType[*exec.ExitError](exit); exit != nil && !exited {
		return exit
	}
	return errors.New("the command was not started; check that the account may run bash")
}
