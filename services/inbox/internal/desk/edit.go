package desk

import (
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

// edit records new arguments and has them routed. It approves them in the same step only if the editor's yes counts
// for the edited action, and policy's answer rests on the facts and version that they saw. Otherwise it waits again.
func (t *task) edit(a lifecycle.Answer) (*lifecycle.Proposal, error) {
	next, err := t.edited()
	if err != nil {
		return nil, err
	}
	if next.Digest == t.p.Digest {
		return t.sayYes(t.p, a)
	}
	if err := t.rehearse(&next.Content); err != nil {
		return nil, err
	}
	original, err := t.original()
	if err != nil {
		return nil, err
	}
	p, err := t.change(func(tx *lifecycle.Tx) (*lifecycle.Proposal, error) { return tx.Edit(t.p.ID, t.r, a, original, next) })
	if err != nil {
		return nil, err
	}
	revision := p.Revision
	if p, err = t.Await(t.ctx, p, routingWait, host.Routed); err != nil {
		return nil, err
	}
	if p.Revision != revision || p.Route.Version != t.p.Route.Version {
		return p, nil
	}
	return t.approveUnseen(p, a)
}

// approveUnseen approves a proposal that the person has just brought about, if it holds nothing new for them.
func (t *task) approveUnseen(p *lifecycle.Proposal, a lifecycle.Answer) (*lifecycle.Proposal, error) {
	unseen := func(f lifecycle.Fact) bool {
		return f.Pin != "" && !slices.ContainsFunc(t.p.Route.Facts, func(seen lifecycle.Fact) bool {
			return seen.Name == f.Name && seen.Source == f.Source && seen.Pin == f.Pin
		})
	}
	retyped := confirmed(p.Route.Terms.Retype, t.answer.Confirm) == nil
	if p.Status != lifecycle.StatusPending || !p.Awaits(t.r) || slices.ContainsFunc(p.Route.Facts, unseen) || !retyped {
		return p, nil
	}
	return t.sayYes(p, a)
}

func (t *task) edited() (lifecycle.Version, error) {
	var kind action.Kind
	if t.answer.Actions == nil {
		kind = t.p.Kind()
	}
	if t.p.Undoes != nil {
		return lifecycle.Version{}, problem.New(problem.Invalid, "An undo is built from the policy and cannot be edited.")
	}
	if t.answer.Args.Kind() == 'n' || t.answer.Actions == nil && len(t.p.Kinds) > 1 {
		return lifecycle.Version{}, problem.New(problem.Invalid, "An edit has all the arguments: args for one action, actions for a bundle.")
	}
	actions, err := wire.Canonical(kind, t.answer.Args, t.answer.Actions)
	if err != nil {
		return lifecycle.Version{}, err
	}
	content, err := t.Bus.Content(t.ctx, t.p)
	if err != nil {
		return lifecycle.Version{}, err
	}
	return lifecycle.NewVersion(t.Config.Environment, t.p.Requester, lifecycle.Content{Actions: actions, Claims: content.Claims}), nil
}

// rehearse refuses an edit that policy would deny on the facts shown, so that a slip does not end the proposal.
func (t *task) rehearse(content *lifecycle.Content) error {
	if !slices.Equal(action.Kinds(content.Actions), t.p.Kinds) {
		return problem.New(problem.Invalid, "An edit cannot change the kinds %q.", t.p.Kinds)
	}
	route := t.policy.Evaluate(t.Input(t.p, content, t.p.Route.Facts)).Route(t.Bus.Now(), nil)
	if route.Mode == lifecycle.Deny {
		return problem.New(problem.Invalid, "Policy does not allow this edit, so nothing was changed. %s", words(route.Because))
	}
	if edited := (lifecycle.Proposal{Route: &route}); !edited.Qualifies(t.r) {
		return nil
	}
	return confirmed(route.Terms.Retype, t.answer.Confirm)
}

func words(reasons []lifecycle.Reason) string {
	parts := make([]string, len(reasons))
	for i, r := range reasons {
		parts[i] = strings.TrimSuffix(r.Code+": "+r.Text, ": ")
	}
	return strings.Join(parts, " ")
}

// original returns the agent's own last version.
func (t *task) original() (*lifecycle.Content, error) {
	if t.p.Original == "" {
		return t.Bus.Content(t.ctx, t.p)
	}
	events, err := t.Bus.Events(t.ctx, t.p.Seqs)
	if err != nil {
		return nil, err
	}
	for _, e := range slices.Backward(events) {
		if version, ok := e.Version(); ok && e.Source == lifecycle.ByProposal {
			return &version.Content, nil
		}
	}
	return nil, problem.New(problem.Internal, "Proposal %s has no version by its agent.", t.p.ID)
}
