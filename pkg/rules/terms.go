package rules

import (
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
	"github.com/paraph/paraph/pkg/visible"
)

func (e Evaluation) terms(route lifecycle.Route, findings []finding) lifecycle.Terms {
	terms := e.items[0].kind.terms
	for _, it := range e.items[1:] {
		terms = together(terms, it.kind.terms)
	}
	if e.input.Undo {
		terms.Undo = 0
	}
	if terms.EscalateTo != "" && !e.policy.mayEscalate(terms.EscalateTo, findings) {
		terms.EscalateTo = ""
	}
	if route.Mode.Automatic() {
		terms.Deadline, terms.Remind, terms.Expire, terms.EscalateTo = 0, 0, false, ""
		return terms
	}
	for _, it := range e.items {
		e.addFriction(&terms, it, it.kind.Friction)
	}
	for _, f := range findings {
		e.addFriction(&terms, f.item, f.Friction)
	}
	return terms
}

// mayEscalate reports whether a role may stand in for every seat. It may for a kind's own approver, but for a role that
// a rule added only if it includes that role: waiting must never lower the bar.
func (p *Policy) mayEscalate(to lifecycle.Role, findings []finding) bool {
	for _, f := range findings {
		for _, role := range append(slices.Clip(f.seats), f.alsoAsk) {
			if role != "" && !f.mode.Automatic() && !slices.Contains(f.item.kind.Approver, role) && !p.serves(to, role) {
				return false
			}
		}
	}
	return true
}

func (e Evaluation) addFriction(terms *lifecycle.Terms, it *item, f Friction) {
	terms.HideAdvice = terms.HideAdvice || f.HideAdvice
	for _, name := range f.Retype {
		retype := lifecycle.Retype{Label: name}
		switch {
		case name == "amount" && it.kind.Amount != nil:
			if currency := it.amount.Currency; currency != "" {
				retype = lifecycle.Retype{Label: "amount in " + currency, Value: e.total(currency).Value.String()}
			}
		case name == "subject" && it.kind.Subject != "":
			retype.Value = it.subject
		default:
			retype.Value, _ = whole("{"+name+"}", it.values)
		}
		typable := retype.Value != "" && retype.Value != "{"+name+"}" && len(retype.Value) <= longestTitle && !strings.ContainsFunc(retype.Value, visible.Hidden)
		if !typable {
			// The friction must not vanish because the agent chose an awkward value.
			retype = lifecycle.Retype{Label: "kind of action", Value: string(it.kind.Name)}
		}
		if !slices.Contains(terms.Retype, retype) {
			terms.Retype = append(terms.Retype, retype)
		}
	}
}

// total returns the sum of the actions' amounts in a currency.
func (e Evaluation) total(currency string) money.Amount {
	total := money.Amount{Currency: currency}
	for _, it := range e.items {
		if it.amount.Currency == currency {
			total.Value = total.Value.Add(it.amount.Value)
		}
	}
	return total
}
