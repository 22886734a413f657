package desk

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

// The sizes of a page.
const (
	DefaultPage = 50
	MaxPage     = 500
)

// A Filter narrows a queue. Empty fields match everything.
type Filter struct {
	View  wire.View
	Kind  action.Kind
	Agent string
	// Text must occur in the title, a subject or the id, in any letter case.
	Text  string
	After string
	Limit int
}

// views lists the views in the order of the queue.
var views = []wire.View{wire.Unsettled, wire.Pending, wire.Reported, wire.Elsewhere}

// A place is where a proposal stands in a queue: by view, the hour of its deadline, the larger amount, then age.
type place struct {
	View   int          `json:"v"`
	Hour   int64        `json:"h"`
	Amount float64      `json:"a"`
	ID     lifecycle.ID `json:"i"`
}

func (a place) compare(b place) int {
	return cmp.Or(cmp.Compare(a.View, b.View), cmp.Compare(a.Hour, b.Hour), cmp.Compare(b.Amount, a.Amount), cmp.Compare(a.ID, b.ID))
}

// viewOf returns the position in views of the view in which a person finds an open or reported proposal, or -1.
// What it reads must be part of the audience of a card.
func viewOf(p *lifecycle.Proposal, r *lifecycle.Reviewer) int {
	view := wire.Elsewhere
	switch {
	case p.Status == lifecycle.StatusPending && p.Awaits(r):
		view = wire.Pending
	case p.Status == lifecycle.StatusUnknown && (p.Qualifies(r) || r.Has(lifecycle.Operator)):
		view = wire.Unsettled
	case !p.Status.Open() && (p.Qualifies(r) || r.Has(lifecycle.Operator) && len(p.Route.Seats) == 0):
		view = wire.Reported
	case !p.Status.Open() || !visibleTo(p, r):
		return -1
	}
	return slices.Index(views, view)
}

func (f *Filter) admits(p *lifecycle.Proposal) bool {
	return (f.Kind == "" || slices.Contains(p.Kinds, f.Kind)) && (f.Agent == "" || p.Requester.Agent == f.Agent)
}

// scan returns the cards of a page and one more, and the number of matches in each view.
func (d *Desk) scan(r *lifecycle.Reviewer, f *Filter, after *place) (first []card, counts []int) {
	counts = make([]int, len(views))
	now := d.Bus.Now().Unix()
	d.cards.read(func(all []card, audiences int) {
		const unknown = -2
		known := slices.Repeat([]int{unknown}, audiences)
		for _, k := range all {
			if k.until <= now || !strings.Contains(k.text, f.Text) {
				continue
			}
			if k.View = known[k.audience]; k.View == unknown || k.audience == 0 {
				if k.View = -1; f.admits(k.proposal) {
					k.View = viewOf(k.proposal, r)
				}
				known[k.audience] = k.View
			}
			if k.View < 0 {
				continue
			}
			if counts[k.View]++; f.shows(views[k.View]) && (after == nil || k.compare(*after) > 0) {
				first = keepFirst(first, k, f.Limit+1)
			}
		}
	})
	return first, counts
}

// Queue returns a page of what concerns a person now.
func (d *Desk) Queue(ctx context.Context, person *identity.Caller, f Filter) (*wire.Queue, error) {
	after, err := f.prepare()
	if err == nil {
		err = d.Bus.Sync(ctx)
	}
	if err == nil {
		err = d.Bus.WaitSeq(ctx, d.Bus.Seq()) // the cards have then heard of all that anyone has seen
	}
	if err != nil {
		return nil, err
	}
	r, err := d.Reviewer(person, "")
	if err != nil {
		return nil, err
	}
	first, counts := d.scan(r, &f, after)
	control, now := d.Bus.Control(), d.Bus.Now()
	queue := &wire.Queue{Items: []*wire.Item{}, Counts: map[wire.View]int{}}
	for i, view := range views {
		queue.Counts[view] = counts[i]
	}
	if len(first) > f.Limit {
		first = first[:f.Limit]
		cursor, err := json.Marshal(first[f.Limit-1].place)
		if err != nil {
			return nil, err
		}
		queue.Next = base64.RawURLEncoding.EncodeToString(cursor)
	}
	for _, at := range first {
		queue.Items = append(queue.Items, item(wire.Summary(at.proposal, d.Config.PublicURL), at.proposal, control, now))
	}
	return queue, nil
}

func (f *Filter) shows(view wire.View) bool {
	return view == f.View || f.View == "" && view != wire.Elsewhere
}

// prepare checks the filter, and returns the place after which the page starts.
func (f *Filter) prepare() (*place, error) {
	f.Text, f.Limit = strings.ToLower(strings.TrimSpace(f.Text)), cmp.Or(f.Limit, DefaultPage)
	if f.View != "" && !slices.Contains(views, f.View) {
		return nil, problem.New(problem.Malformed, "view must be one of %q.", views)
	}
	if f.Limit < 1 || f.Limit > MaxPage {
		return nil, problem.New(problem.Malformed, "limit must be between 1 and %d.", MaxPage)
	}
	if f.After == "" {
		return nil, nil
	}
	var after place
	cursor, err := base64.RawURLEncoding.DecodeString(f.After)
	if err != nil || json.Unmarshal(cursor, &after) != nil {
		return nil, problem.New(problem.Malformed, "after must be the value of next from the page before.")
	}
	return &after, nil
}

// keepFirst adds a card to a sorted list that keeps the first n.
func keepFirst(first []card, k card, n int) []card {
	if len(first) == n {
		if k.compare(first[n-1].place) > 0 {
			return first
		}
		first = first[:n-1]
	}
	i, _ := slices.BinarySearchFunc(first, k.place, card.compare)
	return slices.Insert(first, i, k)
}

func item(described *wire.Proposal, p *lifecycle.Proposal, c *lifecycle.Control, now time.Time) *wire.Item {
	return &wire.Item{Proposal: *described, Holder: p.Holder(now), Escalated: p.Review.Escalated, Stopped: p.Status.Open() && c.Stopping(p) != nil}
}
