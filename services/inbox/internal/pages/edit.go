package pages

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/web"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/inbox/internal/desk"
	"github.com/paraph/paraph/services/inbox/internal/outline"
)

// asJSON is the parameter that asks for one text area for each action, in which members can be added and removed.
const asJSON = "json"

func (r *review) editable() bool { return r.can(wire.Approve) && r.Undoes == "" }

func (s pages) loadForm(v *web.Visit, look desk.Look) (*review, error) {
	r, err := s.load(v, look)
	if err == nil && (v.URL.Query().Has(asJSON) || v.PostForm.Has(asJSON)) {
		for i := range r.steps {
			r.steps[i].args = outline.Of(asJSON+strconv.Itoa(i), r.steps[i].Args, nil, 0)
		}
	}
	return r, err
}

func (s pages) editForm(v *web.Visit) error {
	open, err := opens(v)
	if err != nil {
		return err
	}
	r, err := s.loadForm(v, desk.Look{Open: open})
	if err != nil {
		return err
	}
	if !r.editable() {
		return v.Redirect(pathOf(r.ID))
	}
	return renderForm(v, r, nil)
}

func renderForm(v *web.Visit, r *review, refusal error) error {
	page := web.Page{Title: "Edit: " + r.Title, Section: web.Inbox}
	page.Status, r.failure = failure(v, refusal)
	return v.Render(page, editPage(r, v.URL.Query().Has(asJSON) || v.PostForm.Has(asJSON)))
}

func (s pages) edit(v *web.Visit) error {
	r, err := s.loadForm(v, desk.Look{})
	if err != nil {
		return err
	}
	// The fields are read against this revision, so it must be the one that the form was made from.
	answer := answerIn(v.PostForm)
	if answer.Digest != r.Digest || answer.Revision != r.Revision {
		return s.showRefusal(v, wire.Approve, problem.New(problem.Stale, "This changed while you were editing it, so your edit was not taken."))
	}
	if answer.Actions, err = r.edited(); err != nil {
		return renderForm(v, r, err)
	}
	_, refusal := s.Do(v.Context(), v.Person, lifecycle.ViaWeb, r.ID, wire.Approve, answer)
	switch {
	case refusal == nil:
		return v.Redirect(pathOf(r.ID))
	case errors.Is(refusal, problem.Stale) || !r.editable() || errors.Is(refusal, problem.AlreadyDecided):
		return s.showRefusal(v, wire.Approve, refusal)
	case errors.Is(refusal, problem.Unconfirmed):
		// The edit may have reached a rule that asks for more.
		r.Retype, err = s.RetypeAfter(r.state, &lifecycle.Content{Actions: answer.Actions, Claims: r.Claims})
	}
	return renderForm(v, r, cmp.Or(err, refusal))
}

// edited returns the actions with the form's changes, in canonical form.
func (r *review) edited() ([]action.Action, error) {
	actions := r.actions()
	for i, st := range r.steps {
		var err error
		if actions[i].Args, err = st.args.Edited(r.form); err != nil {
			return nil, err
		}
	}
	return wire.Canonical("", nil, actions)
}
