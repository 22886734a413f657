package gate_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/app/apptest"
	lc "github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

func TestAnApprovalCanBeRevokedUntilItStarts(t *testing.T) {
	g := start(t)
	p := g.held("pay", "1")
	_, err := g.Decide("lead", wire.Revoke, p, wire.Answer{Comment: "wrong account"})
	g.Must(err)
	g.resume(lc.Scope{})
	again := g.backInTheInbox(p.ID, lc.ApprovalRevoked)
	g.called()

	arrived, release := g.hang("/pay")
	defer release()
	g.Approve("clerk", &again.Proposal)
	<-arrived
	g.refused(problem.AlreadyDecided)(g.Decide("lead", wire.Revoke, p, wire.Answer{}))
	g.refused(problem.AlreadyDecided)(nil, g.Call(apptest.Agent, http.MethodPost, "/v1/proposals/"+string(p.ID)+"/withdraw", nil, nil))
}

func TestAFailedUndoIsVisibleAndCanBeTriedAgainWithinTheWindow(t *testing.T) {
	g := start(t)
	p, late := g.Await(g.Propose("assign", `{"id":"1"}`).ID, lc.StatusExecuted), g.Await(g.Propose("assign", `{"id":"2"}`).ID, lc.StatusExecuted)
	why := wire.Answer{Reason: "not_needed"}
	g.refused(problem.Forbidden)(g.Decide(apptest.Agent, wire.Undo, p, why))
	g.refused(problem.Forbidden)(g.Decide(apptest.Admin, wire.Undo, p, why))
	g.refused(problem.ReasonRequired)(g.Decide("clerk", wire.Undo, p, wire.Answer{}))
	if direct := g.Propose("unassign", `{"id":"1"}`); direct.Status != lc.StatusDenied {
		t.Errorf("the agent's own compensating action is %s", direct.Status)
	}

	g.failAt("/unassign/1", status(http.StatusConflict))
	after, err := g.Decide("clerk", wire.Undo, p, why)
	g.Must(err)
	g.Await(after.Undo, lc.StatusFailed)
	if !slices.ContainsFunc(g.Inbox("clerk"), func(i *wire.Item) bool { return i.ID == after.Undo }) || after.Status != lc.StatusExecuted {
		t.Errorf("the failed undo is not in the inbox, or the original is %s", after.Status)
	}
	g.failAt("", nil)
	_, err = g.Decide("clerk", wire.Undo, p, why)
	g.Must(err)
	g.Await(p.ID, lc.StatusUndone)
	g.refused(problem.Conflict)(g.Decide("clerk", wire.Undo, p, why))

	g.Advance(time.Hour)
	g.refused(problem.Conflict)(g.Decide("clerk", wire.Undo, late, why))
	g.called("/assign/1", "/assign/2", "/unassign/1", "/unassign/1")
	g.VerifyLog()
}

func TestAStopCoversItsScopeAndNothingElse(t *testing.T) {
	for name, scope := range map[string]lc.Scope{"agent": {Agent: apptest.Agent}, "kind": {Kind: "remote"}, "target": {Target: "other"}} {
		t.Run(name, func(t *testing.T) {
			g := start(t)
			arrived, release := g.hang("/remote")
			running, waiting := g.run("remote", "running"), g.Propose("remote", `{"id":"waiting"}`)
			<-arrived
			if started := g.stop(scope).Started; len(started) != 1 || started[0].ID != running.ID {
				t.Errorf("the answer lists %+v", started)
			}
			release()
			g.Approve("clerk", waiting)
			g.Restart()

			g.refused(problem.Stopped)(g.Submit(apptest.Agent, wire.Request{Kind: "remote", Args: []byte(`{"id":"new"}`)}))
			outside, err := g.Submit("second", wire.Request{Kind: "assign", Args: []byte(`{"id":"outside"}`)})
			g.Must(err)
			g.Await(outside.ID, lc.StatusExecuted)
			g.called("/remote/running", "/assign/outside")

			g.resume(scope)
			g.Await(waiting.ID, lc.StatusExecuted)
			g.Await(running.ID, lc.StatusExecuted)
			g.VerifyLog()
		})
	}
}

func TestOnlyAnOperatorStopsAndOnlyWhatExists(t *testing.T) {
	g := start(t)
	stop := func(caller string, s wire.Switch) error {
		return g.Call(caller, http.MethodPost, "/v1/switch/stop", s, nil)
	}
	g.refused(problem.Forbidden)(nil, stop("lead", wire.Switch{Reason: "x"}))
	g.refused(problem.ReasonRequired)(nil, stop(apptest.Admin, wire.Switch{}))
	for _, scope := range []lc.Scope{{Agent: "agnet"}, {Kind: "pey"}, {Target: "shpo"}} {
		g.refused(problem.Invalid)(nil, stop(apptest.Admin, wire.Switch{Scope: scope, Reason: "x"}))
	}
	g.refused(problem.Conflict)(nil, g.Call(apptest.Admin, http.MethodPost, "/v1/switch/resume", wire.Switch{}, nil))
}

func TestAStopPausesReviewDeadlines(t *testing.T) {
	g := start(t)
	p := g.Propose("pay", `{"id":"1"}`)
	g.stop(lc.Scope{})
	g.Advance(5 * time.Hour)
	g.Restart()
	g.resume(lc.Scope{})
	if packet := g.Packet("clerk", p.ID); packet.Status != lc.StatusPending || packet.Deadline.Sub(p.Deadline) < 5*time.Hour {
		t.Errorf("%s, with the deadline moved by %s", packet.Status, packet.Deadline.Sub(p.Deadline))
	}
	g.Advance(time.Hour)
	g.Await(p.ID, lc.StatusExpired)
}
