//go:build unix

package manual_test

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/paraph/paraph/e2e/binary"
	"github.com/paraph/paraph/pkg/app/apptest"
)

func TestGettingStartedWorksAsWritten(t *testing.T) {
	steps := blocks(read(t, root+"/docs/getting-started.md"), "sh")
	setUp, propose, decide, check := steps[1], steps[2], steps[3], steps[4]
	dir, shop := t.TempDir(), apptest.NewTarget(t, nil)
	env := append(os.Environ(), "PATH="+filepath.Dir(binary.Path(t))+":"+os.Getenv("PATH"))
	shell := func(script string) *exec.Cmd {
		command := exec.Command("sh", "-ec", script)
		command.Dir, command.Env, command.Stdin = dir, env, strings.NewReader("y\n")
		return command
	}
	run := func(script string) string {
		t.Helper()
		out, err := shell(script).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}

	before, serve, _ := strings.Cut(setUp, "cd gate\n")
	run(before)
	dir = filepath.Join(dir, "gate")
	file := filepath.Join(dir, "paraph.yaml")
	ours := strings.NewReplacer("http://127.0.0.1:9000", shop.URL, ":8480", ":0", ":8481", ":0").Replace(read(t, file))
	if err := os.WriteFile(file, []byte(ours), 0o600); err != nil || !strings.Contains(ours, shop.URL) {
		t.Fatalf("cannot point the starter at the stand-in: %v", err)
	}
	server := shell("exec " + serve)
	log, err := server.StderrPipe()
	if err != nil || server.Start() != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := errors.Join(server.Process.Signal(syscall.SIGTERM), server.Wait()); err != nil {
			t.Errorf("the server did not shut down cleanly: %v", err)
		}
	}()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if ready := regexp.MustCompile(`msg=ready url=(\S+)`).FindStringSubmatch(lines.Text()); ready != nil {
			env = append(env, "PARAPH_URL="+ready[1])
			break
		}
	}

	id := strings.Fields(run(propose))[0]
	if len(shop.Calls()) > 0 {
		t.Fatal("it ran before the approval")
	}
	run(strings.ReplaceAll(decide, "ID", id))
	run("PARAPH_KEY=$(cat agent.key) paraph status --wait 1m " + id)
	out := run("export PARAPH_KEY=$(cat admin.key)\n" + strings.ReplaceAll(check, "ID", id))
	if calls := shop.Calls(); len(calls) != 1 || calls[0].Path != "/refunds/4711" || !strings.Contains(out, id+"  executed") {
		t.Errorf("calls %+v, output:\n%s", calls, out)
	}
}
