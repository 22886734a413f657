package desk

import (
	"cmp"
	"context"
	"slices"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

// A Look says how a packet is being fetched.
type Look struct {
	// Open records that the person has opened the revision. A preview or a refresh in the background leaves it unset.
	Open bool
	// Advice asks for the advice that policy hides, which is recorded too.
	Advice bool
}

// Packet returns what a person needs to decide on a proposal, or to see what became of it.
func (d *Desk) Packet(ctx context.Context, person *identity.Caller, channel lifecycle.Channel, id lifecycle.ID, look Look) (*wire.Packet, error) {
	t, err := d.task(ctx, person, channel, id, &wire.Answer{})
	var packet *wire.Packet
	if err == nil {
		packet, err = t.packet(look)
	}
	return packet, d.refused(ctx, person, "show", id, err)
}

func (t *task) packet(look Look) (*wire.Packet, error) {
	p := t.p
	if !visibleTo(p, t.r) {
		_, err := p.Standing(t.r)
		return nil, err
	}
	hidden := p.Route.Terms.HideAdvice && p.Status == lifecycle.StatusPending
	if err := t.open(look.Open, hidden && look.Advice); err != nil {
		return nil, err
	}
	described, err := t.Describe(t.ctx, p)
	if err != nil {
		return nil, err
	}
	events, err := t.Bus.Events(t.ctx, p.Seqs)
	if err != nil {
		return nil, err
	}
	content, before := versions(events)
	control, now := t.Bus.Control(), t.Bus.Now()
	packet := &wire.Packet{
		Item: *item(described, p, control, now), Environment: t.Config.Environment, Steps: t.steps(content),
		Facts: p.Route.Facts, Earlier: p.Review.Earlier, Claims: content.Claims, MayHaveRun: p.MayHaveRun, Late: p.Execution.Late,
		Timeline: timeline(events),
	}
	if before != nil {
		packet.Revised = action.Diff(before.Actions, content.Actions)
	}
	if packet.Stopped {
		packet.Stop = control.Stopping(p)
	}
	if hidden && !look.Advice {
		packet.Claims.Recommendation, packet.Claims.Confidence, packet.AdviceHidden = "", "", true
	}
	t.offer(packet)
	return packet, nil
}

// open records a look by someone who could act on the proposal.
func (t *task) open(opened, advice bool) error {
	p := t.p
	news := opened && p.Opened(t.r.ID).IsZero() && p.Qualifies(t.r) && (p.Status == lifecycle.StatusPending || p.Reported(t.Bus.Now()))
	if !news && !advice {
		return nil
	}
	return t.Bus.Do(t.ctx, lifecycle.ByInbox, func(tx *lifecycle.Tx) error {
		tx.Open(p.ID, p.Revision, t.r, advice)
		return nil
	})
}

// versions returns the content of the latest version, and of the one before it if there is one.
func versions(events []*lifecycle.Event) (latest, before *lifecycle.Content) {
	for _, e := range events {
		if version, ok := e.Version(); ok {
			latest, before = &version.Content, latest
		}
	}
	return latest, before
}

func (t *task) steps(content *lifecycle.Content) []wire.Step {
	titles := t.policy.Titles(content.Actions, t.p.Route.Facts)
	steps := make([]wire.Step, len(content.Actions))
	for i, a := range content.Actions {
		steps[i] = wire.Step{Action: a, Title: titles[i]}
		if targets := t.p.Route.Targets; i < len(targets) {
			steps[i].Target = targets[i]
		}
	}
	return steps
}

// offer fills in what the person can do now.
func (t *task) offer(packet *wire.Packet) {
	p, now := t.p, t.Bus.Now()
	qualifies := p.Qualifies(t.r)
	handles := qualifies || t.r.Has(lifecycle.Operator)
	pending := p.Status == lifecycle.StatusPending
	free := pending && qualifies && p.FreeFor(t.r, now) == nil
	_, noSeat := p.Seat(t.r)
	offers := []struct {
		command wire.Command
		when    bool
	}{
		{wire.Approve, free && noSeat == nil},
		{wire.Reject, free},
		{wire.Return, free && p.Returnable()},
		{wire.Claim, free && packet.Holder == ""},
		{wire.Release, pending && qualifies && packet.Holder != ""},
		{wire.Forward, free},
		{wire.Revoke, handles && p.Status == lifecycle.StatusApproved},
		{wire.Settle, handles && p.Status == lifecycle.StatusUnknown},
		{wire.Acknowledge, handles && p.Reported(now)},
		{wire.Undo, qualifies && p.Undoable(now)},
	}
	packet.Can = []wire.Command{}
	for _, offer := range offers {
		if offer.when {
			packet.Can = append(packet.Can, offer.command)
		}
	}
	if p.Undoable(now) {
		packet.Reasons, packet.UndoUntil = t.policy.UndoReasons(p.Kinds), p.Route.Terms.Undo.After(p.Execution.Ended)
	}
	if !pending {
		return
	}
	if !slices.Contains(packet.Can, wire.Approve) {
		packet.Cannot = problem.From(cmp.Or(noSeat, p.FreeFor(t.r, now))).Detail
	}
	packet.Reasons = t.policy.RejectReasons(p.Kinds)
	if kind, ok := t.policy.Kind(p.Kind()); ok {
		packet.Drills = *kind.DrillRate > 0 && len(kind.Drills) > 0
	}
	for _, retype := range p.Route.Terms.Retype {
		packet.Retype = append(packet.Retype, retype.Label)
	}
	packet.OnDeadline, packet.EscalateTo = onDeadline(p), p.Route.Terms.EscalateTo
}

func onDeadline(p *lifecycle.Proposal) string {
	switch terms := p.Route.Terms; {
	case p.Review.Deadline.IsZero():
		return ""
	case terms.EscalateTo != "" && !p.Review.Escalated:
		return "escalate"
	case terms.Expire:
		return "expire"
	}
	return "wait"
}
