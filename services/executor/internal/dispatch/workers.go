package dispatch

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/target"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/executor/internal/check"
)

// A poll is a worker's offer to take one call. Whoever receives it must send work or dismiss it.
type poll struct {
	ctx  context.Context
	work chan *wire.Work
}

func (p *poll) dismiss() {
	if p != nil {
		close(p.work)
	}
}

func (d *dispatcher) serveWorkers() {
	api.Handle(d.API, api.Op{
		ID: "take_work", Route: "POST /v1/work", Service: lifecycle.ByExecutor, For: identity.Worker,
		Summary:     "Take one approved call",
		Description: "The executor makes every check, records the start, and hands the call over once. 204 if there is none in time.",
		Params:      []api.Param{api.WaitParam}, Statuses: []int{http.StatusOK, http.StatusNoContent},
	}, d.take)
	api.Handle(d.API, api.Op{
		ID: "report_work", Route: "POST /v1/work/{operation}", Service: lifecycle.ByExecutor, For: identity.Worker,
		Summary: "Report how a call ended", Description: "A report is recorded however late it comes, and may be sent again.",
		Statuses: []int{http.StatusNoContent},
	}, d.report)
}

func (d *dispatcher) take(c *api.Call, _ *api.None) (*wire.Work, error) {
	// shortestWait lets a call that is ready reach a worker who does not want to wait.
	const shortestWait = 50 * time.Millisecond
	wait, err := c.Wait()
	if err != nil {
		return nil, err
	}
	waiting, cancel := d.Poll(c.Ctx, max(wait, shortestWait))
	defer cancel()
	for {
		offer := &poll{ctx: c.Ctx, work: make(chan *wire.Work, 1)}
		select {
		case d.polls[c.Caller.ID] <- offer:
			if work := <-offer.work; work != nil {
				return work, nil
			}
		case <-waiting.Done():
			return nil, nil
		}
	}
}

// handOver gives a started call to a worker.
func (d *dispatcher) handOver(ctx context.Context, p *lifecycle.Proposal, call *check.Call, worker *poll) error {
	started := p.Execution.Call
	args, err := call.Kind.Run.Payload(call.Values)
	switch {
	case err != nil:
		return d.conclude(ctx, p, started, call.Kind, target.Reply{Outcome: target.Refused, Detail: err.Error()})
	case worker.ctx.Err() != nil:
		return d.conclude(ctx, p, started, call.Kind, target.Reply{Outcome: target.NotSent, Detail: "The worker left before it got the call."})
	}
	worker.work <- &wire.Work{
		Operation: started.Operation, Attempt: started.Attempt, Proposal: p.ID, Kind: p.Kinds[started.Action], Args: args,
		Deadline: started.Deadline, Traceparent: p.Trace,
	}
	return nil
}

var outcomes = map[wire.Outcome]target.Outcome{wire.Done: target.Done, wire.Failed: target.Refused, wire.Unknown: target.Uncertain}

func (d *dispatcher) report(c *api.Call, r *wire.WorkReport) (*api.None, error) {
	outcome, ok := outcomes[r.Outcome]
	if !ok {
		return nil, problem.New(problem.Invalid, "outcome must be done, failed (nothing was changed) or unknown.")
	}
	p, started, err := d.handedOut(c.Ctx, c.Caller.ID, c.PathValue("operation"), r.Attempt)
	if err != nil {
		return nil, err
	}
	repeats := func(result lifecycle.Result) bool {
		return result.Action == started.Action && result.SettledBy == "" && result.Done == (outcome == target.Done)
	}
	if slices.ContainsFunc(p.Execution.Results, repeats) || slices.ContainsFunc(p.Execution.Late, repeats) {
		return nil, nil
	}
	return nil, d.conclude(c.Ctx, p, started, d.nextKind(p), target.Reply{Outcome: outcome, Body: action.Shallow(r.Result), Detail: r.Error})
}

// handedOut returns the start of an attempt that went to a worker of this target.
func (d *dispatcher) handedOut(ctx context.Context, worker, operation string, attempt int) (*lifecycle.Proposal, *lifecycle.Started, error) {
	id, _, _ := strings.Cut(operation, "-")
	p, err := d.History.Proposal(ctx, lifecycle.ID(id))
	if err != nil {
		return nil, nil, err
	}
	matches := func(s *lifecycle.Started) bool {
		return s != nil && s.Worker && s.Target == worker && s.Operation == operation && s.Attempt == attempt
	}
	if matches(p.Execution.Call) {
		return p, p.Execution.Call, nil
	}
	events, err := d.Bus.Events(ctx, p.Seqs)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range slices.Backward(events) {
		if started, _ := e.Data.(*lifecycle.Started); matches(started) {
			return p, started, nil
		}
	}
	return nil, nil, problem.New(problem.NotFound, "Attempt %d of operation %.60q was not handed to this worker.", attempt, operation)
}
