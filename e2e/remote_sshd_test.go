//go:build cluster

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// sshd is a real server on the loopback interface. The world's folder "keys" holds
// what logs in to it, as the account that runs the tests.
type sshd struct {
	*world
	port int
	// host is user@host:port.
	host string
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func startSSHD(w *world) *sshd {
	t := w.t
	t.Helper()
	account, err := user.Current()
	require.NoError(t, err)
	s := &sshd{world: w, port: freePort(t)}
	s.host = fmt.Sprintf("%s@127.0.0.1:%d", account.Username, s.port)
	hostKey := s.newKey("sshd/host")
	w.write("sshd/authorized_keys", s.newKey("keys/id_ed25519"))
	w.write("keys/known_hosts", fmt.Sprintf("[127.0.0.1]:%d %s", s.port, hostKey))
	w.write("sshd/config", strings.ReplaceAll(fmt.Sprintf(`ListenAddress 127.0.0.1:%d
		HostKey @/sshd/host
		AuthorizedKeysFile @/sshd/authorized_keys
		SetEnv HOME=@ E2E_WORLD=@
		PidFile none
		StrictModes no
		PermitUserRC no
		AuthenticationMethods publickey
		KexAlgorithms curve25519-sha256
		`, s.port), "@", w.dir))
	if os.Getuid() == 0 {
		require.NoError(t, os.MkdirAll("/run/sshd", 0o755)) // The service would have made it.
	}
	var log sharedBuffer
	server := exec.Command("/usr/sbin/sshd", "-D", "-e", "-f", w.path("sshd/config"))
	server.Stderr, server.WaitDelay = &log, 1
	require.NoError(t, server.Start(), "install openssh-server")
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	w.eventually("sshd has started", func() bool { return strings.Contains(log.String(), "\n") })
	require.Contains(t, log.String(), "Server listening")
	return s
}

// newKey writes a private key, and returns the public one.
func (s *sshd) newKey(name string) string {
	s.write(name+".pub", "")
	tool(s.t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.path(name))
	return s.read(name + ".pub")
}

// run starts the world's application with the keys.
func (s *sshd) run(args ...string) *command {
	return s.start(append([]string{"run", "app", "--json", "-D", "oozie.launcher.ssh.dir=file://" + s.path("keys")}, args...)...)
}

func sshXML(host, command, more string) string {
	return `<ssh xmlns="uri:oozie:ssh-action:0.2"><host>` + host + `</host><command>` + command + `</command>` + more + `</ssh>`
}

// script makes the application one action that runs text on the host, in the world's folder.
func (s *sshd) script(text string) {
	s.write("script", "cd; "+text)
	s.write("app/workflow.xml", workflowXML("a", actionXML("a", sshXML(s.host, "sh", "<arg>"+s.path("script")+"</arg>"), "end")))
}
