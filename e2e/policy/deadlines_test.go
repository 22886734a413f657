package policy_test

import (
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

func TestSilenceRemindsThenExpiresEscalatesOrWaitsAcrossARestart(t *testing.T) {
	s := officeServer(t)
	expires, waits := s.propose("expires {}"), s.propose("waits {}")
	escalates, contract := s.propose("escalates {}"), s.propose(`escalates {"contract":1}`)
	s.Advance(61 * time.Minute)
	s.AwaitState(expires.ID, func(p *lifecycle.Proposal) bool { return p.Review.Reminders == 1 })
	s.refuses(problem.Forbidden, "dee", wire.Approve, escalates, yes)

	s.Restart()
	if again := s.Packet("ann", expires.ID); !again.Deadline.Equal(expires.Deadline) || again.Digest != expires.Digest || again.Revision != expires.Revision {
		t.Errorf("after the restart: %+v, before it: %+v", again.Proposal, expires)
	}
	s.Stop()
	s.Advance(3 * time.Hour)
	s.Restart()
	s.Await(expires.ID, lifecycle.StatusExpired)
	s.AwaitState(escalates.ID, func(p *lifecycle.Proposal) bool { return p.Review.Escalated })
	s.refuses(problem.AlreadyDecided, "ann", wire.Approve, expires, yes)
	s.refuses(problem.Forbidden, "dee", wire.Approve, contract, yes)
	s.called()

	s.runs(s.Approve("dee", escalates))
	s.Advance(365 * 24 * time.Hour)
	s.runs(s.Approve("ann", waits))
	s.routed(s.propose("expires {}"), "act_with_approval [CLERK] []")
	s.called("/x {}", "/x {}")
}

func TestAnApproverCannotChooseHowLongAnApprovalLasts(t *testing.T) {
	s := officeServer(t)
	p := s.propose("waits {}")
	answer := map[string]any{"digest": p.Digest, "revision": p.Revision, "expires_in": "87600h"}
	if err := s.Call("ann", "POST", "/v1/inbox/"+string(p.ID)+"/approve", answer, nil); err == nil {
		t.Error("an approval with its own expiry was taken")
	}
	s.called()
}
