package hadoop

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Site is what the site files tell a client of HDFS.
type Site struct {
	// Umask is fs.permissions.umask-mode.
	Umask fs.FileMode
	// Replication and BlockSize are those of new files; 0 leaves them to the NameNode.
	Replication, BlockSize int64
	// Trash is the client's own fs.trash.interval, which counts if the NameNode's is 0.
	Trash bool
	// HomePrefix is the folder of the users' homes.
	HomePrefix string
	// KeyProvider says that the cluster may have encryption zones.
	KeyProvider bool

	conf                                     Conf
	connectTimeout, callTimeout, dataTimeout time.Duration
	retries, failovers                       int64
	retryWait, failoverWait                  time.Duration
}

// NewSite checks the properties that a client of HDFS uses, and applies Hadoop's defaults.
func NewSite(conf Conf) (*Site, error) {
	if mode := conf.First("hadoop.security.authentication"); mode != "" && !strings.EqualFold(mode, "simple") {
		return nil, fmt.Errorf("the site files set hadoop.security.authentication to %s, and Howdah has only simple authentication; "+
			"use a cluster without Kerberos, or rehearse with --sandbox", mode)
	}
	r := confReader{conf: conf}
	site := &Site{
		Umask:          read(&r, "fs.permissions.umask-mode", 0o022, parseUmask),
		Replication:    read(&r, "dfs.replication", 0, parseSize),
		BlockSize:      read(&r, "dfs.blocksize", read(&r, "dfs.block.size", 0, parseSize), parseSize),
		Trash:          read(&r, "fs.trash.interval", 0, func(s string) (float64, error) { return strconv.ParseFloat(s, 64) }) > 0,
		HomePrefix:     cmp.Or(conf.First("dfs.user.home.dir.prefix"), "/user"),
		KeyProvider:    conf.First("hadoop.security.key.provider.path", "dfs.encryption.key.provider.uri") != "",
		conf:           conf,
		connectTimeout: r.millis("ipc.client.connect.timeout", 20*time.Second),
		callTimeout:    r.millis("ipc.client.rpc-timeout.ms", 2*time.Minute),
		dataTimeout:    r.millis("dfs.client.socket-timeout", time.Minute),
		retries:        read(&r, "ipc.client.connect.max.retries", 10, parseSize),
		retryWait:      r.millis("ipc.client.connect.retry.interval", time.Second),
		failovers:      read(&r, "dfs.client.failover.max.attempts", 15, parseSize),
		failoverWait:   r.millis("dfs.client.failover.sleep.max.millis", 15*time.Second),
	}
	return site, errors.Join(r.errs...)
}

// Port is one of the ways into a NameNode.
type Port struct{ key, standard, urlScheme string }

// The ports of a NameNode.
var (
	PortRPC   = Port{"dfs.namenode.rpc-address", "8020", ""}
	PortHTTP  = Port{"dfs.namenode.http-address", "9870", "http"}
	PortHTTPS = Port{"dfs.namenode.https-address", "9871", "https"}
)

// Service returns the NameNodes that the authority of a URI stands for: those of
// a name service, or one host.
func (s *Site) Service(authority string, port Port) (*Service, error) {
	uri := url.URL{Host: authority}
	host := uri.Hostname()
	addresses := []string{net.JoinHostPort(host, cmp.Or(uri.Port(), port.standard))}
	if members := s.members(host); members != nil {
		addresses = nil
		for _, member := range members {
			address := s.address(member, port)
			if address == "" {
				return nil, fmt.Errorf("the name service %s has no %s%s; add it to hdfs-site.xml", host, port.key, member)
			}
			addresses = append(addresses, address)
		}
	}
	service := &Service{Name: "the NameNode of " + authority, Addresses: addresses, Retries: int(s.retries), MaxWait: s.retryWait,
		ConnectTimeout: s.connectTimeout, CallTimeout: s.callTimeout}
	if len(addresses) > 1 {
		service.Retries, service.MaxWait = int(s.failovers), s.failoverWait
	}
	return service, nil
}

// members returns the suffixes of a name service's keys, or nil if name is not one.
func (s *Site) members(name string) (suffixes []string) {
	for _, id := range s.conf.List("dfs.ha.namenodes." + name) {
		suffixes = append(suffixes, "."+name+"."+id)
	}
	if suffixes == nil && s.conf.First(PortRPC.key+"."+name) != "" {
		return []string{"." + name}
	}
	return suffixes
}

func (s *Site) address(member string, port Port) string {
	rpc := url.URL{Host: s.conf.First(PortRPC.key + member)}
	return completeAddress(s.conf.First(port.key+member), rpc.Hostname(), port)
}

// completeAddress fills in a missing or wildcard host, and a missing port.
func completeAddress(address, host string, port Port) string {
	uri := url.URL{Host: address}
	if ip := net.ParseIP(uri.Hostname()); uri.Hostname() != "" && !ip.IsUnspecified() {
		host = uri.Hostname()
	}
	if host == "" {
		return ""
	}
	return net.JoinHostPort(host, cmp.Or(uri.Port(), port.standard))
}

// WebAuthority returns where WebHDFS serves the cluster of an hdfs URI's authority.
// For a host that the site files do not describe, it is the standard port.
func (s *Site) WebAuthority(authority string) (string, Port) {
	port := PortHTTP
	if strings.EqualFold(s.conf.First("dfs.http.policy"), "HTTPS_ONLY") {
		port = PortHTTPS
	}
	host := (&url.URL{Host: authority}).Hostname()
	if s.members(host) != nil {
		return host, port
	}
	var configured string
	if own, err := url.Parse(s.conf.First("fs.defaultFS")); err == nil && strings.EqualFold(own.Hostname(), host) {
		configured = s.conf.First(port.key)
	}
	return completeAddress(configured, host, port), port
}

// confReader collects the mistakes in the properties that it reads.
type confReader struct {
	conf Conf
	errs []error
}

func read[T any](r *confReader, key string, standard T, parse func(string) (T, error)) T {
	text := r.conf.First(key)
	if text == "" {
		return standard
	}
	value, err := parse(text)
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("%s has the invalid value %q; correct it in the site files", key, text))
	}
	return value
}

// millis reads a duration. Hadoop's 0, for no limit, gives the standard one: no call waits for ever.
func (r *confReader) millis(key string, standard time.Duration) time.Duration {
	ms := read(r, key, 0, func(s string) (int64, error) { return strconv.ParseInt(s, 10, 32) })
	return cmp.Or(time.Duration(max(ms, 0))*time.Millisecond, standard)
}

// parseSize reads a count with an optional binary suffix, such as 128m.
func parseSize(text string) (int64, error) {
	shift := 10 * (1 + strings.Index("kmgt", strings.ToLower(text[len(text)-1:])))
	if shift > 0 {
		text = text[:len(text)-1]
	}
	n, err := strconv.ParseUint(text, 10, 63-shift)
	return int64(n) << shift, err
}

var umaskClause = regexp.MustCompile(`^\s*([ugoa]*)([-+=])([rwx]*)\s*$`)

// parseUmask reads octal, or the permissions to allow, as in u=rwx,g=rx,o=.
func parseUmask(text string) (fs.FileMode, error) {
	if octal, err := strconv.ParseUint(text, 8, 9); err == nil {
		return fs.FileMode(octal), nil
	}
	bits := map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777, 'r': 0o444, 'w': 0o222, 'x': 0o111}
	union := func(letters string) (mode fs.FileMode) {
		for _, letter := range letters {
			mode |= bits[letter]
		}
		return mode
	}
	var allowed fs.FileMode
	for clause := range strings.SplitSeq(text, ",") {
		parts := umaskClause.FindStringSubmatch(clause)
		if parts == nil {
			return 0, strconv.ErrSyntax
		}
		who := union(cmp.Or(parts[1], "a"))
		what := who & union(parts[3])
		allowed = map[string]fs.FileMode{"=": allowed&^who | what, "+": allowed | what, "-": allowed &^ what}[parts[2]]
	}
	return fs.ModePerm &^ allowed, nil
}
