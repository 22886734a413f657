package target

import (
	"cmp"
	"context"
	"net/http"
	"os/exec"
	"path/filepath"
	"time"
)

// Probe says whether the target can be reached, and changes nothing: it sends one HEAD with no secret but the client
// certificate, or looks for the program. Any status counts. clock is the target's time, if it tells.
func (c Config) Probe(ctx context.Context, dir string) (clock time.Time, err error) {
	kind, address := c.address()
	if kind == Worker {
		return clock, nil
	}
	if address == "" {
		program := c.MCP.Command[0]
		if filepath.Base(program) != program {
			program = resolve(dir, program)
		}
		_, err := exec.LookPath(program)
		return clock, err
	}
	secure, err := loadTLS(c.CAFile, cmp.Or(c.Credentials, c.ReadCredentials, &Credentials{}).Certificate, dir)
	if err != nil {
		return clock, err
	}
	transport := newTransport(secure, 1, Read)
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, address, nil)
	if err != nil {
		return clock, err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return clock, err
	}
	clock, _ = http.ParseTime(response.Header.Get("Date"))
	return clock, response.Body.Close()
}
