package lifecycle

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/problem"
)

// A Person is someone who acted, as the log names them.
type Person struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

// Label returns the name, or else the id.
func (p Person) Label() string { return cmp.Or(p.Name, p.ID) }

// A Channel is the way by which a person acted.
type Channel string

// The channels.
const (
	ViaAPI   Channel = "api"
	ViaCLI   Channel = "cli"
	ViaWeb   Channel = "web"
	ViaSlack Channel = "slack"
	ViaTask  Channel = "task"
)

// A Reviewer is a person with the authority that they have now.
type Reviewer struct {
	Person
	// Roles includes the roles that their own include.
	Roles []Role
	// Covers lists the absent people for whom they stand in.
	Covers  []Cover
	Channel Channel
	// Relay is the task system that speaks for them, if one does.
	Relay string
}

// A Cover is an absent person's own roles, inheritance included.
type Cover struct {
	Person string
	Roles  []Role
}

// Has reports whether the reviewer holds a role themselves.
func (r *Reviewer) Has(role Role) bool { return slices.Contains(r.Roles, role) }

// A Standing is the authority with which a reviewer acts on one proposal.
type Standing struct {
	// For is the absent person whose roles are used, if any.
	For string
	// Roles lists the proposal's seats that the reviewer could fill, and its escalation role if they hold it.
	Roles []Role
}

// usable returns those of the held roles that count for the proposal, the escalation role last.
func (p *Proposal) usable(held []Role) []Role {
	var roles []Role
	for _, role := range with(p.Route.Seats, p.Route.Terms.EscalateTo) {
		if p.counts(role) && slices.Contains(held, role) && !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	return roles
}

// standings yields the ways in which a reviewer may act on the proposal, their own first.
func (p *Proposal) standings(r *Reviewer) func(yield func(Standing) bool) {
	return func(yield func(Standing) bool) {
		if !p.Qualifies(r) {
			return
		}
		if roles := p.usable(r.Roles); roles != nil && !yield(Standing{Roles: roles}) {
			return
		}
		for _, cover := range r.Covers {
			if roles := p.usable(cover.Roles); roles != nil && !yield(Standing{For: cover.Person, Roles: roles}) {
				return
			}
		}
	}
}

// Qualifies reports whether the reviewer holds a role that the proposal names.
func (p *Proposal) Qualifies(r *Reviewer) bool {
	if p.Trial != nil && slices.Contains(p.Trial.Exclude, r.ID) {
		return false
	}
	return p.names(r.Roles) || slices.ContainsFunc(r.Covers, func(c Cover) bool { return p.names(c.Roles) })
}

// names reports whether any of the held roles counts for the proposal.
func (p *Proposal) names(held []Role) bool {
	return slices.ContainsFunc(held, p.counts)
}

func (p *Proposal) counts(role Role) bool {
	return slices.Contains(p.Route.Seats, role) || p.Review.Escalated && role == p.Route.Terms.EscalateTo
}

// Awaits reports whether the reviewer's yes would count.
func (p *Proposal) Awaits(r *Reviewer) bool {
	if !p.Qualifies(r) {
		return false
	}
	if len(p.Review.Votes) == 0 && p.Requester.OnBehalfOf == "" && p.Requester.Agent != r.ID {
		return true
	}
	_, err := p.Seat(r)
	return err == nil
}

// Standing returns the authority with which the reviewer may reject, return, settle, acknowledge or undo.
func (p *Proposal) Standing(r *Reviewer) (Standing, error) {
	for standing := range p.standings(r) {
		return standing, nil
	}
	return Standing{}, problem.New(problem.Forbidden, "Proposal %s needs a person with the role %s, which %s does not hold.",
		p.ID, JoinRoles(p.Route.Seats), r.Label())
}

// Seat returns the authority with which the reviewer's yes would count, or says why it would not.
func (p *Proposal) Seat(r *Reviewer) (Standing, error) {
	if _, err := p.Standing(r); err != nil {
		return Standing{}, err
	}
	if p.ProposedBy(r.ID) {
		return Standing{}, problem.New(problem.Forbidden, "Proposal %s was made on your behalf, so someone else must approve it.", p.ID)
	}
	if p.counted(r.ID) {
		return Standing{}, problem.New(problem.AlreadyDecided, "Your yes to proposal %s is already counted. It needs another person's.", p.ID)
	}
	for standing := range p.standings(r) {
		absentCounts := standing.For != "" && (p.ProposedBy(standing.For) || p.counted(standing.For))
		if !absentCounts && p.seat(standing.Roles) != nil {
			return standing, nil
		}
	}
	return Standing{}, problem.New(problem.Forbidden, "Your yes would not count for proposal %s: it needs one person each for %s.",
		p.ID, JoinRoles(p.Route.Seats))
}

// ProposedBy reports whether the proposal was made by or for the person, an undo aside. An agent may spell an id, such
// as a mail address, in another letter case.
func (p *Proposal) ProposedBy(person string) bool {
	return p.Undoes == nil && (strings.EqualFold(strings.TrimSpace(p.Requester.OnBehalfOf), person) || p.Requester.Agent == person)
}

func (p *Proposal) counted(person string) bool {
	return slices.ContainsFunc(p.Review.Votes, func(v *Decision) bool { return v.By.ID == person || v.For == person })
}

// seat gives each vote so far, and one more with these roles, a seat of its own. It returns the role that each uses,
// or nil if they cannot all be seated.
func (p *Proposal) seat(roles []Role) []Role {
	people := make([][]Role, 0, len(p.Review.Votes)+1)
	for _, vote := range p.Review.Votes {
		people = append(people, vote.Roles)
	}
	return Seat(p.Route.Seats, p.Escalation(), append(people, roles))
}

// Escalation returns the role that may fill any seat, or "" before the proposal is escalated.
func (p *Proposal) Escalation() Role {
	if p.Review.Escalated {
		return p.Route.Terms.EscalateTo
	}
	return ""
}

// Seat gives each person, known by their roles, a seat of their own; the escalation role fits any. It returns the
// role that each person uses, or nil if they cannot all be seated. An early voter moves to another seat if that
// makes room, so the order of votes never matters.
func Seat(seats []Role, escalation Role, people [][]Role) []Role {
	sitting, used := slices.Repeat([]int{-1}, len(seats)), make([]Role, len(people))
	var place func(person int, tried []bool) bool
	place = func(person int, tried []bool) bool {
		for i, seat := range seats {
			role := seat
			if !slices.Contains(people[person], role) {
				role = escalation
			}
			if tried[i] || role == "" || !slices.Contains(people[person], role) {
				continue
			}
			tried[i] = true
			if sitting[i] < 0 || place(sitting[i], tried) {
				sitting[i], used[person] = person, role
				return true
			}
		}
		return false
	}
	for person := range people {
		if !place(person, make([]bool, len(seats))) {
			return nil
		}
	}
	return used
}

// JoinRoles lists roles in words.
func JoinRoles(roles []Role) string {
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	return cmp.Or(strings.Join(names, " and "), string(Operator))
}
