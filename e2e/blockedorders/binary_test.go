// Package blockedorders_test walks through examples/blocked-orders as its people would.
package blockedorders_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/e2e/binary"
	"github.com/paraph/paraph/internal/demo"
	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/client"
)

// An example is `paraph serve` on the example's files, in front of the ERP stand-in.
type example struct {
	*demo.Demo
	t    *testing.T
	url  string
	kill func()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// background runs the binary until it is killed or the test ends, when an interrupt must end it cleanly.
func background(t *testing.T, args ...string) (lines *bufio.Scanner, kill func()) {
	t.Helper()
	output, input := io.Pipe()
	command := exec.Command(binary.Path(t), args...)
	command.Dir, command.Stdout, command.Stderr = t.TempDir(), input, input
	must(t, command.Start())
	ended := make(chan error, 1)
	go func() {
		ended <- command.Wait()
		input.Close()
	}()
	t.Cleanup(func() {
		_ = command.Process.Signal(os.Interrupt)
		_, _ = io.Copy(t.Output(), output)
		must(t, <-ended)
	})
	return bufio.NewScanner(output), func() {
		must(t, command.Process.Kill())
		t.Log("killed:", <-ended)
		ended <- nil
	}
}

func serve(t *testing.T, edit func(name, text string) string) *example {
	t.Helper()
	d, err := demo.Prepare(demo.Options{Edit: edit})
	must(t, err)
	t.Cleanup(d.Close)
	return serveAgain(t, d)
}

func serveAgain(t *testing.T, d *demo.Demo) *example {
	t.Helper()
	log, kill := background(t, "serve", "--config", d.ConfigFile(), "--log-format", "json")
	for log.Scan() {
		if url, ready := action.Field(log.Bytes(), "url"); ready {
			go func() {
				for log.Scan() {
				}
			}()
			return &example{Demo: d, t: t, url: action.Text(url), kill: kill}
		}
		t.Log(log.Text())
	}
	t.Fatal("the server did not start")
	return nil
}

// try runs a command with a caller's key and returns its output, and its complaint if it exits non-zero.
func (e *example) try(caller string, args ...string) (output, complaint string) {
	e.t.Helper()
	command := exec.CommandContext(e.t.Context(), binary.Path(e.t), args...)
	var stderr strings.Builder
	command.Dir, command.Stderr = e.Dir, &stderr
	command.Env = append(os.Environ(), "PARAPH_URL="+e.url, "PARAPH_KEY="+e.CallerKeys[caller])
	stdout, err := command.Output()
	if err != nil {
		return string(stdout), stderr.String() + err.Error()
	}
	return string(stdout), ""
}

func (e *example) run(caller string, args ...string) string {
	e.t.Helper()
	output, complaint := e.try(caller, args...)
	if complaint != "" {
		e.t.Fatalf("%s: paraph %v: %s", caller, args, complaint)
	}
	return output
}

func (e *example) refused(says, caller string, args ...string) {
	e.t.Helper()
	if _, complaint := e.try(caller, args...); !strings.Contains(complaint, says) {
		e.t.Fatalf("%s: paraph %v: got %q, want a refusal with %q", caller, args, complaint, says)
	}
}

func ask[T any](e *example, caller string, args ...string) *T {
	e.t.Helper()
	answer := new(T)
	must(e.t, json.Unmarshal([]byte(e.run(caller, append(args, "--json")...)), answer))
	return answer
}

func (e *example) as(caller string) *client.Client { return client.New(e.url, e.CallerKeys[caller]) }
