//go:build programs

package oversight_test

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

func TestTheRulesPassTheirPromtoolTests(t *testing.T) {
	t.Parallel()
	if out, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", deploy+"/prometheus/rules_test.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// A prometheus is a real server that scrapes one Paraph, with the rules of deploy/.
type prometheus struct {
	url string
	t   *testing.T
}

func startPrometheus(t *testing.T, s *shop) prometheus {
	dir := t.TempDir()
	rules, err := filepath.Abs(deploy + "/prometheus")
	s.Must(err)
	s.Must(os.WriteFile(filepath.Join(dir, "prometheus.yaml"), fmt.Appendf(nil, `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q, %q]
scrape_configs: [{job_name: paraph, static_configs: [{targets: [%q]}]}]
`, rules+"/rules.yaml", rules+"/alerts.yaml", strings.TrimPrefix(s.MetricsURL, "http://")), 0o600))

	command := exec.CommandContext(t.Context(), "prometheus", "--config.file="+dir+"/prometheus.yaml", "--storage.tsdb.path="+dir,
		"--web.listen-address=127.0.0.1:0")
	log, err := command.StderrPipe()
	s.Must(err)
	s.Must(command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // the test's context has killed it
	listening := regexp.MustCompile(`msg="Listening on".* address=(\S+)`)
	p := prometheus{t: t}
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if found := listening.FindStringSubmatch(lines.Text()); found != nil {
			p.url = "http://" + found[1]
		}
		if strings.Contains(lines.Text(), "Server is ready") && p.url != "" {
			go io.Copy(io.Discard, log) //nolint:errcheck // only keeps the pipe from filling
			return p
		}
	}
	t.Fatal("Prometheus did not start")
	return p
}

// query returns the labels of each series that has a value.
func (p prometheus) query(expr string) (series []map[string]string) {
	p.t.Helper()
	var answer struct {
		Status string `json:"status"`
		Error  string `json:"error"`
		Data   struct {
			Result []struct {
				Metric map[string]string `json:"metric"`
				Value  [2]any            `json:"value"`
			} `json:"result"`
		} `json:"data"`
	}
	if err := json.Unmarshal([]byte(get(p.t, p.url+"/api/v1/query?query="+url.QueryEscape(expr))), &answer); err != nil || answer.Status != "success" {
		p.t.Fatalf("%s: %v %s", expr, err, answer.Error)
	}
	for _, result := range answer.Data.Result {
		if result.Value[1] != "NaN" {
			series = append(series, result.Metric)
		}
	}
	return series
}

// firing lists the alerts about approvers.
func (p prometheus) firing() (alerts []string) {
	for _, labels := range p.query(`ALERTS{alertstate="firing", alertname=~"ParaphApprov.*"}`) {
		alerts = append(alerts, labels["alertname"]+" "+labels["approver"])
	}
	slices.Sort(alerts)
	return alerts
}

func TestABlindApproverAndABurstFireAlertsInPrometheusAndACarefulApproverDoesNot(t *testing.T) {
	t.Parallel()
	s := open(t, "", "oversight: {names: true}")
	p := startPrometheus(t, s)
	for range 60 {
		s.Approve("ana", s.consider(s.refund()))
	}
	for range 25 {
		blind := s.refund()
		s.Packet("ben", blind.ID)
		s.Approve("ben", blind)
		s.Advance(10 * time.Minute)
	}
	expect := func(want ...string) {
		t.Helper()
		apptest.Eventually(t, fmt.Sprint("the alerts are ", want), func() bool { return slices.Equal(p.firing(), want) })
	}
	expect("ParaphApproverNotLooking ben")
	if len(p.query(`paraph_approver_flagged{approver="ana"} == 0 and on (approver) paraph_approver_approval_ratio == 1`)) != 1 {
		t.Error("Prometheus does not have the careful approver as clear, with everything approved")
	}

	var proposals []*wire.Proposal
	for range 200 {
		proposals = append(proposals, s.refund())
	}
	s.rush("cy", proposals)
	expect("ParaphApprovalBurst cy", "ParaphApproverNotLooking ben", "ParaphApproverNotLooking cy")
}

// dashboardQueries returns the query of every panel and variable, as Grafana sends it.
func dashboardQueries(t *testing.T) map[string]bool {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr string }
		}
	}
	if err := json.Unmarshal([]byte(file(t, deploy+"/grafana/paraph.json")), &dashboard, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	variables := strings.NewReplacer("$job", "paraph", "$kind", ".*", "$__range", "1d")
	labelValues := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
	queries := map[string]bool{}
	for _, v := range dashboard.Templating.List {
		if v.Type == "query" {
			queries[labelValues.ReplaceAllString(variables.Replace(v.Query), `count by ($2) ($1)`)] = true
		}
	}
	for _, panel := range dashboard.Panels {
		if panel.Type != "row" && len(panel.Targets) == 0 {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries[variables.Replace(target.Expr)] = true
		}
	}
	return queries
}

func TestEveryQueryOfTheDashboardHasAnAnswerAndEveryRuleReadsARealMetric(t *testing.T) {
	t.Parallel()
	s := open(t, "", `
audit: {checkpoints: {file: checkpoints.txt}}
sources: [{id: mesh, key_sha256: KEY_SHA256(mesh)}]
channels: {webhooks: [{id: hook, url: TARGET_URL/hook, secret: whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=}]}`)
	s.simulate()
	s.mixedDay()
	s.staleApproval()
	if _, err := s.Decide("auditor", wire.Approve, s.refund(), wire.Answer{}); err == nil {
		t.Fatal("an auditor approved")
	}
	p := startPrometheus(t, s)

	unanswered := dashboardQueries(t)
	rules := file(t, deploy+"/prometheus/rules.yaml") + file(t, deploy+"/prometheus/alerts.yaml")
	for _, metric := range regexp.MustCompile(`paraph[_:][a-z_:]+`).FindAllString(rules, -1) {
		unanswered[metric] = true
	}
	t.Cleanup(func() {
		if len(unanswered) > 0 {
			t.Errorf("no answer to:\n%s", strings.Join(slices.Sorted(maps.Keys(unanswered)), "\n"))
		}
	})
	apptest.Eventually(t, "every query has an answer", func() bool {
		s.Approve("ana", s.consider(s.refund())) // a quantile over time needs times that go on coming
		maps.DeleteFunc(unanswered, func(query string, _ bool) bool { return len(p.query(query)) > 0 })
		time.Sleep(200 * time.Millisecond) // Prometheus gives no signal, and scrapes only once a second
		return len(unanswered) == 0
	})
}

// staleApproval has the executor refuse an approval, by letting it expire behind the stop switch.
func (s *shop) staleApproval() {
	s.t.Helper()
	p := s.refund()
	s.Must(s.Call(apptest.Admin, "POST", "/v1/switch/stop", wire.Switch{Reason: "test"}, nil))
	s.Approve("ana", p)
	s.Advance(time.Hour)
	s.Must(s.Call(apptest.Admin, "POST", "/v1/switch/resume", wire.Switch{}, nil))
	s.Await(p.ID, lifecycle.StatusPending)
}
