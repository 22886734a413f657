package policy_test

import (
	"strings"
	"testing"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

func TestAReloadIsAuditedAndRoutesAgainOnlyWhatItTouches(t *testing.T) {
	s := officeServer(t)
	raised, lowered := s.propose("pay "+sum("1", "400")), s.propose("pay "+sum("2", "60"))
	untouched := s.Approve("ann", s.propose("wire {}"))
	next := "# Agreed on Monday.\n" + strings.NewReplacer("above: 500 EUR", "above: 300 EUR", "above: 50 EUR", "above: 70 EUR").Replace(office)
	s.SetPolicy(next)

	s.routed(s.comesBack(raised), "act_with_approval [LEAD] [OVER_50 OVER_500]")
	s.refuses(problem.Stale, "lea", wire.Approve, raised, yes)
	s.routed(s.comesBack(lowered), "act_with_approval [CLERK] []")
	s.runs(s.Approve("bob", untouched))
	s.runs(s.propose("pay " + sum("3", "60")))
	s.called("/wire {}", "/pay "+sum("3", "60"))

	var sources []string
	for _, record := range s.Records() {
		if activated, ok := record.Data.(*lifecycle.PolicyActivated); ok {
			sources = append(sources, activated.Source)
		}
	}
	if len(sources) != 2 || sources[0] != office || sources[1] != next {
		t.Errorf("the log has %d policies, or not their text", len(sources))
	}
}

func TestABrokenReloadLeavesTheOldPolicyInForceAndSaysSo(t *testing.T) {
	s := officeServer(t)
	waiting := s.propose("pay " + sum("1", "100"))
	for broken, want := range map[string]string{
		strings.Replace(office, "approver: LEAD", "approver: LAED", 1): `policy.yaml:17: the role "LAED" is not listed under roles: did you mean "LEAD"?`,
		"": `policy.yaml:1: the policy has no "actions"`,
	} {
		s.SetPolicy(broken)
		if refused := s.Bus.Control().Broken; refused == nil || !strings.HasPrefix(refused.Detail, want) {
			t.Fatalf("got %+v, want %s", refused, want)
		}
	}
	s.Restart()
	s.routed(s.propose("pay "+sum("2", "600")), "act_with_approval [LEAD] [OVER_50 OVER_500]")
	s.runs(s.Approve("ann", waiting))
	s.SetPolicy(office)
	if refused := s.Bus.Control().Broken; refused != nil {
		t.Errorf("the mended file still counts as broken: %+v", refused)
	}
}

func TestAPolicyTightenedAfterTheApprovalSendsItBack(t *testing.T) {
	s := thresholds(t)
	facts := payment("A", 20)
	p := s.propose(s.payBack("P1", 60000, facts))
	release := s.holdFact("/payments/P1")
	s.Approve("finance", p)
	s.SetPolicy(strings.Replace(read(t, s.Dir, "policy.yaml"), "age_days > 30", "age_days > 14", 1))
	release(facts)
	back := s.routed(s.comesBack(p), "act_with_approval [FINANCE_APPROVER POLICY_OWNER] [OVER_THRESHOLD OUTSIDE_REFUND_PERIOD]")
	if back.Notice == nil || back.Notice.Code != lifecycle.PolicyChanged || back.Votes != 0 {
		t.Errorf("it comes back as %+v", back)
	}
	s.called()
}

func TestAKindThatLeavesThePolicyIsDeniedWhileItWaits(t *testing.T) {
	s := officeServer(t)
	p := s.propose("waits {}")
	s.SetPolicy(strings.Replace(office, "  waits:", "  renamed:", 1))
	s.routed(s.Await(p.ID, lifecycle.StatusDenied), "deny [] [UNKNOWN_KIND]")
}
