package config

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// NATS says how to reach a cluster that Paraph does not run itself. A process signs in with the key named nats in
// its keys folder, if there is one.
type NATS struct {
	// URL lists the servers, separated by commas. Without it Paraph embeds a server.
	URL string `json:"url"`
	// CAFile holds, in PEM, the authorities of the servers' certificates. The default is nats-ca.pem in the keys
	// folder if that exists, and else the system's.
	CAFile string `json:"ca_file"`
	// Certificate is a client certificate, for servers that ask for one.
	Certificate *TLS `json:"certificate"`
	// Replicas is how many servers hold each stream: 1, 3 or 5. The default is 3.
	Replicas int `json:"replicas"`
	// AcceptLoss runs on servers that are not known to sync each write before they acknowledge it. A power failure
	// can then lose a decision, or the record that a call was made.
	AcceptLoss bool `json:"accept_loss"`
}

func (n *NATS) check(c *Config) error {
	at := c.Place.At("nats")
	if n.URL == "" && *n != (NATS{}) {
		return at.Errorf("nats needs a url. Leave the whole section out to use the embedded server")
	}
	if n.URL == "" {
		return nil
	}
	for address := range strings.SplitSeq(n.URL, ",") {
		// The message does not quote the URL, which may hold a password.
		if u, err := url.Parse(strings.TrimSpace(address)); err != nil || u.Scheme != "tls" && u.Scheme != "nats" || u.Hostname() == "" {
			return at.At("url").Errorf("url must list servers such as tls://nats-1:4222, separated by commas")
		}
	}
	if n.Replicas = cmp.Or(n.Replicas, 3); !slices.Contains([]int{1, 3, 5}, n.Replicas) {
		return at.At("replicas").Errorf("replicas must be 1, 3 or 5")
	}
	if n.Certificate != nil && (n.Certificate.CertFile == "" || n.Certificate.KeyFile == "") {
		return at.At("certificate").Errorf("certificate needs both cert_file and key_file")
	}
	return nil
}
