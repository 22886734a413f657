package lifecycle

import (
	"fmt"
	"slices"
	"time"
)

// maxRefusals is how many automatic approvals the executor may refuse before a person is asked.
const maxRefusals = 2

// NeedsPerson reports whether the proposal may no longer run in an automatic mode.
func (p *Proposal) NeedsPerson() bool { return p.Asked || p.Undoes != nil || p.Refusals >= maxRefusals }

// Routed is policy's answer. In an automatic mode it carries the token.
type Routed struct {
	data
	Route
	Revision int `json:"revision"`
	// Again is set if the proposal has been routed before.
	Again   bool        `json:"again,omitzero"`
	Earlier []Rejection `json:"earlier,omitempty"`
	Token   *Token      `json:"token,omitempty"`
}

func (d *Routed) leadsTo() Status {
	if d.Mode.Automatic() {
		return StatusApproved
	}
	return StatusPending
}

func (d *Routed) apply(p *Proposal, e *Event) {
	sameWait := !p.Review.Since.IsZero() && p.Route.Terms.Deadline == d.Terms.Deadline && slices.Equal(p.Route.Seats, d.Seats)
	if sameWait && p.Route.Terms.Remind != d.Terms.Remind {
		p.Review.RemindAt = d.Terms.Remind.After(e.Time)
	}
	if d.Revision != p.Revision {
		p.Review.Views = nil
	}
	p.Route, p.Revision, p.RoutedAt = &d.Route, d.Revision, d.Revision
	p.Review.Earlier, p.Review.Votes, p.Review.Hold = d.Earlier, nil, nil
	p.Execution = Execution{}
	if d.Mode.Automatic() {
		p.Execution = Execution{Token: d.Token, TokenSeq: e.Seq}
		return
	}
	p.Asked = true
	if !sameWait {
		p.Review.wait(d.Terms, e.Time)
	}
}

// wait starts the clocks of a review.
func (r *Review) wait(terms Terms, now time.Time) {
	r.Since, r.Deadline, r.RemindAt = now, terms.Deadline.After(now), terms.Remind.After(now)
	r.Escalated, r.Reminders = false, 0
}

// Denied is policy's refusal.
type Denied struct {
	data
	Route
}

func (d *Denied) apply(p *Proposal, _ *Event) { p.Route = &d.Route }

// Route records policy's answer to the proposal as seen, whose content is given. It fails as stale if the proposal
// has changed since. A remembered rejection can turn the answer into a denial, and keeps it from running alone.
// decide is called with asked set where no automatic mode may apply.
func (tx *Tx) Route(seen *Proposal, content *Content, decide func(asked bool) Route, sign Signer) (*Proposal, error) {
	p, err := tx.unchanged(seen)
	if err != nil {
		return nil, err
	}
	if p.Status != StatusProposed {
		return nil, p.TooLate(tx.Service)
	}
	routed := &Routed{Route: decide(p.NeedsPerson()), Revision: p.Revision, Again: p.RoutedAt != 0}
	if routed.Mode != Deny && p.Undoes == nil {
		tx.recallRejections(p, content, routed, decide)
	}
	if routed.Mode == Deny {
		routed.Charges = nil
		return tx.Emit(p.ID, &Denied{Route: routed.Route}), nil
	}
	if p.Undoes != nil && len(routed.Seats) == 0 {
		routed.Seats = []Role{p.Undoes.Decision.Role}
	}
	if p.RoutedAt == p.Revision && (p.warned() || !sameToApprover(p.Route, &routed.Route)) {
		routed.Revision++
	}
	if routed.Mode.Automatic() {
		if routed.Token, err = tx.grant(p, &routed.Route, routed.Revision, nil, sign); err != nil {
			return nil, err
		}
	}
	return tx.Emit(p.ID, routed), nil
}

func (tx *Tx) recallRejections(p *Proposal, content *Content, routed *Routed, decide func(asked bool) Route) {
	matters := mattersOf(p, routed.Subjects, content.Actions)
	same, alike := tx.rejectionsUnder(matters.Same), tx.rejectionsUnder(matters.Alike)
	deny := func(code, text string) {
		routed.Mode, routed.Because = Deny, []Reason{{Code: code, Text: text}}
	}
	switch limit := routed.Terms.Rejections; {
	case len(same) > 0:
		r := same[len(same)-1]
		deny("ALREADY_REJECTED", fmt.Sprintf("A person rejected exactly this in proposal %s (%s). It cannot be proposed again before %s.",
			r.Proposal, r.Reason, r.Until.Format(time.RFC3339)))
	case limit > 0 && len(alike) >= limit && p.Route.Mode == "":
		r := alike[len(alike)-1]
		deny("REJECTED_TOO_OFTEN", fmt.Sprintf("People rejected %d proposals on this subject, the last in proposal %s (%s).",
			len(alike), r.Proposal, r.Reason))
	case len(alike) > 0:
		if routed.Mode.Automatic() {
			routed.Route = decide(true)
		}
		routed.Earlier = alike
		routed.Because = with(routed.Because, Reason{Code: "REJECTED_BEFORE", Text: "A person recently rejected a proposal on this subject."})
	}
}

// warned reports whether the proposal has a notice that a retried yes, or one from a stale page, must not pass over.
func (p *Proposal) warned() bool {
	return p.Notice != nil && (p.Notice.Code == ApprovalRevoked || p.Notice.Code == MayAlreadyHaveRun)
}

// sameToApprover reports whether a decision made under one route would mean the same under the other.
func sameToApprover(a, b *Route) bool {
	return a.Version == b.Version && slices.Equal(a.Seats, b.Seats) && SamePins(a.Facts, b.Facts)
}

// Recalled sends a pending proposal back to policy, whose version for its kinds has changed.
type Recalled struct {
	data
	Notice
}

func (d *Recalled) apply(p *Proposal, _ *Event) { p.Notice, p.Review.Votes = &d.Notice, nil }

// Recall has a pending proposal routed again, unless it was routed under the given version.
func (tx *Tx) Recall(id ID, version string) error {
	p, err := tx.in(id, StatusPending)
	if err == nil && p.Route.Version != version && p.Trial == nil {
		tx.Emit(id, &Recalled{Notice: Notice{Code: PolicyChanged, Detail: "The policy for this action changed while it waited."}})
	}
	return err
}
