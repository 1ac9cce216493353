package metastore

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	defaultPort    = "9083"
	defaultTimeout = 10 * time.Minute
	timeoutKey     = "metastore.client.socket.timeout"
)

// unsupported lists the settings that change what is spoken on the wire.
var unsupported = []struct{ key, value, what string }{
	{"metastore.sasl.enabled", "true", "SASL (Kerberos)"},
	{"metastore.use.SSL", "true", "TLS"},
	{"metastore.thrift.framed.transport.enabled", "true", "framed transport"},
	{"metastore.thrift.compact.protocol.enabled", "true", "the compact protocol"},
	{"metastore.client.thrift.transport.mode", "http", "HTTP transport"},
}

// Site looks up a property of hive-site.xml. A nil Site has none.
type Site func(key string) (string, bool)

// Open returns a client, acting as user, for the metastore at authority: a list of
// host[:port] with commas between, or empty for the site's hive.metastore.uris. It
// does not connect. A site that needs what the client cannot speak is an error.
func Open(authority, user string, site Site) (*Client, error) {
	for _, u := range unsupported {
		if key, value := site.get(u.key); strings.EqualFold(value, u.value) {
			return nil, fmt.Errorf("%s is %s, and a metastore with %s is not supported; change its partitions from a hive2 or shell action", key, value, u.what)
		}
	}
	timeout, err := site.timeout()
	if err != nil {
		return nil, err
	}
	addresses, err := site.addresses(authority)
	if err != nil {
		return nil, err
	}
	return New(Plain(addresses, user), timeout), nil
}

// get reads a setting by its name since Hive 3, or else by its older one, which
// starts with "hive.". It returns the name that was used.
func (s Site) get(key string) (name, value string) {
	if s == nil {
		return key, ""
	}
	for _, name = range []string{key, "hive." + key} {
		if value, _ = s(name); strings.TrimSpace(value) != "" {
			break
		}
	}
	return name, strings.TrimSpace(value)
}

func (s Site) addresses(authority string) ([]string, error) {
	_, uris := s.get("metastore.uris")
	_, thriftURIs := s.get("metastore.thrift.uris")
	var addresses []string
	for server := range strings.SplitSeq(cmp.Or(authority, thriftURIs, uris), ",") {
		server = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(server), "thrift://"), "/")
		if server == "" {
			continue
		}
		host, port, err := net.SplitHostPort(server)
		if err != nil {
			host, port, err = net.SplitHostPort(server + ":" + defaultPort)
		}
		if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || host == "" {
			return nil, fmt.Errorf("%q is not the address of a metastore; write host:port", server)
		}
		addresses = append(addresses, net.JoinHostPort(host, port))
	}
	if len(addresses) == 0 {
		return nil, errors.New("no metastore is named; write its host:port in the URI, or set hive.metastore.uris")
	}
	return addresses, nil
}

// hiveTime matches a time such as "600", "600s" or "10 min".
var hiveTime = regexp.MustCompile(`^(\d+)\s*(?:(ms)(?:ec\w*)?|(s)(?:ec\w*)?|(m)(?:in\w*)?|(h)(?:our\w*)?)?$`)

func (s Site) timeout() (time.Duration, error) {
	key, value := s.get(timeoutKey)
	if value == "" {
		return defaultTimeout, nil
	}
	parts := hiveTime.FindStringSubmatch(strings.ToLower(value))
	if parts == nil {
		return 0, fmt.Errorf("%s is %q, which is not a time; write one such as 600s", key, value)
	}
	timeout, err := time.ParseDuration(parts[1] + cmp.Or(strings.Join(parts[2:], ""), "s"))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", key, err)
	}
	return cmp.Or(timeout, defaultTimeout), nil
}
