package policy_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

func TestRetriesJoinOneProposalEvenWhileItsOutcomeIsUnknown(t *testing.T) {
	s := officeServer(t)
	s.answers.Store("POST /pay", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	p := s.propose("pay " + sum("1", "100"))
	for _, retry := range []string{sum("1", "100"), sum("1", "100.00"), `{"sum":1e2, "order":"1"}`} {
		if joined := s.propose("pay " + retry); joined.ID != p.ID {
			t.Errorf("%s made a second proposal", retry)
		}
	}
	if items := s.Inbox("ann"); len(items) != 1 {
		t.Errorf("the inbox has %d items", len(items))
	}
	s.Approve("ann", p)
	s.Await(p.ID, lifecycle.StatusUnknown)
	if joined := s.propose("pay " + sum("1", "100")); joined.ID != p.ID {
		t.Error("a retry of an unknown outcome made a second proposal")
	}
	s.called("/pay " + sum("1", "100"))
}

func TestReadsNeverJoin(t *testing.T) {
	s := officeServer(t)
	release := s.holdFact("/look")
	first, second := s.propose("look {}"), s.propose("look {}")
	release("1")
	if s.runs(first).ID == s.runs(second).ID {
		t.Error("two reads share a proposal")
	}
}

func TestProposalsDecidedInReverseKeepTheirOwnVerdicts(t *testing.T) {
	s := officeServer(t)
	a, b, c := s.propose("pay "+sum("a", "100")), s.propose("pay "+sum("b", "100")), s.propose("pay "+sum("c", "100"))
	s.runs(s.Approve("ann", c))
	s.do("ann", wire.Return, b, no)
	s.do("ann", wire.Reject, a, no)
	s.Restart()
	s.Await(a.ID, lifecycle.StatusRejected)
	s.Await(b.ID, lifecycle.StatusReturned)
	s.called("/pay " + sum("c", "100"))
}

func TestARejectionIsRememberedAndChangedRequestsAreCapped(t *testing.T) {
	s := officeServer(t)
	rejected := s.do("ann", wire.Reject, s.propose("pay "+sum("1", "100")), no)
	s.Restart()
	again := s.routed(s.propose("pay "+sum("1", "100")), "deny [] [ALREADY_REJECTED]")
	if !strings.Contains(again.Because[0].Text, string(rejected.ID)) {
		t.Errorf("the denial does not name the rejection: %s", again.Because[0].Text)
	}
	byAnother, err := s.Submit("other-agent", wire.Request{Actions: bundle("pay " + sum("1", "100"))})
	s.Must(err)
	s.routed(byAnother, "deny [] [ALREADY_REJECTED]")

	small := s.routed(s.propose("pay "+sum("1", "10")), "act_with_approval [CLERK] [REJECTED_BEFORE]")
	if earlier := s.Packet("bob", small.ID).Earlier; len(earlier) != 1 || earlier[0].Proposal != rejected.ID {
		t.Errorf("the approver sees the earlier rejections %+v", earlier)
	}
	s.do("bob", wire.Reject, small, no)
	s.routed(s.propose("pay "+sum("1", "9")), "deny [] [REJECTED_TOO_OFTEN]")
	s.routed(s.propose("pay "+sum("2", "100")), "act_with_approval [CLERK] [OVER_50]")
	s.Advance(25 * time.Hour)
	s.routed(s.propose("pay "+sum("1", "100")), "act_with_approval [CLERK] [OVER_50]")
	s.called()
}

func TestARejectedActionShowsInsideALaterBundle(t *testing.T) {
	s := officeServer(t)
	s.do("ann", wire.Reject, s.propose("pay "+sum("1", "100")), no)
	s.routed(s.propose("look {}", "pay "+sum("1", "100")), "act_with_approval [CLERK] [OVER_50 REJECTED_BEFORE]")
}
