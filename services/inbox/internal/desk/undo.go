package desk

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
)

// undo proposes the compensating actions for the person and approves them in their name. It returns the original,
// undone unless the undo is slow, has failed, or waits in the inbox for facts to be seen or for another role.
func (t *task) undo() (*lifecycle.Proposal, error) {
	a := lifecycle.Answer{Digest: t.answer.Digest, Revision: t.answer.Revision, Comment: t.answer.Comment}
	_, err := t.p.Standing(t.r)
	if err := cmp.Or(err, t.p.WhyNoUndo(t.Bus.Now()), quotes(t.p, a)); err != nil {
		return nil, err
	}
	if a.Reason, err = t.reason("An undo", t.policy.UndoReasons(t.p.Kinds)); err != nil {
		return nil, err
	}
	request, err := t.compensation()
	if err != nil {
		return nil, err
	}
	id, targets := lifecycle.NewID(t.Bus.Now()), host.TargetsOf(t.policy, request.Actions)
	undo, err := t.change(func(tx *lifecycle.Tx) (*lifecycle.Proposal, error) {
		return tx.RequestUndo(t.p.ID, id, t.r, a, request, targets)
	})
	if err == nil {
		undo, err = t.Await(t.ctx, undo, routingWait, host.Routed)
	}
	if err == nil && undo.Status == lifecycle.StatusDenied {
		err = problem.New(problem.Conflict, "Policy denied the undo, proposal %s. %s", id, words(undo.Route.Because))
	}
	if err == nil {
		undo, err = t.approveUnseen(undo, lifecycle.Answer{})
	}
	if err == nil {
		_, err = t.Await(t.ctx, undo, undoWait, func(p *lifecycle.Proposal) bool { return host.Ended(p) || p.Status == lifecycle.StatusPending })
	}
	if err != nil {
		return nil, err
	}
	return t.History.Proposal(t.ctx, t.p.ID)
}

func (t *task) compensation() (lifecycle.UndoRequested, error) {
	request := lifecycle.UndoRequested{Requester: action.Requester{OnBehalfOf: t.r.ID}, Environment: t.Config.Environment}
	content, err := t.Bus.Content(t.ctx, t.p)
	if err != nil {
		return request, err
	}
	results, err := t.Bus.Results(t.ctx, t.p)
	if err != nil {
		return request, err
	}
	bodies := make([]jsontext.Value, len(results))
	for i, result := range results {
		bodies[i] = result.Body
	}
	actions, err := t.policy.Undo(content.Actions, t.p.Route.Facts, bodies)
	if err != nil {
		return request, problem.New(problem.Conflict, "The policy's undo cannot be built for proposal %s: %v", t.p.ID, err)
	}
	request.Version = lifecycle.NewVersion(request.Environment, request.Requester, lifecycle.Content{Actions: actions})
	return request, nil
}
