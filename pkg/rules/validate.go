package rules

import (
	"fmt"
	"strings"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/visible"
)

// The codes of the reasons that Paraph gives by itself.
const (
	UnknownKind      = "UNKNOWN_KIND"
	InvalidArguments = "INVALID_ARGUMENTS"
	CannotBundle     = "CANNOT_BE_BUNDLED"
	NeverAllowed     = "NEVER_ALLOWED"
	FactMissing      = "FACT_MISSING"
	AmountUnknown    = "AMOUNT_UNKNOWN"
	UnlistedCurrency = "UNLISTED_CURRENCY"
	Undecidable      = "CANNOT_BE_CHECKED"
	NobodyToAsk      = "NOBODY_TO_ASK"
)

// Validate checks that the kinds are known and may be bundled, and that the arguments fit their schemas and give the
// calls what they need. The error is a problem that quotes no sensitive value.
func (p *Policy) Validate(actions []action.Action) error {
	if _, refusal := p.admit(actions); refusal != nil {
		return problem.New(problem.Invalid, "%s", refusal.Text)
	}
	return nil
}

// admit pairs each action with its kind, or gives the reason why the proposal is invalid.
func (p *Policy) admit(actions []action.Action) ([]*item, *lifecycle.Reason) {
	if len(actions) == 0 {
		return nil, &lifecycle.Reason{Code: InvalidArguments, Text: "The proposal has no action."}
	}
	items := make([]*item, len(actions))
	for i, a := range actions {
		k, ok := p.Kind(a.Kind)
		if !ok {
			return nil, &lifecycle.Reason{Code: UnknownKind, Text: fmt.Sprintf("The policy has no kind of action %q.", visible.Cut(string(a.Kind), longestValue))}
		}
		if k.Mode.Advisory() && len(actions) > 1 {
			return nil, &lifecycle.Reason{Code: CannotBundle, Line: k.Place.Line(), Text: fmt.Sprintf("%s has the mode %s, so propose it alone.", k.Name, k.Mode)}
		}
		items[i] = &item{kind: k, values: action.Values{Args: a.Args}}
		if misfits := items[i].misfits(); misfits != "" {
			which := string(k.Name)
			if len(actions) > 1 {
				which = fmt.Sprintf("action %d (%s)", i+1, k.Name)
			}
			return nil, &lifecycle.Reason{Code: InvalidArguments, Line: k.Place.At("args").Line(), Text: fmt.Sprintf("The arguments of %s do not fit: %s.", which, misfits)}
		}
	}
	return items, nil
}

func (it *item) misfits() string {
	if it.values.Args.Kind() != '{' {
		return "they are not a JSON object"
	}
	if it.kind.schema != nil {
		if misfits := it.kind.misfits(it.decodedArgs()); misfits != "" {
			return misfits
		}
	}
	if name := it.lacks(false); name != "" {
		return name + " is missing"
	}
	return it.misspelt()
}

// lacks returns the first fact, or else argument, that the run needs and that is absent.
func (it *item) lacks(facts bool) string {
	for _, name := range it.kind.needs {
		if strings.HasPrefix(name, "facts.") != facts {
			continue
		}
		if _, ok := it.values.Lookup(name); !ok {
			return name
		}
	}
	return ""
}
