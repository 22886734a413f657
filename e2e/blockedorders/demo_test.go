package blockedorders_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryCommandThatTheDemoPrintsWorksOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	var dir string
	t.Cleanup(func() {
		if _, err := os.Stat(dir); dir == "" || err == nil {
			t.Errorf("the demo left its folder %q behind", dir)
		}
	})
	output, _ := background(t, "demo", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0")
	script, commands := "set -e\n", 0
	for output.Scan() && !strings.Contains(output.Text(), "Ctrl-C") {
		line := strings.TrimSpace(output.Text())
		if strings.HasPrefix(line, "PARAPH_KEY=") {
			script, commands = script+"echo y | "+line+"\n", commands+1
		} else if regexp.MustCompile(`^(export )?[A-Z_]+=`).MatchString(line) {
			script += line + "\n"
		}
		if match := regexp.MustCompile(`The policy is (.*)policy.yaml`).FindStringSubmatch(line); match != nil {
			dir = match[1]
		}
	}
	if said, err := exec.CommandContext(t.Context(), "sh", "-c", script).CombinedOutput(); err != nil || commands < 5 {
		t.Fatalf("%s\n%s\n%v", script, said, err)
	}
	var writes []string
	for len(writes) < 2 && output.Scan() {
		writes = append(writes, strings.TrimPrefix(output.Text(), "ERP stand-in: "))
	}
	slices.Sort(writes)
	equal(t, writes, []string{released, removed})
}
