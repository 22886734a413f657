package desk

import (
	"context"
	"slices"

	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// Similar returns a few recent proposals of the same kind: on the same subject, or failing that, ones in which the
// person took part. A trial's original, and what followed on its subject, would give it away and are left out.
func (d *Desk) Similar(ctx context.Context, person string, p *lifecycle.Proposal) (found []history.Summary, sameSubject bool, err error) {
	const most = 4
	query := history.Query{Kind: p.Kind(), Limit: most + 2}
	if p.Trial != nil {
		entries, err := d.History.Entries(ctx, p.Trial.Of)
		if err != nil {
			return nil, false, err
		}
		query.Before = entries[0]
	}
	search := func(q history.Query) {
		var page history.Page
		page, err = d.History.Search(ctx, q)
		found = slices.DeleteFunc(page.Items, func(s history.Summary) bool { return s.ID == p.ID || p.Trial != nil && s.ID == p.Trial.Of })
		found = found[:min(len(found), most)]
	}
	if subjects := p.Route.Subjects; len(subjects) > 0 && subjects[0].Name != "" {
		query.Subject = subjects[0].Name
		if search(query); err != nil || len(found) > 0 {
			return found, true, err
		}
	}
	query.Subject, query.Before, query.Person = "", 0, person
	search(query)
	return found, false, err
}

// A Revision is a proposal as it stood when people were asked.
type Revision struct {
	lifecycle.Content
	Route *lifecycle.Route
}

// Revision returns one of a proposal's revisions, or nil if policy never routed it.
func (d *Desk) Revision(ctx context.Context, p *lifecycle.Proposal, number int) (*Revision, error) {
	events, err := d.Bus.Events(ctx, p.Seqs)
	var content lifecycle.Content
	for _, e := range events {
		if version, ok := e.Version(); ok {
			content = version.Content
		}
		if routed, ok := e.Data.(*lifecycle.Routed); ok && routed.Revision == number {
			return &Revision{content, &routed.Route}, nil
		}
	}
	return nil, err
}

// RetypeAfter returns the labels of what an approval must carry once a proposal has these actions.
func (d *Desk) RetypeAfter(p *lifecycle.Proposal, content *lifecycle.Content) (labels []string, err error) {
	policy, err := d.Policy()
	if err != nil {
		return nil, err
	}
	for _, retype := range policy.Evaluate(d.Input(p, content, p.Route.Facts)).Route(d.Bus.Now(), nil).Terms.Retype {
		labels = append(labels, retype.Label)
	}
	return labels, nil
}
