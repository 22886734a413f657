package lifecycle

import (
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/problem"
)

// Edited is a person's change to the arguments. It approves nothing.
type Edited struct {
	data
	Version
	By      Person  `json:"by"`
	For     string  `json:"for,omitempty"`
	Channel Channel `json:"channel"`
	// Changes lists how the arguments now differ from the agent's. Where the values are large it has only the names.
	Changes []action.Change `json:"changes"`
}

func (d *Edited) apply(p *Proposal, e *Event) {
	opened := p.Opened(d.By.ID)
	p.Original = p.asked()
	d.revise(p, e)
	p.Review.EditedBy, p.Review.Changes = d.By.ID, d.Changes
	if !opened.IsZero() {
		p.Review.Views = []Opening{{Person: d.By.ID, At: opened}}
	}
}

// Edit makes next the proposal's revision, clears its votes and sends it to policy again. original is the agent's
// own last version.
func (tx *Tx) Edit(id ID, r *Reviewer, a Answer, original *Content, next Version) (*Proposal, error) {
	p, d, err := tx.decline(id, r, a, VerdictApproved)
	if err != nil {
		return nil, err
	}
	if p.ProposedBy(r.ID) {
		_, err := p.Seat(r)
		return nil, err
	}
	if err := tx.replaceable(p, next); err != nil {
		return nil, err
	}
	if p.Trial != nil {
		d.Edited = true
		return tx.judge(p, d), nil
	}
	if same := tx.rejectionsUnder(mattersOf(p, nil, next.Actions).Same[:1]); len(same) > 0 {
		return nil, problem.New(problem.Invalid, "A person rejected exactly this in proposal %s, so nothing was changed.", same[len(same)-1].Proposal)
	}
	changes := brief(action.Diff(original.Actions, next.Actions))
	return tx.Emit(id, &Edited{Version: next, By: r.Person, For: d.For, Channel: r.Channel, Changes: changes}), nil
}

// brief drops the values of changes that are too large to keep in memory.
func brief(changes []action.Change) []action.Change {
	size := 0
	for i, c := range changes {
		if size += len(c.From) + len(c.To); size > residentContent {
			changes[i].From, changes[i].To = nil, nil
		}
	}
	return changes
}

// Viewed records a person's first look at a revision, or their asking for advice that policy hides.
type Viewed struct {
	data
	By       Person  `json:"by"`
	Revision int     `json:"revision"`
	Channel  Channel `json:"channel"`
	Advice   bool    `json:"advice,omitzero"`
}

func (d *Viewed) apply(p *Proposal, e *Event) {
	if d.Revision == p.Revision && p.Opened(d.By.ID).IsZero() {
		p.Review.Views = with(p.Review.Views, Opening{Person: d.By.ID, At: e.Time})
	}
}

// Opened returns when the person first opened the present revision, or the zero time.
func (p *Proposal) Opened(person string) time.Time {
	for _, view := range p.Review.Views {
		if view.Person == person {
			return view.At
		}
	}
	return time.Time{}
}

// Open records that the reviewer looks at a revision, if that is news.
func (tx *Tx) Open(id ID, revision int, r *Reviewer, advice bool) {
	if p := tx.Proposal(id); p != nil && p.Revision == revision && (advice || p.Opened(r.ID).IsZero()) {
		tx.Emit(id, &Viewed{By: r.Person, Revision: revision, Channel: r.Channel, Advice: advice})
	}
}
