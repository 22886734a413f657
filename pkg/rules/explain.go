package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/visible"
)

// A Step is what one line of the policy made of one action.
type Step struct {
	Action int `json:"action"`
	Line   int `json:"line"`
	// Applies is set where the line bears on the outcome.
	Applies bool   `json:"applies"`
	Text    string `json:"text"`
}

// Explain goes through the lines that Route would use, those that do not apply included. It has no steps for a proposal
// that is refused before any rule is read. It may quote sensitive amounts.
func (e Evaluation) Explain(now time.Time, used func(key string) lifecycle.Usage) (steps []Step) {
	if e.base.Mode == lifecycle.Deny {
		return nil
	}
	findings, _ := e.withLimits(now, used)
	for i, it := range e.items {
		k := it.kind
		add := func(line int, applies bool, text string) {
			steps = append(steps, Step{i, line, applies, visible.Line(text)})
		}
		add(k.Place.Line(), true, k.start())
		for _, f := range findings {
			if f.item == it && f.by == nil {
				add(f.reason.Line, true, f.reason.Text)
			}
		}
		if it.amount.Currency != "" {
			add(k.Place.At("amount").Line(), true, e.describeAmount(it))
		}
		check := func(q *Consequence, condition string) {
			found := slices.IndexFunc(findings, func(f finding) bool { return f.item == it && f.by == q })
			if found < 0 {
				add(q.Place.Line(), false, "no: "+condition)
			} else {
				add(q.Place.Line(), true, findings[found].describe(condition))
			}
		}
		for _, rule := range k.Rules {
			check(&rule.Consequence, rule.Condition())
		}
		for _, limit := range k.Limits {
			check(&limit.Consequence, limit.Condition())
		}
	}
	return steps
}

func (k *Kind) start() string {
	text := fmt.Sprintf("%s starts as %s", k.Name, k.Mode)
	if k.Effect != nil && !k.Place.Has("mode") {
		text += " (it " + k.Effect.String() + ")"
	}
	if len(k.Approver) > 0 {
		text += ", with " + People(k.Approver)
	}
	return text
}

func (e Evaluation) describeAmount(it *item) string {
	text := "the amount is " + it.amount.String()
	if total := e.total(it.amount.Currency); total.Value.Cmp(it.amount.Value) != 0 {
		text += ", and the bundle's sum, which counts, is " + total.String()
	}
	return text
}

func (f finding) describe(condition string) string {
	text := "yes: " + condition
	if f.reason.Code != f.by.Because {
		text = f.reason.Text + " It counts as yes"
	}
	people := f.seats
	if f.alsoAsk != "" {
		people = append(slices.Clip(people), f.alsoAsk)
	}
	switch {
	case len(people) > 0:
		return text + " → " + People(people)
	case f.mode != "":
		return text + " → " + string(f.mode)
	}
	return text
}
