package rehearse

import (
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/auditlog"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/rules"
)

// A Replay routes past proposals under a draft policy. Each counts once, as its agent first sent it, with the facts that
// were read then. Undos, drills and second reviews do not count. Its memory follows the proposals that were open at one
// time, and the overrides that it reports.
type Replay struct {
	draft *rules.Policy
	// Since leaves earlier proposals out of the report. They still count against limits.
	Since  time.Time
	ledger *ledger
	// unrouted has the proposals that policy has not answered yet, and open those whose outcome still matters.
	unrouted map[lifecycle.ID]*lifecycle.Proposed
	open     map[lifecycle.ID]*past
	tally    tally
}

// A past is a routed proposal, as the draft sees it.
type past struct {
	route lifecycle.Route
	// counted is false for a proposal that is left out of the report.
	counted bool
}

// NewReplay starts a replay.
func NewReplay(draft *rules.Policy) *Replay {
	return &Replay{
		draft: draft, ledger: newLedger(), tally: newTally(),
		unrouted: map[lifecycle.ID]*lifecycle.Proposed{}, open: map[lifecycle.ID]*past{},
	}
}

// ReadExport adds every event of an audit export. It fails if the export is damaged or cut short, and checks no
// signature.
func (r *Replay) ReadExport(export io.Reader) error {
	_, err := auditlog.ReadExport(export, func(entry auditlog.Entry) error {
		if entry.Event == nil {
			return nil
		}
		e, err := bus.Decode(entry.N, entry.Event)
		if err == nil {
			r.Add(e)
		}
		return err
	})
	return err
}

// Add takes the next event. Events must come in the log's order.
func (r *Replay) Add(e *lifecycle.Event) {
	if e.Time.After(r.ledger.now) {
		r.ledger.now = e.Time
	}
	switch data := e.Data.(type) {
	case *lifecycle.Proposed:
		r.unrouted[e.Proposal] = data
	case *lifecycle.Routed:
		r.routed(e, &data.Route, len(data.Earlier) > 0)
	case *lifecycle.Denied:
		if !r.routed(e, &data.Route, false) {
			r.ended(e.Proposal, false)
		}
	case *lifecycle.Edited:
		r.overridden(e, "edited", "")
	case *lifecycle.Returned:
		r.overridden(e, string(data.Verdict), data.Reason)
	case *lifecycle.Rejected:
		r.overridden(e, string(data.Verdict), data.Reason)
		r.ended(e.Proposal, false)
	case *lifecycle.Expired, *lifecycle.Withdrawn:
		r.ended(e.Proposal, false)
	default:
		switch status := e.Status(); {
		case status == lifecycle.StatusFailed && r.open[e.Proposal] != nil:
			r.ledger.release(r.open[e.Proposal].route.Charges)
			delete(r.open, e.Proposal)
		case status != "" && !status.Open():
			r.ended(e.Proposal, true)
		}
	}
}

// routed compares policy's first answer with the draft's, and reports whether this was the first.
func (r *Replay) routed(e *lifecycle.Event, then *lifecycle.Route, rejectedBefore bool) bool {
	proposed := r.unrouted[e.Proposal]
	if proposed == nil {
		return false
	}
	delete(r.unrouted, e.Proposal)
	counted := !e.Time.Before(r.Since)
	now := *then
	// The memory of rejections denies under any policy.
	if !slices.ContainsFunc(codesOf(now), func(code string) bool { return code == "ALREADY_REJECTED" || code == "REJECTED_TOO_OFTEN" }) {
		now = r.draft.Evaluate(rules.Input{
			Environment: proposed.Environment, Requester: proposed.Requester, Content: &proposed.Content,
			Facts: r.facts(proposed.Actions, then.Facts), Asked: rejectedBefore,
		}).Route(r.ledger.now, r.ledger.used)
	}
	r.ledger.charge(now.Charges)
	if counted {
		counted = r.tally.add(proposed.Actions[0].Kind, e.Time, then, &now)
	}
	if then.Mode != lifecycle.Deny && (len(now.Charges) > 0 || now.Mode.Automatic() && !then.Mode.Automatic()) {
		now.Facts = nil
		r.open[e.Proposal] = &past{route: now, counted: counted}
	}
	return true
}

func (r *Replay) facts(actions []action.Action, recorded []lifecycle.Fact) []lifecycle.Fact {
	answers := make([]map[string]jsontext.Value, len(actions))
	for i := range actions {
		answers[i] = lifecycle.FactValues(recorded, i)
	}
	return r.draft.Given(actions, answers, r.ledger.now)
}

// overridden reports the first override of a proposal that the draft would let run alone.
func (r *Replay) overridden(e *lifecycle.Event, outcome, reason string) {
	if p := r.open[e.Proposal]; p != nil && p.counted && p.route.Mode.Automatic() {
		p.counted = false
		r.tally.report.Missed = append(r.tally.report.Missed, Missed{
			Proposal: e.Proposal, At: e.Time, Kind: p.route.Subjects[0].Kind, Title: p.route.Title, Amounts: p.route.Amounts,
			Outcome: outcome, Reason: reason,
		})
	}
}

// ended forgets a proposal. One that came to nothing frees its share of the limits, unless the draft would have run it.
func (r *Replay) ended(id lifecycle.ID, tookEffect bool) {
	if p := r.open[id]; p != nil && !tookEffect && !p.route.Mode.Automatic() {
		r.ledger.release(p.route.Charges)
	}
	delete(r.open, id)
	delete(r.unrouted, id)
}
