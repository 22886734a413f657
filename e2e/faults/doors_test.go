//go:build faults

package faults_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/app/apptest"
)

// A door is a path that takes a body, and a caller whom it admits.
type door struct{ path, caller, mediaType string }

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
	// noisy is an agent with the default limits.
	noisy = "noisy"
)

var doors = []door{
	{"/v1/proposals", noisy, jsonType},
	{"/v1/proposals", noisy, "application/cloudevents+json"},
	{"/v1/proposals", "stranger", jsonType},
	{"/mcp", noisy, jsonType},
	{"/v1/events", "source", "application/cloudevents-batch+json"},
	{"/v1/events/token", "stranger", formType},
	{"/v1/inbox/p/approve", apptest.Admin, jsonType},
	{"/v1/tasks/p/approve", apptest.Admin, jsonType},
	{"/v1/work/p-1", "worker", jsonType},
	{"/sign-in", "stranger", formType},
	{"/inbox/p/approve", "stranger", formType},
	{"/slack/interactions", "stranger", formType},
}

// open sends the head of a request, without its last line, on a connection of its own.
func (d door) open(t *testing.T, address string, headers ...string) net.Conn {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Error(err)
		conn, _ = net.Pipe()
		conn.Close()
	}
	_ = conn.SetDeadline(time.Now().Add(apptest.Patience)) // a failure shows in the first read
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: %s\r\n%s",
		d.path, apptest.Key(d.caller), d.mediaType, strings.Join(append(headers, ""), "\r\n"))
	return conn
}

// wantRefusal sends the body while it waits for the answer. A server that hangs up on the sender has refused too.
func (d door) wantRefusal(t *testing.T, conn net.Conn, what string, body io.Reader) {
	var sending sync.WaitGroup
	defer sending.Wait()
	defer conn.Close()
	sending.Go(func() { _, _ = io.Copy(conn, io.MultiReader(strings.NewReader("\r\n"), body)) })
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("%s: %s was never answered", d.path, what)
	} else if err == nil {
		// A page sends a stranger to sign in.
		if conn.Close(); response.StatusCode != http.StatusSeeOther && response.StatusCode/100 != 4 {
			t.Errorf("%s: %s got %s", d.path, what, response.Status)
		}
		response.Body.Close()
	}
}

// endless is a chunked body that counts what has been read of it.
type endless struct{ sent atomic.Int64 }

var chunk = "400\r\n" + strings.Repeat("[", 0x400) + "\r\n"

func (e *endless) Read(b []byte) (int, error) {
	n := copy(b, chunk[e.sent.Load()%int64(len(chunk)):])
	e.sent.Add(int64(n))
	return n, nil
}

// refusesOversized shows that the answer does not wait for the end of the body, which never comes.
func (d door) refusesOversized(t *testing.T, address string) {
	d.wantRefusal(t, d.open(t, address, "Content-Length: 1000000000"), "a gigabyte", strings.NewReader(strings.Repeat("[", 1<<20)))
	var body endless
	if d.wantRefusal(t, d.open(t, address, "Transfer-Encoding: chunked"), "an endless body", &body); body.sent.Load() > 32<<20 {
		t.Errorf("%s took %d MiB of an endless body", d.path, body.sent.Load()>>20)
	}
	d.wantRefusal(t, d.open(t, address, "Padding: "+strings.Repeat("x", 100<<10)), "a long header", http.NoBody)
}

var nested = `{"kind":"plain","args":{"n":` + strings.Repeat("[", 200_000) + strings.Repeat("]", 200_000) + `}}`

func (d door) refusesNested(t *testing.T, address string) {
	d.wantRefusal(t, d.open(t, address, fmt.Sprint("Content-Length: ", len(nested))), "deep nesting", strings.NewReader(nested))
}

// stall opens a request that stops halfway through its head or its body.
func (d door) stall(t *testing.T, address string, inBody bool) net.Conn {
	conn := d.open(t, address, "Content-Length: 500000")
	if inBody {
		fmt.Fprint(conn, "\r\n{")
	}
	return conn
}

func wantHangUp(t *testing.T, conn net.Conn) {
	defer conn.Close()
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("a stalled request was never ended")
	}
}
