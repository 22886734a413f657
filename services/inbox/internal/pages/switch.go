package pages

import (
	"maps"
	"net/url"
	"slices"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/web"
	"github.com/paraph/paraph/pkg/wire"
)

// stopSwitch is what the stop switch's page shows.
type stopSwitch struct {
	stops []lifecycle.Stop
	// started has the calls that a new stop came too late for.
	started                []*wire.Proposal
	agents, kinds, targets []string
	form                   url.Values
	failure                string
}

func (s pages) stopSwitch(v *web.Visit, started []*wire.Proposal, refusal error) error {
	control := s.Bus.Control()
	page := stopSwitch{stops: control.Stops, started: started, agents: s.agents()}
	// Stopping everything must work without a policy too.
	if policy, err := s.PolicyOf(control); err == nil {
		page.kinds, page.targets = kindsOf(policy), slices.Sorted(maps.Keys(control.Policy.Targets))
	}
	frame := web.Page{Title: "Stop switch", Section: web.Switch}
	if frame.Status, page.failure = failure(v, refusal); refusal != nil {
		page.form = v.PostForm
	}
	return v.Render(frame, switchPage(page))
}

func scopeIn(form url.Values) lifecycle.Scope {
	return lifecycle.Scope{Agent: form.Get("agent"), Kind: action.Kind(form.Get("kind")), Target: form.Get("target")}
}

func (s pages) stop(v *web.Visit) error {
	stopped, err := s.Stop(v.Context(), v.Person, wire.Switch{Scope: scopeIn(v.PostForm), Reason: v.PostForm.Get("reason")})
	if err != nil || len(stopped.Started) > 0 {
		return s.stopSwitch(v, stopped.Started, err)
	}
	return v.Redirect(string(web.Switch))
}

func (s pages) resume(v *web.Visit) error {
	if _, err := s.Resume(v.Context(), v.Person, scopeIn(v.PostForm)); err != nil {
		return s.stopSwitch(v, nil, err)
	}
	return v.Redirect(string(web.Switch))
}
