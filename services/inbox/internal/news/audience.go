package news

import (
	"slices"

	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/inbox/internal/desk"
)

// An Audience is everyone whom Paraph knows, with the authority that they have now.
type Audience struct {
	room      Room
	people    []*identity.Caller
	reviewers []*lifecycle.Reviewer
}

// Audience looks everyone up, to be asked about any number of proposals.
func (r Room) Audience() (*Audience, error) {
	a, now := &Audience{room: r}, r.Bus.Now()
	r.Bus.View(func(v lifecycle.View) { a.people = r.Config.Callers.People(v, now) })
	for _, person := range a.people {
		reviewer, err := r.Reviewer(person, "")
		if err != nil {
			return nil, err
		}
		a.reviewers = append(a.reviewers, reviewer)
	}
	return a, nil
}

// Of yields the people who have the proposal in their own queue.
func (a *Audience) Of(p *lifecycle.Proposal) func(yield func(*identity.Caller, *lifecycle.Reviewer) bool) {
	return func(yield func(*identity.Caller, *lifecycle.Reviewer) bool) {
		now := a.room.Bus.Now()
		for i, reviewer := range a.reviewers {
			if desk.Concerns(p, reviewer, now) && !yield(a.people[i], reviewer) {
				return
			}
		}
	}
}

// Roles returns the roles that a proposal names now. One that names none is the operators'.
func Roles(p *lifecycle.Proposal) []lifecycle.Role {
	roles := slices.Clone(p.Route.Seats)
	if to := p.Escalation(); to != "" {
		roles = append(roles, to)
	}
	if len(roles) == 0 || p.Status == lifecycle.StatusUnknown {
		roles = append(roles, lifecycle.Operator)
	}
	return roles
}

// Meant reports whether an occasion is news for someone of the audience. A forward is news only for its colleague.
func Meant(occasion wire.Occasion, p *lifecycle.Proposal, person string) bool {
	return occasion != wire.OnForwarded || p.Review.Hold != nil && p.Review.Hold.Person == person
}
