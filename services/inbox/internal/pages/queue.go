package pages

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/web"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/inbox/internal/desk"
)

// A tab is one view of the queue, with what it says when it is empty.
type tab struct {
	view                   wire.View
	label, about           string
	icon, empty, whenEmpty string
}

var tabs = []tab{
	{wire.Pending, "Waiting", "These wait for your decision: the nearest deadline first, then the largest amount.",
		"done", "Nothing waits for you", "When an agent needs your decision, it appears here by itself."},
	{wire.Reported, "To acknowledge", "These were done automatically, or failed. Acknowledge them, or undo what should not have happened.",
		"bolt", "Nothing to acknowledge", "What policy lets run without asking is reported here afterwards."},
	{wire.Unsettled, "Outcome unknown", "The target gave no clear answer to these. Look there, then settle each one.",
		"done", "Every outcome is known", "If a call ends without a clear answer, it waits here for a person to settle it."},
	{wire.Elsewhere, "Elsewhere", "These are open, but wait for someone or something else.",
		"people", "Nothing is open elsewhere", "Proposals that wait for a colleague, an agent or a target appear here."},
}

// A queue is what the queue's page shows.
type queue struct {
	*wire.Queue
	tab    tab
	filter desk.Filter
	me     string
	now    time.Time
	// seq is a point in the log that the page is at least as new as.
	seq           uint64
	kinds, agents []string
	trials        string
	name          func(person string) string
}

func (s pages) queue(v *web.Visit) error {
	query := v.URL.Query()
	if since, err := strconv.ParseUint(query.Get("since"), 10, 63); err == nil {
		ctx, cancel := s.Poll(v.Context(), longPoll)
		_ = s.Bus.WaitSeq(ctx, since+1) // without news, the ages on the page still move on
		cancel()
	}
	q := &queue{me: v.Person.ID, now: s.Bus.Now(), seq: s.Bus.Seq(), agents: s.agents(), name: s.name, filter: desk.Filter{
		View: cmp.Or(wire.View(query.Get("view")), wire.Pending), Kind: action.Kind(query.Get("kind")),
		Agent: query.Get("agent"), Text: query.Get("q"), After: query.Get("after"),
	}}
	policy, err := s.Policy()
	if err != nil {
		return err
	}
	if q.Queue, err = s.Queue(v.Context(), v.Person, q.filter); err != nil {
		return err
	}
	q.tab = tabs[slices.IndexFunc(tabs, func(t tab) bool { return t.view == q.filter.View })]
	q.kinds, q.trials = kindsOf(policy), trialsOf(policy.Kinds())
	title := "Inbox"
	if n := q.Counts[wire.Pending]; n > 0 {
		title = "(" + strconv.Itoa(n) + ") Inbox"
	}
	return v.Render(web.Page{Title: title, Section: web.Inbox}, queuePage(q))
}

// next opens the first proposal that the person is free to decide.
func (s pages) next(v *web.Visit) error {
	q, err := s.Queue(v.Context(), v.Person, desk.Filter{View: wire.Pending})
	if err != nil {
		return err
	}
	for _, item := range q.Items {
		if item.Holder == "" || item.Holder == v.Person.ID {
			return v.Redirect(pathOf(item.ID))
		}
	}
	return v.Redirect(string(web.Inbox))
}

func (q *queue) filtered() bool {
	return q.filter.Text != "" || q.filter.Kind != "" || q.filter.Agent != ""
}

// link returns the address of this page with some parameters changed, given as names and values in turn.
func (q *queue) link(changes ...string) string {
	f := q.filter
	return web.Address(web.Inbox, slices.Concat(
		[]string{"view", string(f.View), "q", f.Text, "kind", string(f.Kind), "agent", f.Agent, "after", f.After}, changes)...)
}

func (s pages) agents() (ids []string) {
	for _, agent := range s.Config.Agents {
		ids = append(ids, agent.ID)
	}
	return ids
}

func kindsOf(policy *rules.Policy) (names []string) {
	for _, kind := range policy.Kinds() {
		names = append(names, string(kind.Name))
	}
	return names
}

// name returns how a person is called.
func (s pages) name(id string) string {
	if person := s.Person(id); person != nil {
		return person.Person().Label()
	}
	return id
}

// trialsOf tells approvers of the drills and second reviews among these kinds, if there are any.
func trialsOf(kinds []*rules.Kind) string {
	const drill, second = "drills, altered on purpose to be wrong", "second reviews of what is already decided"
	drills := slices.ContainsFunc(kinds, func(k *rules.Kind) bool { return *k.DrillRate > 0 && len(k.Drills) > 0 })
	seconds := slices.ContainsFunc(kinds, func(k *rules.Kind) bool { return *k.SecondReview > 0 })
	what := map[[2]bool]string{{true, false}: drill, {false, true}: second, {true, true}: drill + ", or " + second}[[2]bool{drills, seconds}]
	if what == "" {
		return ""
	}
	return "Some items are " + what + ". They look like any other and never run. You are told right after you decide."
}

// urgency returns the tone of a deadline.
func urgency(deadline, now time.Time) string {
	switch left := deadline.Sub(now); {
	case left <= 0:
		return "bad"
	case left < time.Hour:
		return "warn"
	}
	return ""
}

// statuses has each status in the approver's words, and its tone.
var statuses = map[lifecycle.Status]struct{ label, tone string }{
	lifecycle.StatusProposed: {"Being checked", "info"}, lifecycle.StatusPending: {"Waiting", "info"},
	lifecycle.StatusReturned: {"Returned", "warn"}, lifecycle.StatusApproved: {"Approved", "good"},
	lifecycle.StatusExecuting: {"Running", "info"}, lifecycle.StatusUnknown: {"Outcome unknown", "warn"},
	lifecycle.StatusExecuted: {"Done", "good"}, lifecycle.StatusFailed: {"Failed", "bad"},
	lifecycle.StatusPartial: {"Partly done", "bad"}, lifecycle.StatusUndone: {"Undone", ""},
	lifecycle.StatusAccepted: {"Accepted", "good"}, lifecycle.StatusRejected: {"Rejected", "bad"},
	lifecycle.StatusDenied: {"Denied by policy", "bad"}, lifecycle.StatusExpired: {"Expired", ""},
	lifecycle.StatusWithdrawn: {"Withdrawn", ""},
}

// modes has each mode in the approver's words, and its icon.
var modes = map[lifecycle.Mode]struct{ label, icon string }{
	lifecycle.Draft: {"Draft", "edit"}, lifecycle.Recommend: {"Recommendation", "info"},
	lifecycle.ActWithApproval: {"Approval", "done"}, lifecycle.ActAndReport: {"Automatic", "bolt"},
	lifecycle.Allow: {"Automatic", "bolt"}, lifecycle.Deny: {"Not allowed", "stop"}, "": {"New", "clock"},
}
