package desk

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// A card has what a queue needs to filter and order one proposal. Following the pointers of 100,000 proposals takes
// ten times as long as reading their cards.
type card struct {
	place
	proposal *lifecycle.Proposal
	// audience is the same for proposals that every person finds in the same view and every filter by kind or agent
	// treats alike. It is 0 for one that must be looked at by itself.
	audience int
	// text is what a search reads, in lower case.
	text string
	// until is when a proposal that has ended leaves the queue.
	until int64
}

// cards has a card for each live proposal. It does nothing until a queue is first asked for.
type cards struct {
	bus       *bus.Bus
	subscribe sync.Once

	// changed lists the proposals whose cards are out of date. It is nil when all are.
	changedMu sync.Mutex
	changed   map[lifecycle.ID]struct{}

	mu        sync.Mutex
	control   *lifecycle.Control
	all       []card
	positions map[lifecycle.ID]int
	audiences map[string]int
}

func (c *cards) note(changes []lifecycle.Change) {
	const most = 50_000
	c.changedMu.Lock()
	defer c.changedMu.Unlock()
	for _, change := range changes {
		if change.After != nil && c.changed != nil {
			c.changed[change.After.ID] = struct{}{}
		}
	}
	if len(c.changed) > most {
		c.changed = nil
	}
}

// read calls look with the cards of everything committed so far, and the number of audiences.
func (c *cards) read(look func(all []card, audiences int)) {
	c.subscribe.Do(func() { c.bus.Subscribe(c.note) })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changedMu.Lock()
	changed := c.changed
	c.changed = map[lifecycle.ID]struct{}{}
	c.changedMu.Unlock()

	var (
		fresh []*lifecycle.Proposal
		gone  []lifecycle.ID
	)
	c.bus.View(func(v lifecycle.View) {
		// A change of control can move any deadline, and a sweep tells nobody.
		live, _ := v.Size()
		if changed == nil || v.Control() != c.control || max(len(c.all), len(c.audiences)) > 2*live+1000 {
			fresh, c.control = v.List(), v.Control()
			c.all, c.positions, c.audiences = nil, make(map[lifecycle.ID]int, live), map[string]int{}
			return
		}
		for id := range changed {
			if p := v.Proposal(id); p != nil {
				fresh = append(fresh, p)
			} else {
				gone = append(gone, id)
			}
		}
	})
	for _, id := range gone {
		c.remove(id)
	}
	for _, p := range fresh {
		c.put(p)
	}
	look(c.all, len(c.audiences)+1)
}

func (c *cards) remove(id lifecycle.ID) {
	if i, ok := c.positions[id]; ok {
		last := len(c.all) - 1
		c.all[i], c.positions[c.all[last].proposal.ID] = c.all[last], i
		c.all[last], c.all = card{}, c.all[:last]
		delete(c.positions, id)
	}
}

func (c *cards) put(p *lifecycle.Proposal) {
	i, ok := c.positions[p.ID]
	if !ok {
		i, c.all = len(c.all), append(c.all, card{})
		c.positions[p.ID] = i
	}
	words := []string{string(p.ID), p.Route.Title}
	for _, subject := range p.Route.Subjects {
		words = append(words, subject.Name)
	}
	k := card{proposal: p, audience: c.audienceOf(p), text: strings.ToLower(strings.Join(words, "\n")), until: math.MaxInt64}
	k.ID, k.Hour = lifecycle.ID(k.text[:len(p.ID)]), math.MaxInt32
	if deadline := p.Review.Deadline; !deadline.IsZero() {
		k.Hour = deadline.Unix() / int64(time.Hour/time.Second)
	}
	if len(p.Route.Amounts) > 0 {
		k.Amount, _ = strconv.ParseFloat(p.Route.Amounts[0].Value.String(), 64) // only for the order
	}
	if !p.Status.Open() {
		k.until = p.ReportedUntil().Unix()
	}
	c.all[i] = k
}

// audienceOf numbers each combination of all that viewOf and a filter read, but for what only a few proposals have.
func (c *cards) audienceOf(p *lifecycle.Proposal) int {
	r := &p.Review
	if p.Trial != nil || p.Undoes != nil || p.Status.Open() && (r.Last != nil || len(r.Votes) > 0 || r.EditedBy != "") {
		return 0
	}
	parts := []string{string(p.Status), string(p.Escalation()), p.Requester.Agent, p.Requester.OnBehalfOf, lifecycle.JoinRoles(p.Route.Seats)}
	for _, kind := range p.Kinds {
		parts = append(parts, string(kind))
	}
	key := strings.Join(parts, "\n")
	if c.audiences[key] == 0 {
		c.audiences[key] = len(c.audiences) + 1
	}
	return c.audiences[key]
}
