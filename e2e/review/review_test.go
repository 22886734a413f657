// Package review_test has what must hold when a review does not go in a straight line.
package review_test

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

const policy = `
roles: {SUPPORT: {}}
actions:
  refund:
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    amount: {value: args.euros, currency: EUR}
    limits: [{per: agent, within: 1h, above: 1000 EUR, approver: SUPPORT, because: MUCH}]
    run: {target: shop, post: /refunds}
  tag:
    effect: &harmless {changes_system: true, leaves_company: false, reversible: true}
    approver: SUPPORT
    undo: {kind: untag}
    run: {target: shop, post: /tags}
  untag:
    only_as_undo: true
    effect: *harmless
    approver: SUPPORT
    run: {target: shop, post: /untags}
`

func start(t *testing.T, target http.HandlerFunc) *apptest.Server {
	t.Parallel()
	return apptest.Start(t, apptest.Setup{Policy: policy, People: map[string]string{"samuel": "SUPPORT", "susan": "SUPPORT"}, Target: target})
}

func TestAnUndoThatStoppedMidwayIsNotRunAgain(t *testing.T) {
	var untags atomic.Int32
	s := start(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/untags" && untags.Add(1) == 2 {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
	})
	p, err := s.Submit(apptest.Agent, wire.Request{Actions: []action.Action{{Kind: "tag", Args: []byte(`{"n":1}`)}, {Kind: "tag", Args: []byte(`{"n":2}`)}}})
	s.Must(err)
	why := wire.Answer{Reason: "OTHER", Comment: "Wrong orders."}
	p, err = s.Decide("samuel", wire.Undo, s.Await(p.ID, lifecycle.StatusExecuted), why)
	s.Must(err)
	s.Await(p.Undo, lifecycle.StatusPartial)
	for _, then := range []func(){func() {}, s.Restart} {
		then()
		if _, err := s.Decide("susan", wire.Undo, p, why); !errors.Is(err, problem.Conflict) || untags.Load() != 2 {
			t.Errorf("a second undo got %v, after %d calls", err, untags.Load())
		}
	}
}

func TestARepeatedYesDoesNotOverrideARevocation(t *testing.T) {
	s := start(t, nil)
	p := s.Propose("refund", `{"euros":5}`)
	s.Must(s.Call(apptest.Admin, http.MethodPost, "/v1/switch/stop", wire.Switch{Reason: "A pause."}, nil))
	s.Approve("samuel", p)
	_, err := s.Decide("susan", wire.Revoke, p, wire.Answer{Comment: "Fraud."})
	s.Must(err)
	again := s.Await(p.ID, lifecycle.StatusPending)
	if _, err := s.Decide("samuel", wire.Approve, p, wire.Answer{}); !errors.Is(err, problem.Stale) {
		t.Errorf("the old yes got %v", err)
	}
	if got := s.Approve("samuel", again).Status; got != lifecycle.StatusApproved {
		t.Errorf("after a new yes it is %s", got)
	}
}

func TestAnAgentThatIsTooLateLearnsTheStatusButNoName(t *testing.T) {
	s := start(t, nil)
	p := s.Await(s.Approve("samuel", s.Propose("refund", `{"euros":5}`)).ID, lifecycle.StatusExecuted)
	for path, body := range map[string]any{"/withdraw": nil, "/revise": wire.Request{Kind: "refund", Args: []byte(`{"euros":6}`)}} {
		err := s.Call(apptest.Agent, http.MethodPost, "/v1/proposals/"+string(p.ID)+path, body, nil)
		if !errors.Is(err, problem.AlreadyDecided) || !strings.Contains(err.Error(), "executed") || strings.Contains(err.Error(), "samuel") {
			t.Errorf("%s got %v", path, err)
		}
	}
}

func TestRemindersAddedToThePolicyReachWhatAlreadyWaits(t *testing.T) {
	s := start(t, nil)
	p := s.Propose("refund", `{"euros":5}`)
	s.SetPolicy(policy + "defaults: {remind_every: 1h}\n")
	s.AwaitState(p.ID, func(p *lifecycle.Proposal) bool { return p.Route.Terms.Remind > 0 })
	s.Advance(61 * time.Minute)
	s.AwaitState(p.ID, func(p *lifecycle.Proposal) bool { return p.Review.Reminders == 1 })
}

func TestNoAmountMakesAnEventThatCannotBeReadBack(t *testing.T) {
	s := start(t, nil)
	amounts := []string{`"1e99"`, `"1e-99"`, `"1e100"`, `1e100`, `"-` + strings.Repeat("9", 99) + `"`, `"0.` + strings.Repeat("1", 98) + `"`}
	for _, euros := range amounts {
		s.Propose("refund", `{"euros":`+euros+`}`)
	}
	s.Restart()
	if n := len(s.Inbox("samuel")); n != len(amounts) {
		t.Errorf("%d wait", n)
	}
	s.VerifyLog()
}
