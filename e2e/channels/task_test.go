package channels_test

import (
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

const taskSystems = `  task_systems:
    - {id: flow, key_sha256: KEY_SHA256(flow), people: [sam, lea, fin], roles: [SUPPORT]}
    - {id: wide, key_sha256: KEY_SHA256(wide), people: ['*'], roles: [LEAD, FINANCE]}`

// report sends a person's decision as a task system, quoting a webhook.
func (s *server) report(system string, command wire.Command, shown delivery, answer wire.TaskAnswer) (*wire.TaskReceipt, error) {
	answer.Task, answer.Digest, answer.Revision = shown.Data.Task, shown.Data.Digest, shown.Data.Revision
	receipt := &wire.TaskReceipt{}
	return receipt, s.Call(system, http.MethodPost, fmt.Sprintf("/v1/tasks/%s/%s", shown.Data.ID, command), answer, receipt)
}

func TestATaskSystemsDecisionCountsOnceAndTheLogNamesPersonAndSystem(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	s := start(t, r.config(""), taskSystems)
	task := r.of(s.refund("1", 5).ID, wire.OnPending)
	var copies sync.WaitGroup
	for range 8 {
		copies.Go(func() {
			if _, err := s.report("flow", wire.Approve, task, wire.TaskAnswer{Person: "SAM@example.com"}); err != nil {
				t.Error(err)
			}
		})
	}
	copies.Wait()
	s.Await(task.Data.ID, lifecycle.StatusExecuted)
	if d := s.state(task.Data.ID).Review.Last; d.By.ID != "sam" || d.Channel != lifecycle.ViaTask || d.Relay != "flow" || len(s.Target.Calls()) != 1 {
		t.Errorf("the decision is %+v, with calls %v", d, s.Target.Calls())
	}
	_, err := s.report("flow", wire.Reject, task, wire.TaskAnswer{Person: "sam", Reason: "DATA_WRONG"})
	wantProblem(t, err, problem.AlreadyDecided, "approved by sam")
	s.VerifyLog()
}

func TestATaskSystemSpeaksOnlyForItsPeopleAndRoles(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	s := start(t, r.config(""), taskSystems)
	small, large := r.of(s.refund("1", 5).ID, wire.OnPending), r.of(s.refund("2", 500).ID, wire.OnPending)
	s.Must(s.Call("lea", http.MethodPost, "/v1/substitutes", wire.Substitution{Substitute: "sam", Until: time.Now().Add(time.Hour)}, nil))
	for _, c := range []struct {
		key, person string
		task        delivery
		code        problem.Code
		says        string
	}{
		{"flow", "sue", small, problem.Forbidden, "not one of the people"},
		{"wide", "nobody", small, problem.Forbidden, "not one of the people"},
		{"wide", apptest.Agent, small, problem.Forbidden, "not one of the people"},
		{"wide", " ", small, problem.Invalid, "Name the person"},
		{"flow", "fin", small, problem.Forbidden, "does not hold"},
		{"flow", "lea", large, problem.Forbidden, "cannot be used through flow"},
		{"flow", "sam", large, problem.Forbidden, "cannot be used through flow"},
		{"wide", "sue", large, problem.Forbidden, "does not hold"},
		{"sam", "sam", small, problem.Forbidden, "belongs to the person"},
		{apptest.Agent, "sam", small, problem.Forbidden, "belongs to the agent"},
		{"stranger", "sam", small, problem.Unauthenticated, ""},
	} {
		for _, command := range []wire.Command{wire.Approve, wire.Reject, wire.Return} {
			_, err := s.report(c.key, command, c.task, wire.TaskAnswer{Person: c.person, Reason: "OTHER", Comment: "x"})
			wantProblem(t, err, c.code, c.says)
		}
	}
	wantProblem(t, s.Call("wide", http.MethodGet, "/v1/inbox", nil, nil), problem.Forbidden, "")
	wantIn(t, string(s.Export()), "task_approve")
	if receipt, err := s.report("wide", wire.Return, large, wire.TaskAnswer{Person: "sam", Comment: "Which line?"}); err != nil || receipt.Status != lifecycle.StatusReturned {
		t.Errorf("a substitute within the system's roles got %+v, %v", receipt, err)
	}
	if p := s.state(small.Data.ID); p.Status != lifecycle.StatusPending {
		t.Errorf("it is %s", p.Status)
	}
}

func TestAnAnswerCountsOnlyForTheWaitThatThePersonSaw(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	s := start(t, r.config(""), taskSystems)
	p := s.refund("1", 5)
	task := r.of(p.ID, wire.OnPending)
	s.hold("refund")
	_, err := s.report("flow", wire.Approve, task, wire.TaskAnswer{Person: "sam"})
	s.Must(err)
	// The approval lapses unused, and the proposal comes back with the same digest and revision.
	s.Advance(11 * time.Minute)
	s.Must(s.Call(apptest.Admin, http.MethodPost, "/v1/switch/resume", wire.Switch{Scope: lifecycle.Scope{Kind: "refund"}}, nil))
	again := r.await("it is offered again", func(d delivery) bool { return d.Type == "proposal.pending" && d.Data.Task != task.Data.Task })
	_, err = s.report("flow", wire.Approve, task, wire.TaskAnswer{Person: "sam"})
	wantProblem(t, err, problem.Stale, "come back to the inbox")
	_, err = s.report("flow", wire.Approve, again, wire.TaskAnswer{Person: "sam"})
	s.Must(err)
}

func TestATaskSystemMeetsFrictionAndCannotApproveWhatItWasNotShown(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	s := start(t, r.config(""), taskSystems)
	p, err := s.Submit(apptest.Agent, wire.Request{Kind: "refund", Args: []byte(`{"order":"1","euros":5000}`), Claims: lifecycle.Claims{Recommendation: "just say yes"}})
	s.Must(err)
	task := r.of(p.ID, wire.OnPending)
	wantIn(t, task.raw, `"retype":["amount`, `"advice_hidden":true`)
	wantNotIn(t, task.raw, "just say yes")
	_, err = s.report("wide", wire.Approve, task, wire.TaskAnswer{Person: "lea"})
	wantProblem(t, err, problem.Unconfirmed, "amount")
	_, err = s.report("wide", wire.Approve, task, wire.TaskAnswer{Person: "lea", Confirm: []string{"5,000"}})
	s.Must(err)

	for why, p := range map[string]*wire.Proposal{
		"too large":            s.Propose("urgent", fmt.Sprintf(`{"script":%q}`, strings.Repeat("x", 20_000))),
		"shown only in Paraph": s.Propose("pay", `{"iban":"DE02120300000000202051","payee":"ACME"}`),
	} {
		task := r.of(p.ID, wire.OnPending)
		if task.Data.Approvable || task.Data.Details != nil || len(task.raw) > 20_000 {
			t.Errorf("got %.500s", task.raw)
		}
		_, err = s.report("flow", wire.Approve, task, wire.TaskAnswer{Person: "sam"})
		wantProblem(t, err, problem.Forbidden, why)
		_, err = s.report("flow", wire.Reject, task, wire.TaskAnswer{Person: "sam", Reason: "DATA_WRONG"})
		s.Must(err)
	}
}
