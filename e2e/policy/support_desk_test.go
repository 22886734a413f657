package policy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

// supportDesk has tickets T1 to T9 and orders W1 to W9, of the customers C1 to C9.
func supportDesk(t *testing.T, changes ...string) *server {
	t.Parallel()
	s := start(t, example(t, "support-desk", changes...))
	for n := 1; n <= 9; n++ {
		s.serve(fmt.Sprint("/tickets/T", n), fmt.Sprintf(`{"customer":"C%d"}`, n))
		s.serve(fmt.Sprint("/orders/W", n), fmt.Sprintf(`{"customer":"C%d","total":900.00,"currency":"USD"}`, n))
	}
	return s
}

func refund(n int, amount string) string {
	return fmt.Sprintf(`refund {"amount":%s,"order":"W%d","ticket":"T%[2]d"}`, amount, n)
}

func TestSupportDeskEachRoleHasItsLimitAndAHigherOneServes(t *testing.T) {
	s := supportDesk(t)
	s.runs(s.routed(s.propose(`get_order {"order":"W1"}`), "allow [] []"))
	s.runs(s.Approve("support", s.routed(s.propose(refund(1, "100")), "act_with_approval [SUPPORT] []")))
	s.runs(s.Approve("head-of-support", s.propose(refund(2, "5"))))

	middle := s.routed(s.propose(refund(3, "100.01")), "act_with_approval [TEAM_LEAD] [OVER_SUPPORT_LIMIT]")
	s.refuses(problem.Forbidden, "support", wire.Approve, middle, yes)
	s.runs(s.Approve("team-lead", middle))

	large := s.routed(s.propose(refund(4, "500.01")), "act_with_approval [HEAD_OF_SUPPORT] [OVER_SUPPORT_LIMIT OVER_TEAM_LEAD_LIMIT MUCH_FOR_ONE_CUSTOMER]")
	s.refuses(problem.Forbidden, "team-lead", wire.Approve, large, yes)
	s.refuses(problem.Unconfirmed, "head-of-support", wire.Approve, large, wire.Answer{Confirm: []string{"500"}})
	s.runs(s.do("head-of-support", wire.Approve, large, wire.Answer{Confirm: []string{"500.01"}}))

	s.routed(s.propose(refund(5, "60"), refund(6, "60")), "act_with_approval [TEAM_LEAD] [OVER_SUPPORT_LIMIT]")
	s.called(
		`/orders/W1/refunds {"amount":100,"order":"W1","ticket":"T1"}`, `/orders/W2/refunds {"amount":5,"order":"W2","ticket":"T2"}`,
		`/orders/W3/refunds {"amount":100.01,"order":"W3","ticket":"T3"}`, `/orders/W4/refunds {"amount":500.01,"order":"W4","ticket":"T4"}`)
}

func TestSupportDeskABundleTakesOneApprovalThatAnyChangeVoids(t *testing.T) {
	s := supportDesk(t)
	steps := func(item string) []string {
		args := `{"item":"` + item + `","order":"W1","ticket":"T1"}`
		return []string{"send_replacement " + args, "create_return_label " + args,
			`reply_to_customer {"text":"It is on its way.","ticket":"T1"}`, `add_ticket_note {"text":"Replaced.","ticket":"T1"}`}
	}
	seen := s.routed(s.propose(steps("lamp")...), "act_with_approval [SUPPORT] []")
	otherLabel := bundle(steps("lamp")...)
	otherLabel[1] = bundle(steps("sofa")...)[1]
	changed := s.is(s.do("support", wire.Approve, seen, wire.Answer{Actions: otherLabel}), lifecycle.StatusPending)
	s.refuses(problem.Stale, "team-lead", wire.Approve, seen, yes)
	s.called()

	done := s.runs(s.do("team-lead", wire.Approve, changed, wire.Answer{Actions: bundle(steps("lamp")...)}))
	if len(done.Results) != 4 || !done.Results[3].Done {
		t.Errorf("got the results %+v", done.Results)
	}
	s.called(`/orders/W1/replacements {"item":"lamp","order":"W1","ticket":"T1"}`, `/orders/W1/labels {"item":"lamp","order":"W1","ticket":"T1"}`,
		`/tickets/T1/replies {"text":"It is on its way.","ticket":"T1"}`, `/tickets/T1/notes {"text":"Replaced.","ticket":"T1"}`)
}

func TestSupportDeskTheExecutorChecksWhoseOrderItIs(t *testing.T) {
	s := supportDesk(t)
	s.routed(s.propose(`refund {"amount":5,"order":"W2","ticket":"T1"}`), "deny [] [NOT_THE_CUSTOMERS_ORDER]")
	p := s.propose(refund(1, "5"))
	s.serve("/tickets/T1", `{"customer":"C2"}`)
	s.Approve("support", p)
	s.routed(s.Await(p.ID, lifecycle.StatusDenied), "deny [] [NOT_THE_CUSTOMERS_ORDER]")
	s.called()
}

func TestSupportDeskARefundThatTimesOutIsLookedUpAndPaidOnce(t *testing.T) {
	s := supportDesk(t, "shop: {http:", "shop: {timeout: 2s, http:")
	s.answers.Store("POST /orders/W1/refunds", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		s.serve("/operations/"+r.Header.Get("Idempotency-Key"), `{"refund":"R7"}`)
		<-r.Context().Done()
	}))
	p := s.Approve("support", s.propose(refund(1, "9.95"), `reply_to_customer {"text":"Refunded.","ticket":"T1"}`))
	if done := s.runs(p); !strings.Contains(string(done.Result), "R7") {
		t.Errorf("the result is %s", done.Result)
	}
	s.called(`/orders/W1/refunds {"amount":9.95,"order":"W1","ticket":"T1"}`, `/tickets/T1/replies {"text":"Refunded.","ticket":"T1"}`)
}

func TestSupportDeskAnUnclearTicketGoesToAPersonAndRunsNothing(t *testing.T) {
	s := supportDesk(t)
	p := s.routed(s.propose(`hand_over_ticket {"text":"Two orders are named.","ticket":"T1"}`), "recommend [SUPPORT] []")
	s.is(s.Approve("support", p), lifecycle.StatusAccepted)
	if token := s.AwaitState(p.ID, func(*lifecycle.Proposal) bool { return true }).Execution.Token; token != nil {
		t.Error("a recommendation got a token")
	}
	s.called()
}

func TestSupportDeskANoteRunsAloneAndOnlyItsApproverCanUndoIt(t *testing.T) {
	s := supportDesk(t, "people:\n", "people:\n  - {id: stranger, key_sha256: KEY_SHA256(stranger)}\n")
	p := s.runs(s.routed(s.propose(`add_ticket_note {"text":"Waiting.","ticket":"T1"}`), "act_and_report [SUPPORT] []"))
	s.routed(s.propose(`remove_ticket_note {"note":"R1","ticket":"T1"}`), "deny [] [NEVER_ALLOWED]")
	for _, outsider := range []string{apptest.Agent, "stranger"} {
		s.refuses(problem.Forbidden, outsider, wire.Undo, p, wire.Answer{Reason: "NOT_NEEDED"})
	}
	s.do("support", wire.Undo, p, wire.Answer{Reason: "NOT_NEEDED"})
	s.Await(p.ID, lifecycle.StatusUndone)
	s.called(`/tickets/T1/notes {"text":"Waiting.","ticket":"T1"}`, `/tickets/T1/notes/R1 {"note":"R1","ticket":"T1"}`)
}
