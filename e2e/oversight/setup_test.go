package oversight_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// policy takes further settings of the refund.
const policy = `
roles: {SUPPORT: {}}
reasons: {reject: [DATA_WRONG, WRONG_ACTION], undo: [NOT_NEEDED]}
actions:
  refund:
    title: Refund {amount} on order {order}
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    amount: {value: args.amount, currency: EUR}
    facts: {order: {target: shop, get: "/orders/{order}"}}
    run: {target: shop, post: /refunds}
    %s
  assign:
    effect: {changes_system: true, leaves_company: false, reversible: true}
    approver: SUPPORT
    run: {target: shop, post: /assign}
    undo: {kind: unassign, args: {order: "{order}"}}
  unassign:
    mode: act_with_approval
    approver: SUPPORT
    run: {target: shop, post: /unassign}
  advise:
    mode: recommend
    approver: SUPPORT
    deadline: 1h
    at_deadline: expire
`

// A shop is a server whose agent proposes refunds to Ana, Ben and Cy.
type shop struct {
	*apptest.Server
	t      testing.TB
	orders int
}

func setup(refund, config string) apptest.Setup {
	return apptest.Setup{
		Policy: fmt.Sprintf(policy, strings.ReplaceAll(refund, "\n", "\n    ")), Config: config,
		People: map[string]string{"ana": "SUPPORT", "ben": "SUPPORT", "cy": "SUPPORT", "auditor": "auditor"},
		Target: func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"paid":40}`) },
	}
}

func open(t testing.TB, refund, config string) *shop {
	return &shop{Server: apptest.Start(t, setup(refund, config)), t: t}
}

// refund proposes a refund of 40 on a new order.
func (s *shop) refund() *wire.Proposal {
	s.t.Helper()
	s.orders++
	p, err := s.Submit(apptest.Agent, wire.Request{
		Kind: "refund", Args: fmt.Appendf(nil, `{"order":%d,"amount":40}`, s.orders),
		Claims: lifecycle.Claims{Recommendation: "Refund it.", Evidence: []lifecycle.Evidence{{Source: "ticket", Text: "It came broken."}}},
	})
	s.Must(err)
	return p
}

func (s *shop) decide(person string, command wire.Command, p *wire.Proposal, answer wire.Answer) *wire.Proposal {
	s.t.Helper()
	after, err := s.Decide(person, command, p, answer)
	s.Must(err)
	return after
}

func (s *shop) reject(person string, p *wire.Proposal) *wire.Proposal {
	s.t.Helper()
	return s.decide(person, wire.Reject, p, wire.Answer{Reason: "DATA_WRONG"})
}

// edit approves the latest refund with another amount.
func (s *shop) edit(person string, p *wire.Proposal, amount int) {
	s.t.Helper()
	s.decide(person, wire.Approve, p, wire.Answer{Args: jsontext.Value(fmt.Sprintf(`{"order":%d,"amount":%d}`, s.orders, amount))})
}

func (s *shop) report(query string) *wire.Report {
	s.t.Helper()
	report := &wire.Report{}
	s.Must(s.Call(apptest.Admin, http.MethodGet, "/v1/oversight/report?"+query, nil, report))
	return report
}

func (s *shop) download(path string) string {
	s.t.Helper()
	response, err := s.Client(apptest.Admin).Send(s.t.Context(), http.MethodGet, path, nil, nil)
	s.Must(err)
	return read(s.t, response)
}

func get(t testing.TB, url string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	return read(t, response)
}

func read(t testing.TB, response *http.Response) string {
	t.Helper()
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

// Samples are a scrape's values by series, as in name{a="b"}.
type samples map[string]float64

func scrape(t testing.TB, metricsURL string) samples {
	t.Helper()
	all := samples{}
	for line := range strings.Lines(get(t, metricsURL+"/metrics")) {
		if cut := strings.LastIndex(line, " "); strings.HasPrefix(line, "paraph_") {
			var value float64
			if _, err := fmt.Sscan(line[cut:], &value); err != nil {
				t.Fatal(line, err)
			}
			all[line[:cut]] = value
		}
	}
	return all
}

// named returns the series of one metric.
func (all samples) named(name string) samples {
	some := samples{}
	for series, value := range all {
		if series == name || strings.HasPrefix(series, name+"{") {
			some[series] = value
		}
	}
	return some
}

func (all samples) sum() (total float64) {
	for _, value := range all {
		total += value
	}
	return total
}

func removeIndex(t testing.TB, data string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(data, "*", "history-*.sqlite*"))
	if len(files) == 0 {
		t.Fatalf("%s has no index", data)
	}
	for _, file := range files {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
}
