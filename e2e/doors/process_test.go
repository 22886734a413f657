package doors_test

import (
	"bufio"
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/paraph/paraph/pkg/app/apptest"
)

// command returns a program that has a caller's key and ends with the test.
func command(t *testing.T, url, key, dir, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*apptest.Patience)
	t.Cleanup(cancel)
	c := exec.CommandContext(ctx, name, args...)
	c.Dir, c.Env = dir, append(os.Environ(), "PARAPH_URL="+url, "PARAPH_KEY="+key, "PYTHONDONTWRITEBYTECODE=1")
	return c
}

func output(t *testing.T, c *exec.Cmd) string {
	t.Helper()
	text, err := c.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", c, err, text)
	}
	return string(text)
}

// A process is a running program whose output is read as it comes.
type process struct {
	*exec.Cmd
	t     *testing.T
	lines *bufio.Scanner
}

func launch(t *testing.T, c *exec.Cmd) *process {
	t.Helper()
	out, err := c.StdoutPipe()
	c.Stderr = c.Stdout
	if err := cmp.Or(err, c.Start()); err != nil {
		t.Fatal(err)
	}
	p := &process{c, t, bufio.NewScanner(out)}
	t.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	_ = p.Wait()
}

// line returns the next line that has the words.
func (p *process) line(words string) string {
	p.t.Helper()
	var skipped []string
	for p.lines.Scan() {
		if strings.Contains(p.lines.Text(), words) {
			return p.lines.Text()
		}
		skipped = append(skipped, p.lines.Text())
	}
	p.t.Fatalf("%s ended without %q:\n%s", p.Cmd, words, strings.Join(skipped, "\n"))
	return ""
}
