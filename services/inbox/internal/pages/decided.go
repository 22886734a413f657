package pages

import (
	"strconv"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/web"
)

const decisionsAPage = 25

// decided is what the page of a person's past decisions shows.
type decided struct {
	items        []decision
	kinds        []string
	kind         string
	before, next string
}

// A decision comes with its proposal as that stands now.
type decision struct {
	history.Decision
	proposal *lifecycle.Proposal
}

func (s pages) decided(v *web.Visit) error {
	policy, err := s.Policy()
	if err != nil {
		return err
	}
	page := decided{kinds: kindsOf(policy), kind: v.URL.Query().Get("kind"), before: v.URL.Query().Get("before")}
	query := history.DecisionQuery{
		Slice: history.Slice{From: history.AllTime, To: history.AllTime, Person: v.Person.ID, Kind: action.Kind(page.kind)},
		Limit: decisionsAPage + 1,
	}
	query.Before, _ = strconv.ParseUint(page.before, 10, 63) // anything else asks for the first page
	found, err := s.History.Decisions(v.Context(), query)
	if err != nil {
		return err
	}
	for i, d := range found[0] {
		if i == decisionsAPage {
			page.next = strconv.FormatUint(found[0][i-1].Seq, 10)
			break
		}
		p, err := s.History.Proposal(v.Context(), d.Proposal)
		if err != nil {
			return err
		}
		page.items = append(page.items, decision{d, p})
	}
	return v.Render(web.Page{Title: "Decided", Section: web.Decided}, decidedPage(page))
}

func (d decision) words() string {
	text := "You " + string(d.Verdict) + " it"
	switch {
	case d.Verdict == lifecycle.VerdictUndone:
		text = "You undid it"
	case d.Edited:
		text = "You edited and " + string(d.Verdict) + " it"
	}
	if d.Reason != "" {
		text += ": " + web.Words(d.Reason)
	}
	return text
}
