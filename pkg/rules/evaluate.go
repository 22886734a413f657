package rules

import (
	"errors"
	"fmt"
	"slices"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
)

// An Input is all that the rules may look at.
type Input struct {
	Environment string
	Requester   action.Requester
	Content     *lifecycle.Content
	Facts       []lifecycle.Fact
	// Asked rules out the automatic modes. If there is nobody to ask, the proposal is denied.
	Asked bool
	// Undo marks a person's undo. It needs approval and counts against no limit. If neither the kind nor a rule names
	// an approver, the route has no seats.
	Undo bool
}

// An Evaluation is the outcome of the rules, before cumulative limits. It is immutable.
type Evaluation struct {
	policy *Policy
	input  Input
	items  []*item
	// base has the fields of the route that no rule or limit changes.
	base     lifecycle.Route
	findings []finding
	meters   []meter
}

// A finding is something that tightens the route of one action.
type finding struct {
	item *item
	// by is the rule or limit, if the finding comes from one.
	by     *Consequence
	reason lifecycle.Reason
	mode   lifecycle.Mode
	// seats is empty where the kind's own approvers are meant.
	seats []lifecycle.Role
	// alsoAsk is the role that decides what could not be checked.
	alsoAsk lifecycle.Role
	Friction
}

// Evaluate applies the rules to a proposal. It does no I/O, and whatever goes wrong makes the outcome stricter.
func (p *Policy) Evaluate(in Input) Evaluation {
	actions := in.Content.Actions
	e := Evaluation{policy: p, input: in, base: lifecycle.Route{
		Version:  p.Version(action.Kinds(actions)),
		Title:    joinTitles(p.Titles(actions, in.Facts)),
		Subjects: make([]lifecycle.Subject, len(actions)),
		Facts:    in.Facts,
	}}
	for i, a := range actions {
		e.base.Subjects[i].Kind = a.Kind
		k, known := p.Kind(a.Kind)
		e.base.Terms.Sensitive = e.base.Terms.Sensitive || !known || k.terms.Sensitive
	}
	items, refusal := p.admit(actions)
	if refusal != nil {
		e.base.Mode, e.base.Because = lifecycle.Deny, []lifecycle.Reason{*refusal}
		return e
	}
	e.items = items
	s := &scope{input: &in, items: items}
	s.Value = s.variable
	for i, it := range items {
		it.values.Facts = lifecycle.FactValues(in.Facts, i)
		it.subject = it.kind.subject(it.values)
		e.base.Subjects[i].Name = it.subject
		if !it.kind.Mode.Advisory() {
			e.base.Targets = append(e.base.Targets, it.kind.Run.Target)
		}
		if e.forbidden(it) {
			return e
		}
		e.checkFacts(it)
		e.readAmount(it, s)
	}
	if !slices.ContainsFunc(items, func(it *item) bool { return it.kind.secretAmount }) {
		e.base.Amounts = s.totals
	}
	for _, it := range items {
		s.current = it
		for _, rule := range it.kind.Rules {
			if applies, err := rule.applies(s); applies || err != nil {
				e.findings = append(e.findings, rule.finding(it, err, rule.explanation(s.totals)))
			}
		}
		e.addMeters(it)
	}
	return e
}

// Asked returns the evaluation as if Input.Asked had been as given. It runs no rule again.
func (e Evaluation) Asked(asked bool) Evaluation {
	e.input.Asked = asked
	return e
}

func (e *Evaluation) find(it *item, mode lifecycle.Mode, code string, line int, format string, args ...any) {
	reason := lifecycle.Reason{Code: code, Line: line, Text: fmt.Sprintf(format, args...)}
	e.findings = append(e.findings, finding{item: it, mode: mode, reason: reason})
}

// forbidden denies a kind that agents may never propose.
func (e *Evaluation) forbidden(it *item) bool {
	k := it.kind
	if k.Mode != lifecycle.Deny && (!k.OnlyAsUndo || e.input.Undo) {
		return false
	}
	e.base.Mode, e.base.Targets = lifecycle.Deny, nil
	e.base.Because = []lifecycle.Reason{{Code: NeverAllowed, Line: k.Place.Line(), Text: fmt.Sprintf("The policy never lets an agent do %s.", k.Name)}}
	return true
}

func (e *Evaluation) checkFacts(it *item) {
	k := it.kind
	for _, name := range k.facts {
		if it.values.Facts[name] == nil {
			e.find(it, lifecycle.ActWithApproval, FactMissing, k.Facts[name].Place.Line(), "Paraph could not read the fact %s.", name)
		}
	}
	if name := it.lacks(true); name != "" {
		e.find(it, lifecycle.Deny, FactMissing, k.Place.At("run").Line(), "The call cannot be made without %s.", name)
	}
}

func (e *Evaluation) readAmount(it *item, s *scope) {
	if it.kind.Amount == nil {
		return
	}
	var err error
	s.current = it
	if it.amount, err = it.kind.Amount.of(&s.Scope); err != nil {
		e.find(it, lifecycle.ActWithApproval, AmountUnknown, it.kind.Place.At("amount").Line(), "The amount could not be read: %v.", err)
		s.partial = true
		return
	}
	s.totals = addTo(s.totals, it.amount)
}

// applies answers no if either condition does, even if the other cannot be checked.
func (r *Rule) applies(s *scope) (bool, error) {
	var unsure error
	if r.Above != nil {
		passed, err := s.current.passes(r.Above, s.totals)
		switch {
		case err != nil || passed:
			unsure = err
		case s.partial:
			unsure = errNoAmount
		default:
			return false, nil
		}
	}
	if r.when != nil {
		if holds, err := r.when.Bool(&s.Scope); err != nil || !holds {
			return false, err
		}
	}
	return unsure == nil, unsure
}

func (it *item) passes(line Thresholds, totals []money.Amount) (bool, error) {
	if it.amount.Currency == "" {
		return false, errNoAmount
	}
	return line.passedBy(totals)
}

// explanation is the text of a rule whose owner wrote none.
func (r *Rule) explanation(totals []money.Amount) string {
	if r.Text != "" || r.Above == nil {
		return ""
	}
	if len(totals) != 1 {
		return "Taken together, the amounts are above " + r.Above.String() + "."
	}
	line, _ := r.Above.in(totals[0].Currency)
	return "The amount is above " + money.Amount{Value: line, Currency: totals[0].Currency}.String() + "."
}

// finding returns what follows when a rule or limit applies, or cannot be checked for the given cause.
func (q *Consequence) finding(it *item, unsure error, explanation string) finding {
	f := finding{item: it, by: q, mode: q.Mode, seats: q.Approver, Friction: q.Friction}
	f.reason = lifecycle.Reason{Code: q.Because, Line: q.Place.Line(), Text: explanation}
	if unsure == nil {
		if q.Text != "" {
			f.reason.Text = fill(q.Text, it.values)
		}
		return f
	}
	f.reason.Code, f.reason.Text = Undecidable, fmt.Sprintf("%s could not be checked: %v.", q.Because, unsure)
	if _, ok := errors.AsType[unlistedCurrency](unsure); ok {
		f.reason.Code = UnlistedCurrency
	}
	if q.IfUnsure != "" || q.Mode != lifecycle.Deny {
		f.mode = lifecycle.ActWithApproval
	}
	f.alsoAsk = q.IfUnsure
	return f
}
