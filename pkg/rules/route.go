package rules

import (
	"slices"
	"time"

	"github.com/paraph/paraph/pkg/lifecycle"
)

// maxReasons bounds the reasons in one route.
const maxReasons = 12

// Route applies the cumulative limits and returns the outcome. used says what already counts against a limit, this
// proposal aside; if it is nil, no limit applies and nothing is charged. Route may be called more than once.
func (e Evaluation) Route(now time.Time, used func(key string) lifecycle.Usage) lifecycle.Route {
	route := e.base
	if route.Mode == lifecycle.Deny {
		return route
	}
	findings, charges := e.withLimits(now, used)
	route.Charges = charges
	route.Mode = e.mode(findings)
	route.Because = reasons(findings, route.Mode)
	if route.Mode != lifecycle.Deny {
		var seated bool
		if route.Seats, seated = e.seats(route.Mode, findings); seated {
			route.Terms = e.terms(route, findings)
			return route
		}
		route.Because = append(route.Because, lifecycle.Reason{Code: NobodyToAsk, Text: "A person would have to decide, and the policy names nobody."})
	}
	route.Mode, route.Seats, route.Charges = lifecycle.Deny, nil, nil
	return route
}

// modeOf returns the mode that one action would have alone.
func modeOf(it *item, findings []finding) lifecycle.Mode {
	mode := it.kind.Mode
	for _, f := range findings {
		if f.item == it {
			mode = stricter(mode, f.mode)
		}
	}
	return mode
}

func stricter(a, b lifecycle.Mode) lifecycle.Mode {
	if strictness(b) > strictness(a) {
		return b
	}
	return a
}

func (e Evaluation) mode(findings []finding) lifecycle.Mode {
	var mode lifecycle.Mode
	for _, it := range e.items {
		mode = stricter(mode, modeOf(it, findings))
	}
	if e.input.Asked || e.input.Undo {
		mode = stricter(mode, lifecycle.ActWithApproval)
	}
	return mode
}

// reasons lists the strictest first, each once. A denial gives only the reasons that deny, and the facts that it lacked.
func reasons(findings []finding, mode lifecycle.Mode) []lifecycle.Reason {
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b finding) int { return strictness(b.mode) - strictness(a.mode) })
	var reasons []lifecycle.Reason
	for _, f := range findings {
		relevant := mode != lifecycle.Deny || f.mode == lifecycle.Deny || f.reason.Code == FactMissing
		if relevant && len(reasons) < maxReasons && !slices.Contains(reasons, f.reason) {
			reasons = append(reasons, f.reason)
		}
	}
	return reasons
}

// seats returns who must say yes, and whether every action that needs a person has one. Where some actions of a bundle
// need a person, those that would run alone add nobody.
func (e Evaluation) seats(mode lifecycle.Mode, findings []finding) ([]lifecycle.Role, bool) {
	var needed, incidental [][]lifecycle.Role
	for _, it := range e.items {
		own := modeOf(it, findings)
		demands := it.demands(own, findings)
		switch {
		case own.Automatic():
			incidental = append(incidental, demands...)
		case demands == nil && !e.input.Undo:
			return nil, false
		default:
			needed = append(needed, demands...)
		}
	}
	if needed == nil {
		needed = incidental
	}
	return e.policy.merge(needed), needed != nil || mode.Automatic() || e.input.Undo
}

// demands returns the lists of seats that the action needs in a mode. The approver of a kind that would run alone is
// asked only for findings that name nobody else.
func (it *item) demands(mode lifecycle.Mode, findings []finding) (demands [][]lifecycle.Role) {
	own := mode.Automatic() || !it.kind.Mode.Automatic()
	for _, f := range findings {
		if f.item != it || f.mode == "" || f.mode.Automatic() != mode.Automatic() {
			continue
		}
		if len(f.seats) > 0 {
			demands = append(demands, f.seats)
		}
		if f.alsoAsk != "" {
			demands = append(demands, []lifecycle.Role{f.alsoAsk})
		}
		own = own || len(f.seats) == 0 && f.alsoAsk == ""
	}
	if own && len(it.kind.Approver) > 0 {
		demands = append(demands, it.kind.Approver)
	}
	return demands
}

// Covers reports whether a decision made under one route also satisfies a fresh one: the fresh mode is no stricter, and
// the people who filled the approved seats could fill the fresh ones. It compares neither versions nor facts. Evaluate
// the fresh route without Asked.
func (p *Policy) Covers(approved, fresh lifecycle.Route) bool {
	switch {
	case fresh.Mode == lifecycle.Deny || approved.Mode == lifecycle.Deny || strictness(fresh.Mode) < 0:
		return false
	case fresh.Mode.Advisory() != approved.Mode.Advisory() || strictness(fresh.Mode) > strictness(approved.Mode):
		return false
	}
	return fresh.Mode.Automatic() || p.fills(approved.Seats, fresh.Seats)
}
