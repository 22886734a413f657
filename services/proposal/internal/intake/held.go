package intake

import (
	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/upstream"
)

// held refuses actions of a held kind, so that nobody is asked to approve what the executor would refuse.
func (in *Intake) held(policy *rules.Policy, actions []action.Action) error {
	for _, a := range actions {
		var why string
		if kind, ok := policy.Kind(a.Kind); ok && kind.Run.Tool != "" {
			in.Bus.View(func(v lifecycle.View) { why = upstream.Held(v, kind, in.Bus.Now()) })
		}
		if why != "" {
			return problem.New(problem.Conflict, "%s", why)
		}
	}
	return nil
}
