package pages

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/web"
	"github.com/paraph/paraph/services/inbox/internal/outline"
)

// A difference is what has changed since an earlier revision.
type difference struct {
	revision int
	rows     []change
	// notes has the changes that are not of one value.
	notes []string
}

// A change is one value, before and after. A side is nil where there was no value.
type change struct {
	label    string
	from, to jsontext.Value
}

// difference compares the proposal with an earlier revision. It returns nil if seen is not one.
func (s pages) difference(v *web.Visit, r *review, seen int) (*difference, error) {
	if seen < 1 || seen >= r.Revision {
		return nil, nil
	}
	old, err := s.Revision(v.Context(), r.state, seen)
	if old == nil {
		return nil, err
	}
	d := &difference{revision: seen, rows: r.changesOf(action.Diff(old.Actions, r.actions()))}
	for _, fact := range r.Facts {
		before := lifecycle.FactValues(old.Route.Facts, fact.Action)[fact.Name]
		d.rows = append(d.rows, factChanges("Fact: "+r.numbered(fact.Action, web.Words(fact.Name)), before, fact.Value)...)
	}
	if !slices.Equal(old.Route.Seats, r.Roles) {
		d.notes = append(d.notes, fmt.Sprintf("It needed %s, and now needs %s.", roleWords(old.Route.Seats), roleWords(r.Roles)))
	}
	if old.Route.Version != r.state.Route.Version {
		d.notes = append(d.notes, "The policy for it has changed.")
	}
	if r.AdviceHidden {
		old.Claims.Recommendation, old.Claims.Confidence = "", ""
	}
	if !reflect.DeepEqual(old.Claims, r.Claims) {
		d.notes = append(d.notes, "What the agent says has changed.")
	}
	return d, nil
}

func (r *review) actions() []action.Action {
	actions := make([]action.Action, len(r.Steps))
	for i, st := range r.Steps {
		actions[i] = st.Action
	}
	return actions
}

// numbered says which action of a bundle a label belongs to.
func (r *review) numbered(position int, label string) string {
	if len(r.Steps) == 1 && position == 0 {
		return label
	}
	return fmt.Sprintf("%s (action %d)", label, position+1)
}

func (r *review) changesOf(changes []action.Change) []change {
	rows := make([]change, len(changes))
	for i, c := range changes {
		label := c.Name
		if c.Action < len(r.steps) {
			label = r.steps[c.Action].args.LabelOf(c.Name)
		}
		rows[i] = change{r.numbered(c.Action, label), c.From, c.To}
	}
	return rows
}

func factChanges(label string, before, after jsontext.Value) (rows []change) {
	if slices.Equal(before, after) {
		return nil
	}
	if before.Kind() != '{' || after.Kind() != '{' {
		return []change{{label, before, after}}
	}
	fields := outline.Of("", after, nil, partsAPage)
	for _, c := range action.Diff([]action.Action{{Args: before}}, []action.Action{{Args: after}}) {
		rows = append(rows, change{label + ", " + fields.LabelOf(c.Name), c.From, c.To})
	}
	return rows
}
