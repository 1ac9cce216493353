// Package ssh runs commands on other hosts through the machine's OpenSSH client, so
// that none outlives the process that started it.
package ssh

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// strict holds for every connection, whatever a configuration file says.
var strict = []string{
	"BatchMode=yes", "StrictHostKeyChecking=yes", "NoHostAuthenticationForLocalhost=no", "UpdateHostKeys=no",
	"ControlPath=none", "ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes", "RequestTTY=no",
	"ConnectTimeout=20", "ServerAliveInterval=15", "ServerAliveCountMax=4", "LogLevel=ERROR",
}

// Identity is what a client logs in with, as the content of files.
type Identity struct {
	// Machine allows what this process's own account has: its ~/.ssh and its agent.
	// KnownHosts and Config are then not used, and Keys come before its keys.
	Machine            bool
	Keys               [][]byte
	KnownHosts, Config []byte
}

// Client is the ssh program with the options of one identity.
type Client []string

// NewClient writes the identity's files into dir, which must be private.
func NewClient(dir string, identity Identity) (Client, error) {
	program, err := exec.LookPath("ssh")
	if err != nil {
		return nil, fmt.Errorf("install the OpenSSH client where launchers run: %w", err)
	}
	options := slices.Clone(strict)
	files := map[string][]byte{}
	add := func(option, name string, content []byte) {
		files[name] = content
		options = append(options, option+`="`+strings.NewReplacer(`%`, `%%`, `"`, `\"`).Replace(filepath.Join(dir, name))+`"`)
	}
	for i, key := range identity.Keys {
		add("IdentityFile", fmt.Sprint("key", i), slices.Concat(key, []byte("\n"))) // ssh rejects a key whose last line is not ended.
	}
	if len(identity.Keys) > 0 {
		options = append(options, "IdentitiesOnly=yes")
	} else if !identity.Machine {
		add("IdentityFile", "no-key", nil) // With none named, ssh would take the account's.
	}
	client := Client{program}
	if identity.Machine {
		for _, option := range options {
			client = append(client, "-o", option)
		}
	} else {
		// In a file, unlike on the command line, options hold for a jump host too. The first of a name wins.
		add("UserKnownHostsFile", "known_hosts", identity.KnownHosts)
		options = append(options, "IdentityAgent=none", "PreferredAuthentications=publickey", string(identity.Config))
		files["config"] = []byte(strings.Join(options, "\n"))
		client = append(client, "-F", filepath.Join(dir, "config"))
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	return client, nil
}

// Host is where a session logs in. Port may be empty.
type Host struct{ User, Name, Port string }

// hostPattern admits nothing that ssh, or a shell that its configuration starts, would act on.
var hostPattern = regexp.MustCompile(`^(\w[\w.@-]*)@(?:(\w[\w.-]*)|\[([0-9A-Fa-f:.]+)\])(?::(\d{1,5}))?$`)

// ParseHost reads [user@]host[:port]. An IPv6 address stands in brackets.
func ParseHost(text, defaultUser string) (Host, error) {
	if !strings.Contains(text, "@") {
		text = defaultUser + "@" + text
	}
	m := hostPattern.FindStringSubmatch(text)
	if m == nil {
		return Host{}, fmt.Errorf("%q is not a host; write host, user@host or user@host:port", text)
	}
	return Host{m[1], m[2] + m[3], m[4]}, nil
}

func (h Host) String() string { return h.User + "@" + h.Name }

func (h Host) arguments() []string {
	if h.Port == "" {
		return []string{"-l", h.User, "--", h.Name}
	}
	return []string{"-l", h.User, "-p", h.Port, "--", h.Name}
}

// Quote returns shell text that stands for exactly these words.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
