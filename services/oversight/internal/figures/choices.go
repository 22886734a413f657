package figures

import (
	"context"
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/yamlfile"
)

// Choices are what the filters can name: all that the policy has now, and all that the log ever had.
type Choices struct {
	Kinds   []action.Kind
	Roles   []lifecycle.Role
	Reasons []string
}

// Choices returns the choices, sorted.
func (r *Reader) Choices(ctx context.Context) (c Choices, err error) {
	if policy, err := r.Policy(); err == nil {
		for _, kind := range policy.Kinds() {
			c.Kinds = append(c.Kinds, kind.Name)
		}
		c.Roles, c.Reasons = policy.Roles(), slices.Concat(policy.RejectReasons(c.Kinds), policy.UndoReasons(c.Kinds))
	}
	err = r.Index.Cells(ctx, history.Slice{From: history.AllTime, To: history.AllTime}, func(cell *history.Cell) {
		c.Kinds, c.Roles = append(c.Kinds, cell.Kind), append(c.Roles, cell.Role)
		for _, count := range cell.Counts {
			if count.Overrides() {
				c.Reasons = append(c.Reasons, count.Reason)
			}
		}
	})
	return Choices{distinct(c.Kinds), distinct(c.Roles), distinct(c.Reasons)}, err
}

func distinct[S ~string](names []S) []S {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name S) bool { return name == "" })
}

// choose reads a parameter as one of the choices, in any letter case. A mistyped name would otherwise pass for a
// period in which nothing happened.
func choose[S ~string](f *form, name string, choices []S) S {
	given := S(f.text(name))
	if given == "" || slices.Contains(choices, given) {
		return given
	}
	if i := slices.IndexFunc(choices, func(choice S) bool { return strings.EqualFold(string(choice), string(given)) }); i >= 0 {
		return choices[i]
	}
	f.fail("There is no %s %.60q%s", name, given, yamlfile.Suggest(given, choices))
	return given
}
