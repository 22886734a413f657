package news

import (
	"context"
	"slices"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/inbox/internal/desk"
)

// Brief returns all that a channel may say of a proposal. No channel reads the content in any other way.
func (r Room) Brief(ctx context.Context, p *lifecycle.Proposal) (*wire.Brief, error) {
	policy, err := r.Policy()
	if err != nil {
		return nil, err
	}
	content, err := r.Bus.Content(ctx, p)
	if err != nil {
		return nil, err
	}
	b := &wire.Brief{
		Proposal: *wire.Summary(p, r.Config.PublicURL), Environment: r.Config.Environment, Task: desk.Wait(p), Holder: p.Holder(r.Bus.Now()),
		Contradicted: p.Execution.Contradicted,
	}
	if p.Trial != nil {
		// How a person did in a trial is for them and the overseers. It only ever ends.
		b.Decision = nil
		if b.Trial != nil {
			b.Status, b.Trial.Explanation = lifecycle.StatusWithdrawn, ""
		}
	} else if last := p.Review.Last; last != nil {
		b.DecidedBy = &last.By
	}
	pending := p.Status == lifecycle.StatusPending
	if pending {
		b.Reasons = policy.RejectReasons(p.Kinds)
	}
	if sensitive(policy, p) {
		redact(b, policy, p, content)
		return b, nil
	}
	b.Details, b.Approvable = details(policy, p, content), pending
	return b, nil
}

// Trial returns what the person who judged a trial is told, or nil if the proposal is real or still open.
func (r Room) Trial(p *lifecycle.Proposal) *wire.Trial {
	trial := wire.Summary(p, "").Trial
	if policy, err := r.Policy(); trial != nil && (err != nil || sensitive(policy, p)) {
		trial.Explanation = ""
	}
	return trial
}

func details(policy *rules.Policy, p *lifecycle.Proposal, content *lifecycle.Content) *wire.Details {
	d := &wire.Details{
		Steps: desk.Steps(policy, p, content), Edits: p.Review.Changes, Facts: p.Route.Facts, Earlier: p.Review.Earlier,
		Claims: content.Claims, MayHaveRun: p.MayHaveRun,
	}
	if p.Route.Terms.HideAdvice {
		d.Claims.Recommendation, d.Claims.Confidence, d.AdviceHidden = "", "", true
	}
	for _, retype := range p.Route.Terms.Retype {
		d.Retype = append(d.Retype, retype.Label)
	}
	return d
}

// sensitive goes by the policy that routed the proposal and by the one in force, whichever is stricter.
func sensitive(policy *rules.Policy, p *lifecycle.Proposal) bool {
	return p.Route.Terms.Sensitive || slices.ContainsFunc(p.Kinds, func(name action.Kind) bool {
		kind, known := policy.Kind(name)
		return !known || len(kind.Sensitive) > 0
	})
}

// Shown fails unless a brief allows a yes.
func Shown(b *wire.Brief) error {
	if b.Approvable {
		return nil
	}
	why := "is too large to show here"
	if b.Withheld == wire.Sensitive {
		why = "has arguments that are shown only in Paraph"
	}
	return problem.New(problem.Forbidden, "Proposal %s %s, so approve it at %s", b.ID, why, b.URL)
}
