package lifecycle

import (
	"time"

	"github.com/paraph/paraph/pkg/action"
)

// maxReminders keeps a forgotten proposal from filling the log and people's mail.
const maxReminders = 20

// Reminded says that a proposal still waits. Next is the time of the following reminder, if there is one.
type Reminded struct {
	data
	Next time.Time `json:"next,omitzero"`
}

func (d *Reminded) apply(p *Proposal, _ *Event) {
	p.Review.RemindAt = d.Next
	p.Review.Reminders++
}

// Escalated lets another role decide, since the deadline passed. Deadline is set if the proposal expires after all.
type Escalated struct {
	data
	To       Role      `json:"to"`
	Deadline time.Time `json:"deadline,omitzero"`
}

func (d *Escalated) apply(p *Proposal, _ *Event) {
	p.Review.Escalated, p.Review.Hold = true, nil
	if !d.Deadline.IsZero() {
		p.Review.Deadline = d.Deadline
	}
}

// Expired ends a proposal that nobody answered in time. It is not a rejection.
type Expired struct {
	data
	Kind action.Kind `json:"kind"`
	Role Role        `json:"role,omitempty"`
	// Trial is set if it was one.
	Trial TrialKind `json:"trial,omitempty"`
}

func (*Expired) apply(*Proposal, *Event) {}

func (p *Proposal) escalates() bool {
	return p.Status == StatusPending && p.Route.Terms.EscalateTo != "" && !p.Review.Escalated
}

// cutoff returns the deadline if passing it changes anything.
func (p *Proposal) cutoff() time.Time {
	if p.Status == StatusReturned || p.Route.Terms.Expire || p.escalates() {
		return p.Review.Deadline
	}
	return time.Time{}
}

// NextTimer returns when Tick will next have something to do. A stop pauses the timers.
func (p *Proposal) NextTimer(c *Control) (time.Time, bool) {
	if p.Status != StatusPending && p.Status != StatusReturned || c.Stopping(p) != nil {
		return time.Time{}, false
	}
	next := p.cutoff()
	if remind := p.Review.RemindAt; !remind.IsZero() && (next.IsZero() || remind.Before(next)) {
		next = remind
	}
	return next, !next.IsZero()
}

// Tick reminds, escalates or expires, whichever is due. It never approves.
func (tx *Tx) Tick(id ID) {
	p := tx.Proposal(id)
	if p == nil {
		return
	}
	if next, ok := p.NextTimer(tx.Control()); !ok || tx.Now.Before(next) {
		return
	}
	terms := p.Route.Terms
	switch cutoff := p.cutoff(); {
	case cutoff.IsZero() || tx.Now.Before(cutoff):
		reminded := &Reminded{}
		if p.Review.Reminders+1 < maxReminders {
			reminded.Next = terms.Remind.After(tx.Now)
		}
		tx.Emit(id, reminded)
	case p.escalates():
		escalated := &Escalated{To: terms.EscalateTo}
		if terms.Expire {
			escalated.Deadline = terms.Deadline.After(tx.Now)
		}
		tx.Emit(id, escalated)
	default:
		expired := &Expired{Kind: p.Kind()}
		if len(p.Route.Seats) > 0 {
			expired.Role = p.Route.Seats[0]
		}
		if p.Trial != nil {
			expired.Trial = p.Trial.Kind
		}
		tx.Emit(id, expired)
	}
}
