package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/howdah-project/howdah/internal/ssh"
	"github.com/howdah-project/howdah/workflows"
)

// sshSilenceProperty is how long a remote command outlives its launcher's last sign of life.
const sshSilenceProperty = "oozie.launcher.ssh.silence"

// Oozie's codes for the ssh action.
const (
	codeSSHExit       = "E1111"
	codeSSHAuth       = "AUTH_FAILED"
	codeSSHConnect    = "COULD_NOT_CONNECT"
	codeSSHResolution = "COULD_NOT_RESOLVE_HOST"
	codeSSHUnknown    = "UNKNOWN_ERROR"
)

var sshCodes = map[error]string{
	ssh.ErrUnknownHost: codeSSHResolution, ssh.ErrUnreachable: codeSSHConnect, ssh.ErrLost: codeSSHConnect,
	ssh.ErrHostKey: codeSSHAuth, ssh.ErrDenied: codeSSHAuth,
}

// remoteCommand is an ssh action, as its launcher gets it.
type remoteCommand struct {
	Host    string        `json:"host"`
	Line    string        `json:"line"`
	Silence time.Duration `json:"silence"`
}

func describeSSH(action *workflows.Resolved, p *Program) error {
	body := action.Body.(*workflows.SSH)
	if body.Command == "" {
		return errors.New("<command> is empty; name a program")
	}
	silence, err := time.ParseDuration(cmp.Or(p.Conf[sshSilenceProperty], "1m"))
	if (err != nil || silence < time.Second) && !action.Pending {
		return fmt.Errorf("%s is %q; give a second or more, such as 90s or 5m", sshSilenceProperty, p.Conf[sshSilenceProperty])
	}
	if p.Resources = nil; body.CaptureOutput {
		p.Capture = CaptureStdout
	}
	summary := slices.Concat([]string{"ssh", body.Host, body.Command}, body.Args, body.Arguments)
	return p.setRoutine(Routine{Type: workflows.TypeSSH, Summary: summary}, remoteCommand{body.Host, commandLine(body), silence})
}

// commandLine gives bash what SshActionExecutor's scripts come to. The command and its
// <args> are read by the shell, and the words that result are split once more.
func commandLine(body *workflows.SSH) string {
	if len(body.Arguments) == 0 {
		words := strings.Join(append([]string{body.Command}, body.Args...), " ")
		return "resplit() { $*; }; resplit " + oneLine(words)
	}
	words := []string{oneLine(body.Command)}
	for _, argument := range body.Arguments {
		words = append(words, ssh.Quote(unquote(argument)))
	}
	return strings.Join(words, " ")
}

// oneLine keeps a line break in the XML from ending a command.
var oneLine = strings.NewReplacer("\n", " ", "\r", " ").Replace

// unquote removes the quotes around a whole argument, which in Oozie the remote shell does.
func unquote(argument string) string {
	for _, quote := range []string{`"`, `'`} {
		if strings.HasPrefix(argument, quote) && strings.HasSuffix(argument, quote) && strings.Count(argument, quote) == 2 {
			return argument[1 : len(argument)-1]
		}
	}
	return argument
}

func runSSH(ctx context.Context, call Call, command remoteCommand) error {
	if call.Cluster.Sandbox != "" {
		return Errorf(codeSSHConnect, "a job in a sandbox cannot reach %s; run it without --sandbox, or stub the action with howdah test", command.Host)
	}
	host, err := ssh.ParseHost(command.Host, call.Cluster.User)
	if err != nil {
		return &Error{codeSSHResolution, err}
	}
	identity, err := call.identity(ctx, nil)
	if err != nil {
		return &Error{codeSSHAuth, err}
	}
	err = call.withSSH(identity, func(client ssh.Client) error {
		return ssh.Session{
			Client: client, Host: host, Line: command.Line, ID: call.ID, Silence: command.Silence,
			Env: call.Env, Stdout: call.Stdout, Stderr: call.Stderr, Exec: call.Exec,
		}.Run(ctx)
	})
	if err == nil {
		return nil
	}
	if _, exited := errors.AsType[ssh.ExitError](err); exited {
		return Errorf(codeSSHExit, "the command on %s failed with %w", host, err)
	}
	for cause, code := range sshCodes {
		if errors.Is(err, cause) {
			return Errorf(code, "%s: %w", host, err)
		}
	}
	return Errorf(codeSSHUnknown, "%s: %w", host, err)
}
