package policy_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/paraph/paraph/internal/cli"
)

// TestMain puts the paraph command on the PATH.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"paraph": func() { os.Exit(cli.Main()) }})
}

func TestCommands(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true})
}

// paraph runs the command in a folder, and returns all that it prints.
func paraph(t testing.TB, dir, args string, env ...string) (string, error) {
	command := exec.CommandContext(t.Context(), "paraph", strings.Fields(args)...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestTheExamplesPassAStrictCheckAgainstTheirConfigs(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"support-desk", "refund-thresholds", "operations"} {
		if output, err := paraph(t, "../../examples", "policy check --strict --config "+name+"/paraph.yaml "+name); err != nil {
			t.Error(output)
		}
	}
}
