package target

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Credentials prove to a target who is calling. Their values appear in no reply and no error.
type Credentials struct {
	// Headers go with every request, and their values are secret.
	Headers map[string]string `json:"headers,omitempty"`
	// Basic is HTTP basic authentication.
	Basic *Basic `json:"basic,omitempty"`
	// OAuth is the client credentials grant.
	OAuth *OAuth `json:"oauth,omitempty"`
	// Certificate is a TLS client certificate. It combines with any of the others.
	Certificate *Certificate `json:"certificate,omitempty"`
	// Env is added to the environment of an MCP server that is started by command.
	Env map[string]string `json:"env,omitempty"`
}

// Basic is HTTP basic authentication.
type Basic struct {
	// User may not hold a colon.
	User string `json:"user"`
	// Password may be empty where the user is an API key.
	Password string `json:"password"`
}

// OAuth is the client credentials grant.
type OAuth struct {
	// TokenURL is where tokens are issued.
	TokenURL string `json:"token_url"`
	// ClientID names Paraph there.
	ClientID string `json:"client_id"`
	// ClientSecret may be left out where there is a certificate.
	ClientSecret string `json:"client_secret,omitempty"`
	// Scopes are asked for with each token.
	Scopes []string `json:"scopes,omitempty"`
	// Params are added to the token request, such as audience.
	Params map[string]string `json:"params,omitempty"`
}

// A Certificate is a TLS client certificate and its key, in PEM files.
type Certificate struct {
	// CertFile holds the certificate and its chain, in PEM.
	CertFile string `json:"cert_file"`
	// KeyFile holds its private key, in PEM.
	KeyFile string `json:"key_file"`
}

// checkWeb says what is wrong with the shape of credentials for a target that has a URL.
func (c *Credentials) checkWeb() error {
	if c == nil {
		return nil
	}
	if len(c.Env) > 0 {
		return errors.New("env is for an MCP server that is started by command")
	}
	if count(c.Basic != nil, c.OAuth != nil, headerOf(c.Headers)["Authorization"] != nil) > 1 {
		return errors.New("credentials have at most one of basic, oauth and an Authorization header")
	}
	return checkHeaders(c.Headers)
}

// checkValues says which value is missing, as when a variable of the environment is not set.
func (c *Credentials) checkValues() error {
	for _, values := range []map[string]string{c.Headers, c.Env} {
		for name, value := range values {
			if value = strings.TrimSpace(value); value == "" || strings.EqualFold(value, "Bearer") {
				return fmt.Errorf("%s has no value", name)
			}
		}
	}
	switch {
	case c.Basic != nil && (c.Basic.User == "" || strings.Contains(c.Basic.User, ":")):
		return errors.New("basic needs a user, without a colon")
	case c.OAuth != nil && (c.OAuth.ClientID == "" || (c.OAuth.ClientSecret == "" && c.Certificate == nil)):
		return errors.New("oauth needs client_id, and client_secret or a certificate")
	case c.OAuth != nil && checkURL(c.OAuth.TokenURL) != nil:
		return fmt.Errorf("oauth token_url: %w", checkURL(c.OAuth.TokenURL))
	}
	return nil
}

// secrets returns each form in which a target could echo the credentials.
func (c *Credentials) secrets() (all secrets) {
	for _, value := range c.Headers {
		value = strings.TrimSpace(value)
		_, afterScheme, _ := strings.Cut(value, " ")
		all = all.with(value, afterScheme)
	}
	for _, value := range c.Env {
		all = all.with(strings.TrimSpace(value))
	}
	if c.Basic != nil {
		// Without a password the user is an API key.
		if all = all.with(c.Basic.Password, c.Basic.encoded()); c.Basic.Password == "" {
			all = all.with(c.Basic.User)
		}
	}
	if c.OAuth != nil {
		all = all.with(c.OAuth.ClientSecret, c.OAuth.basic().encoded())
	}
	return all
}

func (b Basic) encoded() string {
	return base64.StdEncoding.EncodeToString([]byte(b.User + ":" + b.Password))
}

var (
	headerName = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	ownHeaders = []string{operationHeader, "Content-Length", "Host", "If-Match", "Traceparent", "Transfer-Encoding"}
)

func checkHeaders(headers map[string]string) error {
	for name, value := range headers {
		switch {
		case !headerName.MatchString(name):
			return fmt.Errorf("%q is not a header's name", name)
		case slices.Contains(ownHeaders, http.CanonicalHeaderKey(name)):
			return fmt.Errorf("the header %s is set for each call and cannot be configured", name)
		case strings.ContainsFunc(strings.TrimSpace(value), unicode.IsControl):
			return fmt.Errorf("the header %s holds a line break or another control character", name)
		}
	}
	return nil
}

func headerOf(sets ...map[string]string) http.Header {
	header := http.Header{}
	for _, set := range sets {
		for name, value := range set {
			header.Set(name, strings.TrimSpace(value))
		}
	}
	return header
}

func loadTLS(caFile string, client *Certificate, dir string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if caFile != "" {
		pem, err := os.ReadFile(resolve(dir, caFile))
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca_file: %s holds no certificate in PEM form", caFile)
		}
	}
	if client != nil {
		pair, err := tls.LoadX509KeyPair(resolve(dir, client.CertFile), resolve(dir, client.KeyFile))
		if err != nil {
			return nil, fmt.Errorf("certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
