package lifecycle

import (
	"slices"
	"time"

	"github.com/paraph/paraph/pkg/problem"
)

// Holds lapse, so that nothing waits for ever on someone who has left.
const (
	claimLife   = time.Hour
	forwardLife = day
)

// Holder returns the person who holds the proposal now, or "".
func (p *Proposal) Holder(now time.Time) string {
	if hold := p.Review.Hold; hold != nil && now.Before(hold.Until) {
		return hold.Person
	}
	return ""
}

// FreeFor fails if the proposal is held by someone other than the reviewer or a person they stand in for.
func (p *Proposal) FreeFor(r *Reviewer, now time.Time) error {
	holder := p.Holder(now)
	if holder == "" || holder == r.ID || slices.ContainsFunc(r.Covers, func(c Cover) bool { return c.Person == holder }) {
		return nil
	}
	return problem.New(problem.Conflict, "Proposal %s is with %s until %s. Release it first if you must take over.",
		p.ID, holder, p.Review.Hold.Until.Format(time.RFC3339))
}

// workable returns a pending proposal for which the reviewer qualifies.
func (tx *Tx) workable(id ID, r *Reviewer) (*Proposal, error) {
	p, err := tx.in(id, StatusPending)
	if err == nil {
		_, err = p.Standing(r)
	}
	return p, err
}

// Claimed reserves a proposal for the person who works on it.
type Claimed struct {
	data
	Hold
}

func (d *Claimed) apply(p *Proposal, _ *Event) { p.Review.Hold = &d.Hold }

// Claim reserves a pending proposal for the reviewer.
func (tx *Tx) Claim(id ID, r *Reviewer) (*Proposal, error) {
	p, err := tx.workable(id, r)
	if err == nil {
		err = p.FreeFor(r, tx.Now)
	}
	if err != nil {
		return nil, err
	}
	return tx.Emit(id, &Claimed{Hold: Hold{Person: r.ID, Until: tx.Now.Add(claimLife)}}), nil
}

// Forwarded reserves a proposal for a colleague.
type Forwarded struct {
	data
	Hold
	By      Person `json:"by"`
	Comment string `json:"comment,omitempty"`
}

func (d *Forwarded) apply(p *Proposal, _ *Event) { p.Review.Hold = &d.Hold }

// Forward hands a pending proposal to a colleague whose yes would count.
func (tx *Tx) Forward(id ID, r, to *Reviewer, comment string) (*Proposal, error) {
	p, err := tx.workable(id, r)
	if err == nil {
		err = p.FreeFor(r, tx.Now)
	}
	if err != nil {
		return nil, err
	}
	if _, err := p.Seat(to); err != nil {
		return nil, problem.New(problem.Invalid, "%s cannot approve proposal %s. Choose a colleague with the role %s.",
			to.Label(), id, JoinRoles(p.Route.Seats))
	}
	return tx.Emit(id, &Forwarded{Hold: Hold{Person: to.ID, Until: tx.Now.Add(forwardLife)}, By: r.Person, Comment: comment}), nil
}

// Released opens a held proposal to everyone with the role.
type Released struct {
	data
	By Person `json:"by"`
}

func (*Released) apply(p *Proposal, _ *Event) { p.Review.Hold = nil }

// Release ends a hold. Anyone who qualifies may, so that a colleague's claim never blocks urgent work.
func (tx *Tx) Release(id ID, r *Reviewer) (*Proposal, error) {
	p, err := tx.workable(id, r)
	if err != nil {
		return nil, err
	}
	if p.Holder(tx.Now) == "" {
		return p, nil
	}
	return tx.Emit(id, &Released{By: r.Person}), nil
}
