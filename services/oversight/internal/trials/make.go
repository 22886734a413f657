package trials

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/rules"
)

// A past is a proposal as it stood after some event, with all who had a hand in it until then.
type past struct {
	*lifecycle.Proposal
	version lifecycle.Version
	people  []string
}

// recall fails with problem.NotFound for a made-up event, whose proposal was never made.
func (p *planter) recall(ctx context.Context, id lifecycle.ID, until uint64) (*past, error) {
	events, err := p.History.Events(ctx, id)
	if err != nil {
		return nil, err
	}
	events = slices.DeleteFunc(events, func(e *lifecycle.Event) bool { return e.Seq > until })
	was := &past{Proposal: lifecycle.Replay(events)}
	if was.Proposal == nil {
		return nil, problem.NotFound
	}
	for _, e := range events {
		if version, ok := e.Version(); ok {
			was.version = *version
		}
		if made, ok := e.Decision(); ok {
			was.people = append(was.people, made.By.ID, made.For)
		} else if edit, ok := e.Data.(*lifecycle.Edited); ok {
			was.people = append(was.people, edit.By.ID, edit.For)
		}
	}
	was.people = append(was.people, was.Requester.OnBehalfOf)
	slices.Sort(was.people)
	was.people = slices.DeleteFunc(slices.Compact(was.people), func(id string) bool { return id == "" })
	return was, nil
}

// secondReview shows another person what the first one saw. It says what it is, or they would take it for a duplicate.
func (p *planter) secondReview(ctx context.Context, e *lifecycle.Event, _ *rules.Kind) (*lifecycle.Planted, error) {
	was, err := p.recall(ctx, e.Proposal, e.Seq)
	if err != nil || len(was.Route.Seats) == 0 {
		return nil, err
	}
	trial := lifecycle.Trial{Kind: lifecycle.SecondReview, Of: was.ID, Exclude: was.people}
	if made, ok := e.Decision(); ok {
		trial.First = made.Verdict
	}
	route := *was.Route
	route.Title = "Second review: " + route.Title
	route.Because = append([]lifecycle.Reason{{
		Code: "SECOND_REVIEW", Text: "This has been settled already. Judge it on the facts as they stood then; your answer changes nothing.",
	}}, route.Because...)
	route.Charges, route.Terms = nil, lifecycle.Terms{HideAdvice: route.Terms.HideAdvice, Sensitive: route.Terms.Sensitive}
	if route.Mode.Automatic() {
		route.Mode = lifecycle.ActWithApproval
	}
	return &lifecycle.Planted{Version: was.version, Requester: was.Requester, Route: route, Trial: trial}, nil
}

// drill alters one of the kind's earlier proposals, other than the one just decided, which would be recognised.
func (p *planter) drill(ctx context.Context, e *lifecycle.Event, kind *rules.Kind) (*lifecycle.Planted, error) {
	const candidates, tries = 200, 10
	if _, byPerson := e.Decision(); !byPerson {
		return nil, nil
	}
	page, err := p.History.Search(ctx, history.Query{Kind: kind.Name, Mode: lifecycle.ActWithApproval, Status: lifecycle.StatusExecuted, Limit: candidates})
	if err != nil {
		return nil, err
	}
	earlier := slices.DeleteFunc(page.Items, func(s history.Summary) bool { return s.ID == e.Proposal })
	rand.Shuffle(len(earlier), func(i, j int) { earlier[i], earlier[j] = earlier[j], earlier[i] })
	for _, source := range earlier[:min(len(earlier), tries)] {
		was, err := p.recall(ctx, source.ID, p.Bus.Seq())
		if err != nil {
			return nil, err
		}
		if drill := p.alter(was, kind, kind.Drills[rand.IntN(len(kind.Drills))]); drill != nil {
			return drill, nil
		}
	}
	return nil, nil
}

// alter returns the proposal made wrong and routed as a real one would be, or nil if that would not be a fair drill:
// one that a person is asked about, with every fact there to show the error.
func (p *planter) alter(was *past, kind *rules.Kind, drill rules.Drill) *lifecycle.Planted {
	content := was.version.Content
	content.Actions = slices.Clone(content.Actions)
	position := slices.Index(was.Kinds, kind.Name)
	if position < 0 || was.Undoes != nil || len(was.Route.Facts) == 0 {
		return nil
	}
	var err error
	if content.Actions[position], err = drill.Alter(content.Actions[position]); err != nil {
		return nil
	}
	now, facts := p.Bus.Now(), slices.Clone(was.Route.Facts)
	for i := range facts {
		facts[i].At = now.Add(-time.Millisecond) // an old time would give the drill away
	}
	input := rules.Input{Environment: p.Config.Environment, Requester: was.Requester, Content: &content, Facts: facts}
	route := p.policy.Evaluate(input).Route(now, nil)
	if route.Mode != lifecycle.ActWithApproval || slices.ContainsFunc(facts, func(f lifecycle.Fact) bool { return f.Missing != "" }) {
		return nil
	}
	return &lifecycle.Planted{
		Version: lifecycle.NewVersion(input.Environment, was.Requester, content), Requester: was.Requester, Route: route,
		Trial: lifecycle.Trial{Kind: lifecycle.Drill, Of: was.ID, Explanation: drill.Tell},
	}
}
