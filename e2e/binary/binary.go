// Package binary builds programs for tests that need real processes.
package binary

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var built sync.Map

// Path returns the path of the paraph binary, built from this checkout.
func Path(t testing.TB) string {
	t.Helper()
	return Tool(t, "paraph")
}

// Tool returns the path of a tool of go.mod. The go command keeps it in its build cache, so that the test processes
// of all packages share one link.
func Tool(t testing.TB, name string) string {
	t.Helper()
	build, _ := built.LoadOrStore(name, sync.OnceValues(func() ([]byte, error) {
		// Otherwise one package's tests would run the file while another's go command still writes it.
		lock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("paraph-test-build-%d.lock", os.Getuid())))
		if err := lock.Lock(); err != nil {
			return nil, err
		}
		defer lock.Close()
		command := exec.Command("go", "tool", "-n", name)
		command.Stderr = t.Output()
		return command.Output()
	}))
	path, err := build.(func() ([]byte, error))()
	if err != nil {
		t.Fatalf("building %s: %v", name, err)
	}
	return strings.TrimSpace(string(path))
}
