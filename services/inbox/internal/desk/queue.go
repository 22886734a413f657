package desk

import (
	"cmp"
	"context"
	"encoding/base64"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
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
	View   int           `json:"v"`
	Hour   int64         `json:"h"`
	Amount money.Decimal `json:"a"`
	ID     lifecycle.ID  `json:"i"`

	proposal *lifecycle.Proposal
}

func placeOf(p *lifecycle.Proposal, view int) place {
	at := place{View: view, Hour: math.MaxInt32, ID: p.ID, proposal: p}
	if deadline := p.Review.Deadline; !deadline.IsZero() {
		at.Hour = deadline.Unix() / int64(time.Hour/time.Second)
	}
	if len(p.Route.Amounts) > 0 {
		at.Amount = p.Route.Amounts[0].Value
	}
	return at
}

func (a place) compare(b place) int {
	if c := cmp.Or(cmp.Compare(a.View, b.View), cmp.Compare(a.Hour, b.Hour)); c != 0 {
		return c
	}
	if c := b.Amount.Cmp(a.Amount); c != 0 {
		return c
	}
	return cmp.Compare(a.ID, b.ID)
}

// viewOf returns the position in views of the view in which a person finds a proposal, or -1.
func viewOf(p *lifecycle.Proposal, r *lifecycle.Reviewer, now time.Time) int {
	view := wire.Elsewhere
	switch {
	case p.Status == lifecycle.StatusPending && p.Awaits(r):
		view = wire.Pending
	case p.Status == lifecycle.StatusUnknown && (p.Qualifies(r) || r.Has(lifecycle.Operator)):
		view = wire.Unsettled
	case !p.Status.Open() && p.Reported(now) && (p.Qualifies(r) || r.Has(lifecycle.Operator) && len(p.Route.Seats) == 0):
		view = wire.Reported
	case !p.Status.Open() || !visibleTo(p, r):
		return -1
	}
	return slices.Index(views, view)
}

func (f *Filter) matches(p *lifecycle.Proposal) bool {
	if f.Kind != "" && !slices.Contains(p.Kinds, f.Kind) || f.Agent != "" && p.Requester.Agent != f.Agent {
		return false
	}
	return f.Text == "" || containsFold(p.Route.Title, f.Text) || strings.Contains(string(p.ID), f.Text) ||
		slices.ContainsFunc(p.Route.Subjects, func(s lifecycle.Subject) bool { return containsFold(s.Name, f.Text) })
}

// containsFold looks for a part in any letter case. It does not allocate, since a search calls it for every proposal.
func containsFold(text, part string) bool {
	const lower = 'a' - 'A'
	for i := 0; i+len(part) <= len(text); i++ {
		if (part[0] >= utf8.RuneSelf || text[i]|lower == part[0]|lower) && strings.EqualFold(text[i:i+len(part)], part) {
			return true
		}
	}
	return false
}

// Queue returns a page of what concerns a person now.
func (d *Desk) Queue(ctx context.Context, person *identity.Caller, f Filter) (*wire.Queue, error) {
	after, err := f.prepare()
	if err == nil {
		err = d.Bus.Sync(ctx)
	}
	if err != nil {
		return nil, err
	}
	r, err := d.Reviewer(person, "")
	if err != nil {
		return nil, err
	}
	var (
		first   []place // the page, and one more
		counts  = make([]int, len(views))
		live    []*lifecycle.Proposal
		control *lifecycle.Control
		now     = d.Bus.Now()
	)
	d.Bus.View(func(v lifecycle.View) { live, control = v.List(), v.Control() })
	for _, p := range live {
		view := viewOf(p, r, now)
		if view < 0 || !f.matches(p) {
			continue
		}
		counts[view]++
		if at := placeOf(p, view); f.shows(views[view]) && (after == nil || at.compare(*after) > 0) {
			first = keepFirst(first, at, f.Limit+1)
		}
	}
	queue := &wire.Queue{Items: []*wire.Item{}, Counts: map[wire.View]int{}}
	for i, view := range views {
		queue.Counts[view] = counts[i]
	}
	if len(first) > f.Limit {
		first = first[:f.Limit]
		cursor, err := json.Marshal(first[f.Limit-1])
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

// keepFirst adds a place to a sorted list that keeps the first n.
func keepFirst(first []place, at place, n int) []place {
	if len(first) == n {
		if at.compare(first[n-1]) > 0 {
			return first
		}
		first = first[:n-1]
	}
	i, _ := slices.BinarySearchFunc(first, at, place.compare)
	return slices.Insert(first, i, at)
}

func item(described *wire.Proposal, p *lifecycle.Proposal, c *lifecycle.Control, now time.Time) *wire.Item {
	return &wire.Item{Proposal: *described, Holder: p.Holder(now), Escalated: p.Review.Escalated, Stopped: p.Status.Open() && c.Stopping(p) != nil}
}
