package policy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/paraph/paraph/internal/demo"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/target"
)

var (
	yamlSample    = regexp.MustCompile("(?s)```yaml\n# ([^\n]+)\n(.*?)```")
	consoleSample = regexp.MustCompile("(?s)```console\n(.*?)```")
)

// guideFiles joins the guide's samples into the files that their first lines name.
func guideFiles(t *testing.T) map[string]string {
	files := map[string]string{}
	for _, sample := range yamlSample.FindAllStringSubmatch(read(t, "../../docs/policy.md"), -1) {
		files[sample[1]] += "# " + sample[1] + "\n" + sample[2]
	}
	return files
}

func TestTheGuidesCommandsPrintWhatItShows(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range guideFiles(t) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	samples := consoleSample.FindAllStringSubmatch(read(t, "../../docs/policy.md"), -1)
	if len(samples) == 0 {
		t.Fatal("the guide shows no command")
	}
	for _, sample := range samples {
		for _, shown := range strings.Split(sample[1], "$ paraph ")[1:] {
			args, want, _ := strings.Cut(shown, "\n")
			if got, err := paraph(t, dir, args); err != nil || got != want {
				t.Errorf("paraph %s: %v\n%s", args, err, got)
			}
		}
	}
}

func TestTheGuidesPolicyRoutesTheDemosOrders(t *testing.T) {
	t.Parallel()
	policy := guideFiles(t)["policy.yaml"]
	d, err := demo.Start(t.Context(), demo.Options{Edit: func(name, text string) string {
		if name == "policy.yaml" {
			return policy
		}
		return text
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	proposals, err := d.Announce(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for order, want := range map[string]string{
		"4711": "pending act_with_approval [CREDIT_MANAGER]", "4712": "pending act_with_approval [HEAD_OF_FINANCE]",
		"4713": "pending draft [CLERK]", "4714": "pending recommend [CLERK]", "4715": "executed act_and_report [CLERK]",
	} {
		if p := proposals[order]; fmt.Sprint(p.Status, " ", p.Mode, " ", p.Roles) != want {
			t.Errorf("order %s: got %+v, want %s", order, p, want)
		}
	}
}

func TestEverySampleOfTheLanguageCompiles(t *testing.T) {
	const around = `roles: {CLERK: {}, LEAD: {}, LEGAL: {}}
actions:
  take_back: {only_as_undo: true, run: {target: shop, post: /back}}
  sample:
    mode: act_and_report
    approver: CLERK
    run: {target: shop, post: /sample}
    `
	page := read(t, "../../docs/policy-language.md")
	samples := yamlSample.FindAllStringSubmatch(page, -1)
	if len(samples) == 0 || len(samples) != strings.Count(page, "```yaml") {
		t.Fatalf("%d samples say where they belong", len(samples))
	}
	for _, sample := range samples {
		src := around + strings.ReplaceAll(sample[2], "\n", "\n    ")
		if _, err := rules.Parse("sample", []byte(src), map[string]target.Info{"shop": {Type: target.HTTP}}); err != nil {
			t.Errorf("%v\n%s", err, sample[2])
		}
	}
}
