package wire

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/visible"
)

const maxKindLength = 128

// Canonical returns the one action, or the bundle, with canonical arguments. Absent arguments are an empty object.
func Canonical(kind action.Kind, args jsontext.Value, bundle []action.Action) ([]action.Action, error) {
	switch {
	case bundle == nil:
		bundle = []action.Action{{Kind: kind, Args: args}}
	case kind != "" || args != nil:
		return nil, problem.New(problem.Invalid, "Send either kind and args, or actions, not both.")
	case len(bundle) == 0 || len(bundle) > action.MaxActions:
		return nil, problem.New(problem.Invalid, "A bundle has 1 to %d actions, and this has %d.", action.MaxActions, len(bundle))
	}
	actions, size := make([]action.Action, len(bundle)), 0
	for i, a := range bundle {
		if a.Kind == "" || len(a.Kind) > maxKindLength || strings.ContainsFunc(string(a.Kind), visible.Hidden) {
			return nil, problem.New(problem.Invalid, "Action %d needs a kind: a name from the policy, of at most %d visible characters.", i+1, maxKindLength)
		}
		if a.Args == nil || a.Args.Kind() == 'n' {
			a.Args = jsontext.Value("{}")
		}
		if a.Args.Kind() != '{' {
			return nil, problem.New(problem.Invalid, "The args of %s must be a JSON object.", a.Kind)
		}
		canonical, err := action.Canonical(a.Args)
		if err != nil {
			return nil, problem.New(problem.Invalid, "The args of %s are refused: %.300v.", a.Kind, err)
		}
		if size += len(canonical); size > action.MaxBytes {
			return nil, problem.New(problem.TooLarge, "The arguments are larger than %d KiB.", action.MaxBytes>>10)
		}
		actions[i] = action.Action{Kind: a.Kind, Args: canonical}
	}
	return actions, nil
}
