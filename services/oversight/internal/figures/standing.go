package figures

import (
	"strings"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// A Queue is the proposals of one kind whose first seat is for one role.
type Queue struct {
	Kind action.Kind
	Role lifecycle.Role
}

// Standing is how the open proposals stand now. Drills and second reviews are left out.
type Standing struct {
	Queues map[Queue]wire.Backlog
	// Statuses has, for each open status, how many proposals have it and for how long the oldest has not moved.
	Statuses map[lifecycle.Status]wire.Backlog
}

// Standing counts the open proposals.
func (r *Reader) Standing() Standing {
	var live []*lifecycle.Proposal
	r.Bus.View(func(v lifecycle.View) { // commits wait for this, so it only gathers
		n, _ := v.Size()
		live = make([]*lifecycle.Proposal, 0, n)
		for p := range v.Proposals() {
			live = append(live, p)
		}
	})
	now := r.Bus.Now()
	s := Standing{Queues: map[Queue]wire.Backlog{}, Statuses: map[lifecycle.Status]wire.Backlog{}}
	for _, p := range live {
		if p.Trial != nil || !p.Status.Open() {
			continue
		}
		s.Statuses[p.Status] = joined(s.Statuses[p.Status], wire.Backlog{Waiting: 1, OldestWait: now.Sub(p.Updated).Seconds()})
		if p.Status == lifecycle.StatusPending && len(p.Route.Seats) > 0 {
			queue := Queue{p.Kind(), p.Route.Seats[0]}
			s.Queues[queue] = joined(s.Queues[queue], wire.Backlog{Waiting: 1, OldestWait: now.Sub(p.Review.Since).Seconds()})
		}
	}
	return s
}

func joined(a, b wire.Backlog) wire.Backlog {
	return wire.Backlog{Waiting: a.Waiting + b.Waiting, OldestWait: max(a.OldestWait, b.OldestWait)}
}

// SimulatedPrefix begins the name of each kind and person in the demo's made-up month.
const SimulatedPrefix = "simulated_"

// Simulated reports whether a kind belongs to the made-up month.
func Simulated(kind action.Kind) bool { return strings.HasPrefix(string(kind), SimulatedPrefix) }
