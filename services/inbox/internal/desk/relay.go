package desk

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/wire"
)

// A Relay is a way outside Paraph by which a person's decision arrives, perhaps late or twice.
type Relay struct {
	Channel lifecycle.Channel
	// Name is that of the task system, if it is one.
	Name string
	// Roles, unless nil, are the only roles that count this way, with those that they include.
	Roles []lifecycle.Role
	// Shows fails unless the relay shows all that a yes to the proposal needs.
	Shows func(context.Context, *lifecycle.Proposal) error
}

// Wait names one wait of one revision for people, or is empty if the proposal is not pending. An approval that is
// revoked or lapses starts a new wait with the same digest and revision.
func Wait(p *lifecycle.Proposal) string {
	if p.Status != lifecycle.StatusPending {
		return ""
	}
	return waitName(p.ID, p.Revision, p.Review.Since)
}

// WaitOf names the wait in which a decision was made.
func WaitOf(id lifecycle.ID, d *lifecycle.Decision) string { return waitName(id, d.Revision, d.Asked) }

func waitName(id lifecycle.ID, revision int, since time.Time) string {
	return string(id) + "-" + strconv.Itoa(revision) + "-" + strconv.FormatInt(since.UnixMicro(), 36)
}

// Relayed is Do for a decision that the person made during the named wait.
func (d *Desk) Relayed(ctx context.Context, via Relay, person *identity.Caller, id lifecycle.ID, wait string, command wire.Command, answer *wire.Answer) (*lifecycle.Proposal, error) {
	return d.relayed(ctx, via, person, id, wait, command, answer, func(t *task) (*lifecycle.Proposal, error) { return t.run(command) })
}

// Admits returns the proposal if Relayed could take the decision once it has its reason or its confirmation.
func (d *Desk) Admits(ctx context.Context, via Relay, person *identity.Caller, id lifecycle.ID, wait string, command wire.Command, answer *wire.Answer) (*lifecycle.Proposal, error) {
	return d.relayed(ctx, via, person, id, wait, command, answer, func(t *task) (*lifecycle.Proposal, error) {
		if _, err := t.p.Seat(t.r); err != nil && command == wire.Approve {
			return nil, err
		}
		return t.p, t.p.FreeFor(t.r, t.Bus.Now())
	})
}

func (d *Desk) relayed(ctx context.Context, via Relay, person *identity.Caller, id lifecycle.ID, wait string, command wire.Command, answer *wire.Answer,
	then func(*task) (*lifecycle.Proposal, error),
) (p *lifecycle.Proposal, err error) {
	relayed := *person
	relayed.Relay = via.Name
	t, err := d.task(ctx, &relayed, via.Channel, id, answer)
	if err == nil {
		err = t.relay(via, wait, command)
	}
	if err == nil {
		p, err = then(t)
	}
	return p, d.refused(ctx, person, string(command), id, err)
}

func (t *task) relay(via Relay, wait string, command wire.Command) error {
	if via.Roles != nil {
		qualified := t.p.Qualifies(t.r)
		if limit(t.r, t.policy.Expand(via.Roles)); qualified && !t.p.Qualifies(t.r) {
			return problem.New(problem.Forbidden, "Proposal %s needs the role %s, which cannot be used through %s. Decide in Paraph.",
				t.p.ID, lifecycle.JoinRoles(t.p.Route.Seats), via.Name)
		}
	}
	if err := t.permitted(command); err != nil {
		return err
	}
	if _, err := t.quoted(); err != nil {
		return err
	}
	if wait != Wait(t.p) {
		return problem.New(problem.Stale, "Proposal %s has come back to the inbox since you saw it. Nothing was changed. Look at it again, then decide.", t.p.ID)
	}
	if command == wire.Approve {
		return via.Shows(t.ctx, t.p)
	}
	return nil
}

// limit takes from a reviewer every role but these, also where they stand in for someone.
func limit(r *lifecycle.Reviewer, allowed []lifecycle.Role) {
	within := func(held []lifecycle.Role) []lifecycle.Role {
		return slices.DeleteFunc(slices.Clone(held), func(role lifecycle.Role) bool { return !slices.Contains(allowed, role) })
	}
	r.Roles = within(r.Roles)
	for i := range r.Covers {
		r.Covers[i].Roles = within(r.Covers[i].Roles)
	}
}

// Concerns reports whether a proposal is in a reviewer's own queue, and not held by someone else.
func Concerns(p *lifecycle.Proposal, r *lifecycle.Reviewer, now time.Time) bool {
	if !p.Status.Open() && !p.Reported(now) {
		return false
	}
	view := viewOf(p, r)
	return view >= 0 && views[view] != wire.Elsewhere && p.FreeFor(r, now) == nil
}

// Steps returns a proposal's actions as its packet shows them.
func Steps(policy *rules.Policy, p *lifecycle.Proposal, content *lifecycle.Content) []wire.Step {
	return (&task{policy: policy, p: p}).steps(content)
}
