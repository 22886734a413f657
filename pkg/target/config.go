package target

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
)

const (
	defaultTimeout     = 30 * time.Second
	defaultConcurrency = 64
	defaultMaxResponse = 512 << 10
)

// A Type is the protocol that a target speaks.
type Type string

// The types of target.
const (
	HTTP   Type = "http"
	OData  Type = "odata"
	MCP    Type = "mcp"
	Worker Type = "worker"
)

// Info is what the policy knows of a target. It holds no secret, and is recorded with each policy version.
type Info struct {
	Type Type `json:"type"`
	// Fingerprint changes when calls would go somewhere else, and not when credentials rotate.
	Fingerprint string `json:"fingerprint"`
}

// Config is one entry under targets in paraph.yaml. It has exactly one of HTTP, OData, MCP and Worker.
type Config struct {
	// HTTP is a JSON API.
	HTTP *Endpoint `json:"http,omitempty"`
	// OData is a root of OData V2 services, such as /sap/opu/odata/sap.
	OData *Endpoint `json:"odata,omitempty"`
	// MCP is an MCP server, whose tools the policy can run.
	MCP *MCPServer `json:"mcp,omitempty"`
	// Worker is your own process, which fetches its calls from Paraph.
	Worker *WorkerConfig `json:"worker,omitempty"`

	// Timeout bounds one call, from connecting to the answer's last byte. The default is 30s.
	Timeout lifecycle.Duration `json:"timeout,omitzero"`
	// Concurrency bounds the calls under way at once. The default is 64.
	Concurrency int `json:"concurrency,omitzero"`
	// MaxResponseBytes bounds the answer that is kept. The default is 512 KiB.
	MaxResponseBytes int `json:"max_response_bytes,omitzero"`
	// Headers go with every request. They are not secret, and changing one makes this another target.
	Headers map[string]string `json:"headers,omitempty"`
	// CAFile holds, in PEM, the authorities to trust in place of the system's.
	CAFile string `json:"ca_file,omitempty"`
	// Credentials may change the target. Only the executor uses them.
	Credentials *Credentials `json:"credentials,omitempty"`
	// ReadCredentials fetch facts.
	ReadCredentials *Credentials `json:"read_credentials,omitempty"`
}

// An Endpoint is where an HTTP or OData target listens.
type Endpoint struct {
	// URL is what the policy's paths are added to. Its query goes with every request.
	URL string `json:"url"`
}

// An MCPServer is a program that speaks MCP on its standard input and output, or the URL of a server.
type MCPServer struct {
	// Command is the program and its arguments. It starts in the folder of the config.
	Command []string `json:"command,omitempty"`
	// Env is added to the program's environment. It is not secret.
	Env map[string]string `json:"env,omitempty"`
	// URL is that of a server which speaks streamable HTTP, in place of a command.
	URL string `json:"url,omitempty"`
}

// A WorkerConfig identifies the processes that may fetch this target's calls.
type WorkerConfig struct {
	// KeySHA256 is the hash of the workers' key.
	KeySHA256 string `json:"key_sha256"`
}

// CallTimeout returns how long one call may take.
func (c Config) CallTimeout() time.Duration { return cmp.Or(time.Duration(c.Timeout), defaultTimeout) }

// MaxCalls returns how many calls may be under way at once.
func (c Config) MaxCalls() int { return cmp.Or(c.Concurrency, defaultConcurrency) }

// MaxResponse returns the size in bytes of the largest answer that is kept.
func (c Config) MaxResponse() int { return cmp.Or(c.MaxResponseBytes, defaultMaxResponse) }

// Info describes a target that has passed Check.
func (c Config) Info() Info {
	kind, address := c.address()
	place := []any{kind, strings.TrimSuffix(address, "/"), c.Headers, c.MCP}
	return Info{Type: kind, Fingerprint: string(action.SumJSON(place))}
}

// address returns the target's type, and its URL if it has one.
func (c Config) address() (Type, string) {
	switch {
	case c.HTTP != nil:
		return HTTP, c.HTTP.URL
	case c.OData != nil:
		return OData, c.OData.URL
	case c.MCP != nil:
		return MCP, c.MCP.URL
	}
	return Worker, ""
}

// Check says what is wrong with the entry. It leaves the values of credentials to Open, since a process has only
// the secrets that it uses.
func (c Config) Check() error {
	if count(c.HTTP != nil, c.OData != nil, c.MCP != nil, c.Worker != nil) != 1 {
		return errors.New("a target has exactly one of http, odata, mcp and worker")
	}
	if c.Concurrency < 0 || c.MaxResponseBytes < 0 {
		return errors.New("concurrency and max_response_bytes cannot be negative")
	}
	switch kind, address := c.address(); {
	case kind == Worker:
		return c.checkWorker()
	case kind == MCP && c.ReadCredentials != nil:
		return errors.New("only the executor talks to an MCP server, so it takes no read_credentials")
	case kind == MCP && (len(c.MCP.Command) > 0) == (address != ""):
		return errors.New("mcp has either command or url")
	case kind == MCP && address == "":
		return c.checkProgram()
	case kind == MCP && len(c.MCP.Env) > 0:
		return errors.New("env is for an MCP server that is started by command")
	default:
		return cmp.Or(checkURL(address), checkHeaders(c.Headers), c.Credentials.checkWeb(), c.ReadCredentials.checkWeb())
	}
}

func (c Config) checkWorker() error {
	if sum, err := hex.DecodeString(c.Worker.KeySHA256); err != nil || len(sum) != 32 {
		return errors.New("key_sha256 must be the SHA-256 of the worker's key, as 64 hexadecimal digits")
	}
	if c.Credentials != nil || c.ReadCredentials != nil || len(c.Headers) > 0 || c.CAFile != "" {
		return errors.New("a worker calls Paraph, so it takes no credentials, headers or ca_file")
	}
	return nil
}

func (c Config) checkProgram() error {
	secret := cmp.Or(c.Credentials, &Credentials{})
	if len(c.Headers)+len(secret.Headers) > 0 || c.CAFile != "" || secret.Basic != nil || secret.OAuth != nil || secret.Certificate != nil {
		return errors.New("a program gets its settings from mcp.env and its secrets from credentials.env, not from headers or certificates")
	}
	if c.MCP.Command[0] == "" {
		return errors.New("command must start with the program's name")
	}
	return nil
}

// checkURL never quotes the URL, which may hold a password.
func checkURL(address string) error {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "":
		return errors.New("url must start with http:// or https:// and name a host")
	case parsed.User != nil:
		return errors.New("url holds a user name: move it and the password to credentials.basic")
	case parsed.Fragment != "":
		return fmt.Errorf("the url of %s has a # part, which is never sent", parsed.Host)
	}
	return nil
}

func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}
