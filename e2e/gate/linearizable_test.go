package gate_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/paraph/paraph/pkg/app/apptest"
	lc "github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

// A model is one proposal and the stop switch. Policy's routing and the executor's start are steps that may happen
// between any two operations.
type model struct {
	status  lc.Status
	stopped bool
}

func (m model) unseenSteps() []model {
	switch {
	case m.status == lc.StatusProposed:
		return []model{m, {lc.StatusPending, m.stopped}}
	case m.status == lc.StatusApproved && !m.stopped:
		return []model{m, {lc.StatusExecuting, false}}
	}
	return []model{m}
}

// apply returns the model after an operation, and what the operation answers: whether it succeeded, or for a stop
// and for the final look, whether the call has started.
func (m model) apply(operation string) (model, bool) {
	move := func(allowed bool, to lc.Status) (model, bool) {
		if allowed {
			m.status = to
		}
		return m, allowed
	}
	switch operation {
	case "approve":
		return move(m.status == lc.StatusPending, lc.StatusApproved)
	case "reject":
		return move(m.status == lc.StatusPending, lc.StatusRejected)
	case "revoke":
		return move(m.status == lc.StatusApproved, lc.StatusProposed)
	case "withdraw":
		return move(m.status != lc.StatusExecuting && m.status != lc.StatusRejected, lc.StatusWithdrawn)
	case "resume":
		return model{m.status, false}, m.stopped
	case "stop":
		m.stopped = true
	}
	return m, m.status == lc.StatusExecuting
}

var gateModel = (&porcupine.NondeterministicModel{
	Init: func() []any { return []any{model{status: lc.StatusPending}} },
	Step: func(state, operation, answer any) (next []any) {
		for _, m := range state.(model).unseenSteps() {
			if after, want := m.apply(operation.(string)); want == answer.(bool) {
				next = append(next, after)
			}
		}
		return next
	},
}).ToModel()

// perform makes one operation, and returns its answer as the model has it.
func (g *gate) perform(operation string, p *wire.Proposal) bool {
	var err error
	switch operation {
	case "stop":
		return slices.ContainsFunc(g.stop(lc.Scope{}).Started, func(started *wire.Proposal) bool { return started.ID == p.ID })
	case "resume":
		err = g.Call(apptest.Admin, http.MethodPost, "/v1/switch/resume", wire.Switch{}, nil)
	case "withdraw":
		err = g.Call(apptest.Agent, http.MethodPost, "/v1/proposals/"+string(p.ID)+"/withdraw", nil, nil)
	default:
		_, err = g.Decide("clerk", wire.Command(operation), p, wire.Answer{Reason: "DATA_WRONG"})
	}
	if err != nil && !errors.Is(err, problem.AlreadyDecided) && !errors.Is(err, problem.Stale) && !errors.Is(err, problem.Conflict) {
		g.t.Errorf("%s: %v", operation, err)
	}
	return err == nil
}

func TestConcurrentDecisionsWithdrawalsRevocationsAndStopsAreLinearizable(t *testing.T) {
	const rounds, clients, each = 40, 4, 5
	g := start(t)
	random, ends := rand.New(rand.NewPCG(1, 2)), map[lc.Status]int{}
	menu := []string{"approve", "approve", "approve", "approve", "revoke", "revoke", "revoke", "stop", "stop", "resume"}
	for round := range rounds {
		arrived, release := g.hang("/pay")
		p := g.Propose("pay", fmt.Sprintf(`{"id":"%d"}`, round))
		var (
			clock   atomic.Int64
			history = make([]porcupine.Operation, clients*each+1)
			running sync.WaitGroup
		)
		for i := range history {
			history[i] = porcupine.Operation{ClientId: i / each, Input: menu[random.IntN(len(menu))]}
		}
		history[random.IntN(clients*each)].Input = []string{"withdraw", "reject", "approve"}[round%3]
		history[clients*each].Input = "stop"
		perform := func(operations []porcupine.Operation) {
			for i := range operations {
				o := &operations[i]
				o.Call = clock.Add(1)
				o.Output = g.perform(o.Input.(string), p)
				o.Return = clock.Add(1)
			}
		}
		for client := range clients {
			running.Go(func() { perform(history[client*each:][:each]) })
		}
		running.Wait()
		perform(history[clients*each:])
		if !porcupine.CheckOperations(gateModel, history) {
			t.Fatalf("round %d is not linearizable: %+v", round, history)
		}
		if history[clients*each].Output.(bool) {
			<-arrived
		} else {
			g.perform("withdraw", p)
		}
		release()
		ends[g.Await(p.ID, lc.StatusExecuted, lc.StatusWithdrawn, lc.StatusRejected).Status]++
		g.resume(lc.Scope{})
	}
	if calls := len(g.Target.Calls()); calls != ends[lc.StatusExecuted] || calls == 0 || calls == rounds {
		t.Errorf("%d calls, and the rounds ended as %v", calls, ends)
	}
	g.VerifyLog()
}
