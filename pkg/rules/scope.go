package rules

import (
	"errors"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/expr"
	"github.com/paraph/paraph/pkg/money"
)

// An item is one action while its proposal is evaluated.
type item struct {
	kind   *Kind
	values action.Values
	// amount has no currency if the kind declares none, or if it could not be read.
	amount  money.Amount
	subject string
	// args and facts are decoded when first needed.
	args  any
	facts map[string]any
}

func (it *item) decodedArgs() any {
	if it.args == nil {
		it.args = decode(it.values.Args)
	}
	return it.args
}

func (it *item) decodedFacts() any {
	if it.facts == nil {
		it.facts = make(map[string]any, len(it.values.Facts))
		for name, value := range it.values.Facts {
			it.facts[name] = decode(value)
		}
	}
	return it.facts
}

// decode returns an error as the value, so that it fails only the rules that read it.
func decode(data []byte) any {
	value, err := expr.Decode(data)
	if err != nil {
		return errors.New("a value is not valid JSON")
	}
	return value
}

var errNoAmount = errors.New("the amount is not known")

// A scope gives CEL its variables for one action at a time. All actions of a proposal share its budget.
type scope struct {
	expr.Scope
	input  *Input
	items  []*item
	totals []money.Amount
	// partial is set if the totals lack an amount that could not be read.
	partial bool
	// current is the action whose rules are evaluated.
	current *item
	// claims and actions are built when first needed.
	claims  map[string]any
	actions []any
}

func (s *scope) variable(name string) any {
	switch name {
	case "args":
		return s.current.decodedArgs()
	case "facts":
		return s.current.decodedFacts()
	case "env":
		return s.input.Environment
	case "requester":
		return map[string]any{"agent": s.input.Requester.Agent, "on_behalf_of": s.input.Requester.OnBehalfOf}
	case "claims":
		return s.claimed()
	case "actions":
		return s.bundle()
	}
	for _, total := range s.totals {
		switch {
		case total.Currency != s.current.amount.Currency:
		case name == "currency":
			return total.Currency
		case !s.partial:
			return total.Value
		}
	}
	return errNoAmount
}

func (s *scope) claimed() any {
	if s.claims == nil {
		claims := s.input.Content.Claims
		evidence := make([]any, len(claims.Evidence))
		for i, e := range claims.Evidence {
			evidence[i] = map[string]any{"source": e.Source, "text": e.Text}
		}
		s.claims = map[string]any{
			"evidence": evidence, "flags": claims.Flags, "confidence": string(claims.Confidence), "recommendation": claims.Recommendation,
		}
	}
	return s.claims
}

func (s *scope) bundle() any {
	if s.actions == nil {
		for _, it := range s.items {
			s.actions = append(s.actions, map[string]any{"kind": string(it.kind.Name), "args": it.decodedArgs()})
		}
	}
	return s.actions
}
