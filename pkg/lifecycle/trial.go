package lifecycle

import "github.com/paraph/paraph/pkg/action"

// Planted puts a drill or a second review in the inbox. It skips policy, joins and limits, and carries its own route.
type Planted struct {
	data
	Version
	Requester action.Requester `json:"requester"`
	Route     Route            `json:"route"`
	Trial     Trial            `json:"trial"`
}

func (d *Planted) apply(p *Proposal, e *Event) {
	d.revise(p, e)
	p.Requester, p.Route, p.Trial, p.RoutedAt, p.Asked = d.Requester, &d.Route, &d.Trial, p.Revision, true
	p.Review.wait(d.Route.Terms, e.Time)
}

// Judged is a person's answer to a trial. Whatever the answer, the trial ends and nothing runs.
type Judged struct {
	data
	Decision
	Trial Trial `json:"trial"`
}

func (d *Judged) leadsTo() Status {
	if d.Verdict.Yes() {
		return StatusAccepted
	}
	return StatusRejected
}

func (d *Judged) apply(p *Proposal, _ *Event) { d.end(p) }

func (tx *Tx) judge(p *Proposal, d Decision) *Proposal {
	return tx.Emit(p.ID, &Judged{Decision: d, Trial: *p.Trial})
}
