package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
)

// DefaultAddress is Oozie's port, on loopback.
const DefaultAddress = "127.0.0.1:11000"

// Listening says where and how a server takes connections.
type Listening struct {
	Address string
	// CertFile and KeyFile, in PEM, switch on TLS.
	CertFile, KeyFile string
	// AllowPlain lets tokens cross a network in the clear.
	AllowPlain bool
}

// listen also says how this machine reaches the listener.
func (l Listening) listen() (net.Listener, Record, error) {
	address, err := net.ResolveTCPAddr("tcp", l.Address)
	if err != nil {
		return nil, Record{}, fmt.Errorf("cannot listen: %w; give an address such as %s", err, DefaultAddress)
	}
	var certificate tls.Certificate
	secure := l.CertFile != ""
	switch {
	case secure != (l.KeyFile != ""):
		return nil, Record{}, errors.New("TLS needs both tls-cert and tls-key")
	case secure:
		if certificate, err = tls.LoadX509KeyPair(l.CertFile, l.KeyFile); err != nil {
			return nil, Record{}, fmt.Errorf("read tls-cert and tls-key: %w", err)
		}
	case !address.IP.IsLoopback() && !l.AllowPlain:
		return nil, Record{}, fmt.Errorf("%s is not on loopback, so tokens would cross the network in the clear; "+
			"set tls-cert and tls-key, or allow-plain-http behind a proxy that has TLS", l.Address)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, Record{}, fmt.Errorf("%w; choose another address with --listen", err)
	}
	host := address.IP
	if host == nil || host.IsUnspecified() {
		host = net.IPv4(127, 0, 0, 1)
	}
	root := url.URL{Scheme: "http", Host: net.JoinHostPort(host.String(), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))}
	if !secure {
		return listener, Record{URL: root.String()}, nil
	}
	root.Scheme = "https"
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}),
		Record{URL: root.String(), Certificate: certificate.Certificate[0]}, nil
}
