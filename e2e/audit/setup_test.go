package audit_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paraph/paraph/e2e/binary"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

const policy = `
roles: {SUPPORT: {}}
reasons: {reject: [DATA_WRONG, OTHER], undo: [NOT_NEEDED, OTHER]}
actions:
  refund:
    title: Refund order {order}
    subject: "{order}"
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    run: {target: shop, post: "/refunds/{order}"}
  look_up:
    mode: allow
    run: {target: shop, get: "/orders/{order}"}
`

func setup(config string) apptest.Setup {
	people := map[string]string{"ada": "SUPPORT", "bob": "SUPPORT", "iris": "auditor", "otto": "operator"}
	return apptest.Setup{Policy: policy, People: people, Config: config}
}

func propose(s *apptest.Server, order any) *wire.Proposal {
	return s.Propose("refund", fmt.Sprintf(`{"order":"%v","amount_cents":9007199254740993}`, order))
}

// refund runs one refund that a person approves.
func refund(s *apptest.Server, person string, order any) *wire.Proposal {
	return s.Await(s.Approve(person, propose(s, order)).ID, lifecycle.StatusExecuted)
}

// A shell runs the paraph binary in a folder of its own, as one caller of one server.
type shell struct {
	t        testing.TB
	dir      string
	url, key string
}

func newShell(t testing.TB, s *apptest.Server, caller string) shell {
	return shell{t, t.TempDir(), s.URL, apptest.Key(caller)}
}

func (sh shell) command(args ...string) *exec.Cmd {
	command := exec.Command(binary.Path(sh.t), args...)
	command.Dir, command.Env = sh.dir, append(os.Environ(), "PARAPH_URL="+sh.url, "PARAPH_KEY="+sh.key)
	return command
}

// ok returns the output of a command that must succeed.
func (sh shell) ok(args ...string) string {
	sh.t.Helper()
	out, err := sh.command(args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		sh.t.Fatalf("paraph %q: %v\n%s%s", args, err, out, exit.Stderr)
	} else if err != nil {
		sh.t.Fatal(err)
	}
	return string(out)
}

// fails returns all that a command prints, which must exit with status 1.
func (sh shell) fails(args ...string) string {
	sh.t.Helper()
	command := sh.command(args...)
	out, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != 1 {
		sh.t.Fatalf("paraph %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (sh shell) path(name string) string { return filepath.Join(sh.dir, name) }

func (sh shell) save(name, text string) string {
	sh.t.Helper()
	if err := os.WriteFile(sh.path(name), []byte(text), 0o600); err != nil {
		sh.t.Fatal(err)
	}
	return name
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	t.Log(got)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("the text above lacks %q", part)
		}
	}
}

// awaitMetric waits until /metrics has a line.
func awaitMetric(t *testing.T, s *apptest.Server, line string) {
	t.Helper()
	apptest.Eventually(t, line, func() bool {
		response, err := http.Get(s.MetricsURL + "/metrics")
		s.Must(err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		s.Must(err)
		return strings.Contains(string(text), "\n"+line+"\n")
	})
}
