// Package yarn speaks to YARN from both sides: [Client] submits, follows and
// stops applications over REST, and [Master] is an application's own master.
package yarn

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// site looks up the properties of the site files.
type site func(key string) (string, bool)

const (
	keyHA       = "yarn.resourcemanager.ha.enabled"
	keyIDs      = "yarn.resourcemanager.ha.rm-ids"
	keyHostname = "yarn.resourcemanager.hostname"
	keyAddress  = "yarn.resourcemanager.address"
)

// port is one of the ways into a ResourceManager.
type port struct{ key, standard string }

var (
	portHTTP      = port{"yarn.resourcemanager.webapp.address", "8088"}
	portHTTPS     = port{"yarn.resourcemanager.webapp.https.address", "8090"}
	portScheduler = port{"yarn.resourcemanager.scheduler.address", "8030"}
)

// Configured reports whether the site files name a ResourceManager at all.
func Configured(conf func(key string) (string, bool)) bool {
	s := site(conf)
	return s.highlyAvailable() || cmp.Or(s.get(keyHostname), s.get(keyAddress), s.get(portHTTP.key), s.get(portHTTPS.key)) != ""
}

// SchedulerAddresses returns where application masters reach the ResourceManagers, as host:port.
func SchedulerAddresses(conf func(key string) (string, bool)) ([]string, error) {
	return site(conf).addresses(portScheduler)
}

func (s site) get(key string) string {
	value, _ := s(key)
	return strings.TrimSpace(value)
}

func (s site) list(key string) []string {
	return strings.Fields(strings.ReplaceAll(s.get(key), ",", " "))
}

func (s site) millis(key string, standard time.Duration) time.Duration {
	if ms, err := strconv.ParseUint(s.get(key), 10, 32); err == nil {
		return time.Duration(ms) * time.Millisecond
	}
	return standard
}

func (s site) highlyAvailable() bool { return strings.EqualFold(s.get(keyHA), "true") }

// web returns the scheme and port of YARN's web services.
func (s site) web() (string, port) {
	if strings.EqualFold(s.get("yarn.http.policy"), "HTTPS_ONLY") {
		return "https", portHTTPS
	}
	return "http", portHTTP
}

// addresses returns one host:port for each ResourceManager.
func (s site) addresses(p port) ([]string, error) {
	suffixes := []string{""}
	if s.highlyAvailable() {
		if suffixes = s.list(keyIDs); len(suffixes) == 0 {
			return nil, fmt.Errorf("%s is true, but %s names no ResourceManager; add it to yarn-site.xml", keyHA, keyIDs)
		}
		for i, id := range suffixes {
			suffixes[i] = "." + id
		}
	}
	var addresses []string
	for _, suffix := range suffixes {
		address := s.get(p.key + suffix)
		host := cmp.Or(hostIn(address), hostIn(s.get(keyHostname+suffix)), hostIn(s.get(keyAddress+suffix)), hostIn(s.get(portHTTP.key+suffix)))
		if host == "" {
			return nil, fmt.Errorf("the site files give no host for the ResourceManager; set %s in the yarn-site.xml of HADOOP_CONF_DIR", keyHostname+suffix)
		}
		addresses = append(addresses, net.JoinHostPort(host, cmp.Or((&url.URL{Host: address}).Port(), p.standard)))
	}
	return addresses, nil
}

// hostIn returns the host of an address, or "" if it is a wildcard or an unbound variable.
func hostIn(address string) string {
	host := address
	if net.ParseIP(address) == nil {
		host = (&url.URL{Host: address}).Hostname()
	}
	if net.ParseIP(host).IsUnspecified() || strings.Contains(host, "${") {
		return ""
	}
	return host
}

// checkAuthentication refuses a cluster whose web services need Kerberos.
func (s site) checkAuthentication() error {
	for _, key := range []string{"hadoop.security.authentication", "hadoop.http.authentication.type"} {
		if mode := s.get(key); mode != "" && !strings.EqualFold(mode, "simple") {
			return fmt.Errorf("the site files set %s to %s, and Howdah reaches YARN only with simple authentication; use a cluster without Kerberos", key, mode)
		}
	}
	return nil
}
