package rehearse

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
	"github.com/paraph/paraph/pkg/rules"
)

// A Report says what a draft would have changed.
type Report struct {
	Proposals int       `json:"proposals"`
	From      time.Time `json:"from,omitzero"`
	To        time.Time `json:"to,omitzero"`
	// Changed counts the proposals that would have another mode or other approvers.
	Changed int       `json:"changed"`
	Changes []Change  `json:"changes"`
	Roles   []Prompts `json:"roles"`
	// Missed lists every proposal that a person rejected, returned or edited, and that would have run alone.
	Missed []Missed `json:"missed"`
	// Unclear counts the proposals for which the log lacks something that the draft reads. They are in no other figure
	// but Proposals.
	Unclear []Unclear `json:"unclear"`
}

// A Change counts the proposals of one kind that would move from one outcome to another. A bundle counts under its
// first kind.
type Change struct {
	Kind  action.Kind `json:"kind"`
	From  Outcome     `json:"from"`
	To    Outcome     `json:"to"`
	Count int         `json:"count"`
}

// An Outcome is a mode and, where a person is asked, who.
type Outcome struct {
	Mode lifecycle.Mode `json:"mode"`
	Who  string         `json:"who,omitempty"`
}

func (o Outcome) String() string {
	if o.Who == "" {
		return string(o.Mode)
	}
	return string(o.Mode) + " by " + o.Who
}

// Prompts counts how often a role was asked, and how often it would be. After is Before − Saved + Added.
type Prompts struct {
	Role   lifecycle.Role `json:"role"`
	Before int            `json:"before"`
	After  int            `json:"after"`
	Saved  int            `json:"saved"`
	Added  int            `json:"added"`
}

// Missed is a proposal that a person stopped or corrected.
type Missed struct {
	Proposal lifecycle.ID   `json:"proposal"`
	At       time.Time      `json:"at"`
	Kind     action.Kind    `json:"kind"`
	Title    string         `json:"title"`
	Amounts  []money.Amount `json:"amounts,omitempty"`
	// Outcome is rejected, returned or edited.
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
}

// Unclear counts the proposals of one kind that the draft cannot judge for one cause.
type Unclear struct {
	Kind  action.Kind `json:"kind"`
	Cause string      `json:"cause"`
	Count int         `json:"count"`
}

// A tally is a report in the making. The keys of its maps have no count.
type tally struct {
	report  Report
	changes map[Change]int
	unclear map[Unclear]int
	roles   map[lifecycle.Role]*Prompts
}

func newTally() tally {
	return tally{changes: map[Change]int{}, unclear: map[Unclear]int{}, roles: map[lifecycle.Role]*Prompts{}}
}

// add counts one proposal, and reports whether the draft could judge it.
func (t *tally) add(kind action.Kind, at time.Time, then, now *lifecycle.Route) bool {
	t.report.Proposals++
	t.report.From, t.report.To = cmp.Or(t.report.From, at), at
	if cause := doubt(now); cause != "" && doubt(then) == "" {
		t.unclear[Unclear{Kind: kind, Cause: cause}]++
		return false
	}
	before, after := asked(then), asked(now)
	if then.Mode != now.Mode || !slices.Equal(before, after) {
		t.report.Changed++
		t.changes[Change{Kind: kind, From: Outcome{then.Mode, rules.People(before)}, To: Outcome{now.Mode, rules.People(after)}}]++
	}
	for _, role := range before {
		t.role(role).Before++
		t.role(role).Saved++
	}
	for _, role := range after {
		t.role(role).After++
		if i := slices.Index(before, role); i >= 0 {
			before = slices.Delete(before, i, i+1)
			t.role(role).Saved--
		} else {
			t.role(role).Added++
		}
	}
	return true
}

func (t *tally) role(role lifecycle.Role) *Prompts {
	if t.roles[role] == nil {
		t.roles[role] = &Prompts{Role: role}
	}
	return t.roles[role]
}

// doubt returns the first thing that policy could not find out, if any.
func doubt(route *lifecycle.Route) string {
	for _, code := range []string{rules.FactMissing, rules.AmountUnknown, rules.Undecidable} {
		if i := slices.IndexFunc(route.Because, func(r lifecycle.Reason) bool { return r.Code == code }); i >= 0 {
			return route.Because[i].Text
		}
	}
	return ""
}

// asked returns a sorted copy of the seats that had to be filled.
func asked(route *lifecycle.Route) []lifecycle.Role {
	if route.Mode.Automatic() || route.Mode == lifecycle.Deny {
		return nil
	}
	return slices.Sorted(slices.Values(route.Seats))
}

// Report returns the figures for the events so far.
func (r *Replay) Report() Report {
	report := r.tally.report
	report.Missed = slices.Clone(report.Missed)
	for change, count := range r.tally.changes {
		change.Count = count
		report.Changes = append(report.Changes, change)
	}
	slices.SortFunc(report.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.From.String(), b.From.String()), cmp.Compare(a.To.String(), b.To.String()))
	})
	for unclear, count := range r.tally.unclear {
		unclear.Count = count
		report.Unclear = append(report.Unclear, unclear)
	}
	slices.SortFunc(report.Unclear, func(a, b Unclear) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Cause, b.Cause)) })
	for _, role := range slices.Sorted(maps.Keys(r.tally.roles)) {
		report.Roles = append(report.Roles, *r.tally.roles[role])
	}
	return report
}
