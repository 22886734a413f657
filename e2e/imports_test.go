package e2e_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestNoServiceImportsAnotherAndNoSharedPackageImportsOne(t *testing.T) {
	const module = "github.com/paraph/paraph/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"pkg/...", module+"services/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	serviceOf := func(path string) string {
		rest, ok := strings.CutPrefix(path, module+"services/")
		if !ok {
			return ""
		}
		name, _, _ := strings.Cut(rest, "/")
		return name
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		// These start whole servers, which is their job.
		if strings.HasPrefix(paths[0], module+"pkg/app") || strings.HasSuffix(paths[0], "test") {
			continue
		}
		for _, imported := range paths[1:] {
			if other := serviceOf(imported); other != "" && other != serviceOf(paths[0]) {
				t.Errorf("%s depends on %s", paths[0], imported)
			}
		}
	}
}
