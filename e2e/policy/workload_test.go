//go:build conformance

package policy_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// A toolCall is one of the reference calls of tau2-bench's retail domain (Sierra Research, MIT licence).
type toolCall struct {
	Tool   action.Kind    `json:"tool"`
	Write  bool           `json:"write"`
	Args   jsontext.Value `json:"args"`
	Refund *int           `json:"refund_minor"`
}

// retailPolicy gives each tool the support desk's role limits. The amount is not in the arguments, so it is a fact.
func retailPolicy(calls []toolCall) string {
	kinds := map[action.Kind]string{}
	for _, call := range calls {
		kind := "    mode: allow\n"
		if call.Write {
			kind = "    effect: {changes_system: true, leaves_company: true, reversible: false}\n    approver: SUPPORT\n"
		}
		if call.Refund != nil {
			kind += `    facts: {quote: {target: shop, get: "/quotes/{order_id}"}}
    amount: {value: facts.quote.refund_minor, unit: minor, currency: USD}
    rules:
      - {above: 100.00 USD, approver: TEAM_LEAD, because: OVER_SUPPORT_LIMIT}
      - {above: 500.00 USD, approver: HEAD_OF_SUPPORT, because: OVER_TEAM_LEAD_LIMIT}
`
		}
		kinds[call.Tool] = fmt.Sprintf("  %s:\n%s    run: {target: shop, post: /%[1]s}\n", call.Tool, kind)
	}
	policy := "roles: {SUPPORT: {}, TEAM_LEAD: {includes: [SUPPORT]}, HEAD_OF_SUPPORT: {includes: [TEAM_LEAD]}}\nactions:\n"
	for kind := range maps.Values(kinds) {
		policy += kind
	}
	return policy
}

func TestThePublicRetailCallsRunUnderTheSupportDesksLimits(t *testing.T) {
	t.Parallel()
	var calls []toolCall
	for line := range strings.Lines(read(t, os.Getenv("PARAPH_TEST_DATA"), "workloads", "tau2_retail_actions.jsonl")) {
		var call toolCall
		if err := json.Unmarshal([]byte(line), &call); err != nil {
			t.Fatal(err)
		}
		calls = append(calls, call)
	}
	s := start(t, apptest.Setup{Policy: retailPolicy(calls), People: map[string]string{
		"SUPPORT": "SUPPORT", "TEAM_LEAD": "TEAM_LEAD", "HEAD_OF_SUPPORT": "HEAD_OF_SUPPORT",
	}})
	reads, refunds := 0, map[lifecycle.Role]int{}
	for _, call := range calls {
		if call.Refund != nil {
			order, _ := action.Field(call.Args, "order_id")
			s.serve("/quotes/"+action.Text(order), fmt.Sprintf(`{"refund_minor":%d}`, *call.Refund))
		}
		p := s.send(wire.Request{Kind: call.Tool, Args: call.Args})
		if !call.Write {
			s.routed(p, "allow [] []")
			reads++
		} else if s.Approve(string(p.Roles[0]), s.is(p, lifecycle.StatusPending)); call.Refund != nil && *call.Refund > 0 {
			refunds[p.Roles[0]]++
		}
		s.runs(p)
	}
	if got := fmt.Sprint(len(calls), reads, refunds); got != "550 374 map[HEAD_OF_SUPPORT:36 SUPPORT:41 TEAM_LEAD:35]" {
		t.Errorf("calls, reads and refunds by role: %s", got)
	}
	arrived := s.Target.Calls()
	if len(arrived) != len(calls) {
		t.Fatalf("the target got %d calls", len(arrived))
	}
	for i, call := range calls {
		want := call.Args.Clone()
		s.Must(want.Canonicalize())
		if arrived[i].Path != "/"+string(call.Tool) || !bytes.Equal([]byte(arrived[i].Body), want) {
			t.Errorf("call %d arrived as %+v, want %s", i+1, arrived[i], want)
		}
	}
	t.Logf("the log verifies: %+v", s.VerifyLog())
}
