package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/problem"
)

// A Scope is what a stop covers: whatever matches every field that is set, so everything if none is.
type Scope struct {
	Agent  string      `json:"agent,omitempty"`
	Kind   action.Kind `json:"kind,omitempty"`
	Target string      `json:"target,omitempty"`
}

func (s Scope) covers(agent string, kinds []action.Kind, targets []string) bool {
	return (s.Agent == "" || s.Agent == agent) && (s.Kind == "" || slices.Contains(kinds, s.Kind)) &&
		(s.Target == "" || slices.Contains(targets, s.Target))
}

// Covers reports whether any action of the proposal is in the scope.
func (s Scope) Covers(p *Proposal) bool { return s.covers(p.Requester.Agent, p.Kinds, p.Route.Targets) }

func (s Scope) String() string {
	var parts []string
	for _, part := range [][2]string{{"agent", s.Agent}, {"kind", string(s.Kind)}, {"target", s.Target}} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "everything")
}

// A Stop keeps proposals from being taken and calls from starting.
type Stop struct {
	Scope  Scope     `json:"scope"`
	Reason string    `json:"reason"`
	By     Person    `json:"by"`
	Since  time.Time `json:"since"`
}

func (s *Stop) refusal() error {
	return problem.New(problem.Stopped, "An operator stopped %s: %s. Try again after it is resumed.", s.Scope, strings.TrimRight(s.Reason, "."))
}

// Stopping returns the oldest stop that covers the proposal, or nil.
func (c *Control) Stopping(p *Proposal) *Stop {
	return c.stopping(p.Requester.Agent, p.Kinds, p.Route.Targets)
}

func (c *Control) stopping(agent string, kinds []action.Kind, targets []string) *Stop {
	for i := range c.Stops {
		if c.Stops[i].Scope.covers(agent, kinds, targets) {
			return &c.Stops[i]
		}
	}
	return nil
}

func (c *Control) admits(agent string, kinds []action.Kind, targets []string) error {
	if stop := c.stopping(agent, kinds, targets); stop != nil {
		return stop.refusal()
	}
	return nil
}

func (c *Control) stopIndex(scope Scope) int {
	return slices.IndexFunc(c.Stops, func(s Stop) bool { return s.Scope == scope })
}

// Stopped throws the stop switch.
type Stopped struct {
	data
	Scope  Scope  `json:"scope"`
	Reason string `json:"reason"`
	By     Person `json:"by"`
}

func (d *Stopped) set(s *State, e *Event) {
	if c := s.control(e); c.stopIndex(d.Scope) < 0 {
		c.Stops = with(c.Stops, Stop{Scope: d.Scope, Reason: d.Reason, By: d.By, Since: e.Time})
	}
}

// Stop throws the switch for a scope, and returns the proposals in it whose call has already started.
func (tx *Tx) Stop(scope Scope, by Person, reason string) []*Proposal {
	tx.Emit("", &Stopped{Scope: scope, Reason: reason, By: by})
	var started []*Proposal
	for p := range tx.Proposals() {
		if (p.Execution.Call != nil || p.Status == StatusUnknown) && scope.Covers(p) {
			started = append(started, p)
		}
	}
	slices.SortFunc(started, func(a, b *Proposal) int { return cmp.Compare(a.ID, b.ID) })
	return started
}

// Resumed lifts one stop. Review deadlines move by the time for which they were paused.
type Resumed struct {
	data
	Scope Scope  `json:"scope"`
	By    Person `json:"by"`
}

func (d *Resumed) set(s *State, e *Event) {
	c := s.control(e)
	i := c.stopIndex(d.Scope)
	if i < 0 {
		return
	}
	lifted := c.Stops[i]
	c.Stops = slices.Delete(slices.Clone(c.Stops), i, i+1)
	for _, p := range slices.Collect(View{s, true}.Proposals()) {
		if (p.Status == StatusPending || p.Status == StatusReturned) && lifted.Scope.Covers(p) {
			s.amend(p.ID, func(p *Proposal) { p.Review.postpone(pause(p, lifted, c, e.Time)) })
		}
	}
}

// pause returns the time for which the lifted stop alone has held the proposal. Another stop answers for its own.
func pause(p *Proposal, lifted Stop, c *Control, now time.Time) time.Duration {
	from, until := cmp.Or(p.Review.Since, p.Updated), now
	if lifted.Since.After(from) {
		from = lifted.Since
	}
	if other := c.Stopping(p); other != nil {
		until = other.Since
	}
	return max(0, until.Sub(from))
}

func (r *Review) postpone(by time.Duration) {
	for _, at := range []*time.Time{&r.Deadline, &r.RemindAt} {
		if !at.IsZero() {
			*at = at.Add(by)
		}
	}
}

// Resume lifts the stop with exactly this scope.
func (tx *Tx) Resume(scope Scope, by Person) error {
	c := tx.Control()
	if c.stopIndex(scope) < 0 {
		inForce := "Nothing is stopped."
		if len(c.Stops) > 0 {
			scopes := make([]string, len(c.Stops))
			for i, stop := range c.Stops {
				scopes[i] = stop.Scope.String()
			}
			inForce = fmt.Sprintf("The stops in force are for: %s.", strings.Join(scopes, "; "))
		}
		return problem.New(problem.Conflict, "There is no stop for %s. %s", scope, inForce)
	}
	tx.Emit("", &Resumed{Scope: scope, By: by})
	return nil
}
