package oversight_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

const (
	deploy = "../../deploy"
	docs   = "../../docs"
)

func file(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryAlertHasARunbookEntryAndATest(t *testing.T) {
	runbook, tests := file(t, docs+"/runbook.md"), file(t, deploy+"/prometheus/rules_test.yaml")
	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(file(t, deploy+"/prometheus/alerts.yaml"), -1)
	if entries := strings.Count(runbook, "\n### Paraph"); entries != len(alerts) || entries == 0 {
		t.Errorf("%d entries for %d alerts", entries, len(alerts))
	}
	for _, alert := range alerts {
		if !strings.Contains(runbook, "\n### "+alert[1]+"\n") || !strings.Contains(tests, "- alertname: "+alert[1]+"\n") {
			t.Errorf("%s lacks a runbook entry, or a test in which it fires", alert[1])
		}
	}
}

func TestTheDocsNameEveryMetricOfOversight(t *testing.T) {
	t.Parallel()
	s := open(t, "", "")
	s.simulate()
	s.mixedDay()
	page := file(t, docs+"/metrics.md")
	for _, family := range regexp.MustCompile(`# TYPE (paraph_\w+)`).FindAllStringSubmatch(get(t, s.MetricsURL+"/metrics"), -1) {
		if !strings.Contains(page, "`"+family[1]+"`") {
			t.Errorf("docs/metrics.md lacks %s", family[1])
		}
	}
}
