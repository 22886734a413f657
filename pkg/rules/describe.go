package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// A Summary is one kind in words.
type Summary struct {
	Kind  action.Kind `json:"kind"`
	Title string      `json:"title,omitempty"`
	// Rows has the usual case first, then a row for each rule and each limit.
	Rows []Row `json:"rows"`
	// Notes tell of the undo, the deadline, and who agreed the mode.
	Notes  []string `json:"notes,omitempty"`
	Agreed *Agreed  `json:"agreed,omitempty"`
}

// A Row is one line of the policy's table.
type Row struct {
	Line    int            `json:"line"`
	When    string         `json:"when"`
	Mode    lifecycle.Mode `json:"mode"`
	Who     string         `json:"who,omitempty"`
	Because string         `json:"because,omitempty"`
}

// Table returns the policy in words, in the file's order.
func (p *Policy) Table() []Summary {
	table := make([]Summary, len(p.kinds))
	for i, k := range p.kinds {
		usual := Row{Line: k.Place.Line(), When: "usually", Mode: k.Mode, Who: People(k.Approver)}
		if k.OnlyAsUndo {
			usual.When, usual.Who = "only as an undo", cmp.Or(usual.Who, "the person who undoes")
		} else if len(k.consequences()) == 0 {
			usual.When = "always"
		}
		rows := []Row{usual}
		for _, rule := range k.Rules {
			rows = append(rows, p.row(k, &rule.Consequence, rule.Condition()))
		}
		for _, limit := range k.Limits {
			rows = append(rows, p.row(k, &limit.Consequence, limit.Condition()))
		}
		table[i] = Summary{Kind: k.Name, Title: k.Title, Rows: rows, Notes: k.notes(), Agreed: k.Agreed}
	}
	return table
}

// row gives the outcome of a rule or limit that applies alone.
func (p *Policy) row(k *Kind, q *Consequence, when string) Row {
	mode, seats := p.alone(k, q)
	return Row{Line: q.Place.Line(), When: when, Mode: mode, Who: People(seats), Because: q.Because}
}

func (p *Policy) alone(k *Kind, q *Consequence) (lifecycle.Mode, []lifecycle.Role) {
	it := &item{kind: k}
	findings := []finding{q.finding(it, nil, "")}
	mode := modeOf(it, findings)
	if mode == lifecycle.Deny {
		return mode, nil
	}
	return mode, p.merge(it.demands(mode, findings))
}

// Condition says when the rule applies, on one line.
func (r *Rule) Condition() string {
	var parts []string
	if r.Above != nil {
		parts = append(parts, "the amount is above "+r.Above.String())
	}
	if r.When != "" {
		parts = append(parts, strings.Join(strings.Fields(r.When), " "))
	}
	return strings.Join(parts, ", and ")
}

// People says who fills the seats, as in "2 × LEAD and LEGAL".
func People(seats []lifecycle.Role) string {
	var parts []string
	for i, role := range seats {
		switch count := len(slices.DeleteFunc(slices.Clone(seats), func(r lifecycle.Role) bool { return r != role })); {
		case slices.Index(seats, role) < i:
		case count > 1:
			parts = append(parts, fmt.Sprintf("%d × %s", count, role))
		default:
			parts = append(parts, string(role))
		}
	}
	return strings.Join(parts, " and ")
}

func (k *Kind) notes() (notes []string) {
	t := k.terms
	if t.Undo > 0 {
		notes = append(notes, fmt.Sprintf("Can be undone within %s, by %s.", t.Undo, k.Undo.Kind))
	}
	asks := strictness(k.Mode) == strictness(lifecycle.ActWithApproval) || len(k.consequences()) > 0
	switch {
	case t.Deadline == 0 || !asks || k.OnlyAsUndo:
	case t.EscalateTo != "" && t.Expire:
		notes = append(notes, fmt.Sprintf("After %s, %s may decide too. After as long again it expires.", t.Deadline, t.EscalateTo))
	case t.EscalateTo != "":
		notes = append(notes, fmt.Sprintf("After %s, %s may decide too.", t.Deadline, t.EscalateTo))
	case t.Expire:
		notes = append(notes, fmt.Sprintf("Expires if nobody decides within %s.", t.Deadline))
	default:
		notes = append(notes, fmt.Sprintf("Due within %s, and waits on after that.", t.Deadline))
	}
	if a := k.Agreed; a != nil {
		notes = append(notes, a.String())
	}
	return notes
}

func (a *Agreed) String() string {
	text := "Agreed by " + a.By
	if a.On != "" {
		text += " on " + a.On
	}
	return strings.TrimSpace(text + ". " + a.Why)
}

func (e *Effect) String() string {
	var parts []string
	for _, trait := range []struct {
		answer  *bool
		yes, no string
	}{
		{e.ChangesSystem, "changes a system", "changes no system"},
		{e.LeavesCompany, "leaves the company", "stays inside"},
		{e.Reversible, "is reversible", "is not reversible"},
	} {
		if is(trait.answer) {
			parts = append(parts, trait.yes)
		} else if trait.answer != nil {
			parts = append(parts, trait.no)
		}
	}
	return strings.Join(parts, ", ")
}

func is(answer *bool) bool { return answer != nil && *answer }
