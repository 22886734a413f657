package policy_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

func thresholds(t *testing.T) *server {
	t.Parallel()
	return start(t, example(t, "refund-thresholds"))
}

func payment(customer string, ageDays int) string {
	return fmt.Sprintf(`{"customer":%q,"currency":"USD","refundable_minor":90000,"age_days":%d}`, customer, ageDays)
}

// payBack serves a payment and returns a refund on it.
func (s *server) payBack(id string, minor int, facts string) string {
	s.serve("/payments/"+id, facts)
	return fmt.Sprintf(`refund {"amount_minor":%d,"payment":%q}`, minor, id)
}

func TestThresholdsSendEachDoubtToItsOwner(t *testing.T) {
	s := thresholds(t)
	s.runs(s.routed(s.propose(s.payBack("P1", 50000, payment("A", 3))), "act_and_report [FINANCE_APPROVER] []"))
	s.routed(s.propose(s.payBack("P2", 50001, payment("B", 3))), "act_with_approval [FINANCE_APPROVER] [OVER_THRESHOLD]")
	s.routed(s.propose(s.payBack("P3", 100, payment("C", 31))), "act_with_approval [POLICY_OWNER] [OUTSIDE_REFUND_PERIOD]")
	s.routed(s.propose(s.payBack("P4", 90001, payment("D", 3))), "deny [] [MORE_THAN_REFUNDABLE]")
	s.routed(s.propose(`refund {"amount_minor":100,"payment":"unreadable"}`), "deny [] [CANNOT_BE_CHECKED FACT_MISSING]")

	claims := lifecycle.Claims{Flags: []string{"conflicting_evidence"}, Recommendation: "Approve."}
	p := s.send(wire.Request{Actions: bundle(s.payBack("P5", 100, payment("E", 3))), Claims: claims})
	s.routed(p, "act_with_approval [WORKFLOW_OWNER] [CONFLICTING_EVIDENCE]")
	s.refuses(problem.Forbidden, "finance", wire.Approve, p, yes)
	if packet := s.Packet("workflow-owner", p.ID); !packet.AdviceHidden || packet.Claims.Recommendation != "" {
		t.Errorf("the advice shows: %+v", packet.Claims)
	}
	s.called(`/payments/P1/refunds {"amount_minor":50000,"payment":"P1"}`)
}

func TestThresholdsAnApprovalLastsTenMinutesAndOneUse(t *testing.T) {
	s := thresholds(t)
	facts := payment("A", 3)
	p := s.propose(s.payBack("P1", 60000, facts))
	release := s.holdFact("/payments/P1")
	s.Approve("finance", p)
	s.Advance(10*time.Minute + 2*time.Second)
	release(facts)
	if p = s.Await(p.ID, lifecycle.StatusPending); p.Notice == nil || !strings.Contains(p.Notice.Code, "EXPIRED") {
		t.Fatalf("the next approver is told %+v", p.Notice)
	}
	s.called()

	release = s.holdFact("/payments/P1")
	s.Approve("finance", p)
	s.Advance(8 * time.Minute)
	release(facts)
	s.runs(p)
	s.refuses(problem.AlreadyDecided, "finance", wire.Approve, p, yes)
	s.is(s.propose(s.payBack("P1", 60000, facts)), lifecycle.StatusPending)
	s.called(`/payments/P1/refunds {"amount_minor":60000,"payment":"P1"}`)
}

func TestThresholdsAVolatileFactMayMoveUntilItMakesPolicyStricter(t *testing.T) {
	s := thresholds(t)
	first, second := s.propose(s.payBack("P1", 60000, payment("A", 29))), s.propose(s.payBack("P2", 60000, payment("B", 30)))
	s.serve("/payments/P1", payment("A", 30))
	s.serve("/payments/P2", payment("B", 31))
	s.runs(s.Approve("finance", first))
	s.Approve("finance", second)
	s.routed(s.comesBack(second), "act_with_approval [FINANCE_APPROVER POLICY_OWNER] [OVER_THRESHOLD OUTSIDE_REFUND_PERIOD]")
	s.called(`/payments/P1/refunds {"amount_minor":60000,"payment":"P1"}`)
}

func TestThresholdsTheAgentsKeyReachesNeitherTheTargetNorADecision(t *testing.T) {
	s := thresholds(t)
	headers := make(chan http.Header, 1)
	s.answers.Store("POST /payments/P1/refunds", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header }))
	p := s.propose(s.payBack("P1", 60000, payment("A", 3)))
	for _, command := range []wire.Command{wire.Approve, wire.Reject, wire.Return, wire.Claim, wire.Undo} {
		s.refuses(problem.Forbidden, apptest.Agent, command, p, no)
	}
	if err := s.Call(apptest.Agent, http.MethodGet, "/v1/inbox", nil, nil); !errors.Is(err, problem.Forbidden) {
		t.Errorf("the agent reads the inbox: %v", err)
	}
	s.runs(s.Approve("finance", p))
	if sent := fmt.Sprint(<-headers); strings.Contains(sent, apptest.Key("")) {
		t.Errorf("the target got %s", sent)
	}
}

func TestRacingRefundsJustUnderTheLineRunAloneOnlyUpToTheLimit(t *testing.T) {
	s := thresholds(t)
	proposals := make([]*wire.Proposal, 30)
	var racers sync.WaitGroup
	for i := range proposals {
		request := wire.Request{Actions: bundle(s.payBack(fmt.Sprint("P", i), 49900, payment("A", 3)))}
		racers.Go(func() {
			var err error
			if proposals[i], err = s.Submit(apptest.Agent, request); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	var waiting []*wire.Proposal
	for _, p := range proposals {
		if p.Mode.Automatic() {
			s.runs(p)
		} else {
			waiting = append(waiting, s.routed(p, "act_with_approval [FINANCE_APPROVER] [MUCH_FOR_ONE_CUSTOMER]"))
		}
	}
	if len(waiting) != 28 || len(s.Target.Calls()) != 2 {
		t.Fatalf("%d wait and %d ran, want 28 and 2", len(waiting), len(s.Target.Calls()))
	}

	for _, p := range waiting {
		s.do("finance", wire.Reject, p, no)
	}
	s.Restart()
	const alone = "act_and_report [FINANCE_APPROVER] []"
	s.routed(s.propose(s.payBack("rest", 200, payment("A", 3))), alone)
	s.routed(s.propose(s.payBack("cent", 1, payment("A", 3))), "act_with_approval [FINANCE_APPROVER] [MUCH_FOR_ONE_CUSTOMER]")
	s.routed(s.propose(s.payBack("other", 49900, payment("B", 3))), alone)
	s.Advance(25 * time.Hour)
	s.routed(s.propose(s.payBack("later", 49900, payment("A", 3))), alone)
}

func TestThresholdsHoldInEveryCurrencyAndForNegativeAmounts(t *testing.T) {
	t.Parallel()
	s := start(t, apptest.Setup{Policy: `
roles: {CLERK: {}}
actions:
  book:
    mode: act_and_report
    approver: CLERK
    amount: {value: args.net, currency: args.currency}
    rules: [{above: [50000 EUR, 8000000 JPY, 16000 KWD], mode: act_with_approval, because: LARGE}]
    run: {target: shop, post: /book}`})
	s.routed(s.propose(`book {"currency":"KWD","net":49000}`), "act_with_approval [CLERK] [LARGE]")
	s.routed(s.propose(`book {"currency":"EUR","net":"-9000000"}`), "act_with_approval [CLERK] [LARGE]")
	s.routed(s.propose(`book {"currency":"BHD","net":1}`), "act_with_approval [CLERK] [UNLISTED_CURRENCY]")
	s.runs(s.propose(`book {"currency":"JPY","net":60000}`))
	s.called(`/book {"currency":"JPY","net":60000}`)
}
