package cli

import (
	"errors"
	"io"
	"net/http"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

type scoped struct {
	remote
	Agent  *string `help:"Only this agent's proposals."`
	Kind   *string `help:"Only this kind."`
	Target *string `help:"Only calls to this target."`
}

func (s scoped) throw(c *console, verb, reason string) error {
	var names [3]string
	for i, flag := range []*string{s.Agent, s.Kind, s.Target} {
		if flag == nil {
			continue
		}
		if names[i] = *flag; *flag == "" {
			return errors.New("a scope's name is empty, so nothing was changed. Leave the flag out to mean everything")
		}
	}
	var stops wire.Stops
	request := wire.Switch{Scope: lifecycle.Scope{Agent: names[0], Kind: action.Kind(names[1]), Target: names[2]}, Reason: reason}
	if err := s.call(c, http.MethodPost, "/v1/switch/"+verb, request, &stops); err != nil {
		return err
	}
	return s.print(c, stops, func(w io.Writer) {
		if len(stops.Stops) == 0 {
			say(w, "Nothing is stopped.")
		}
		for _, stop := range stops.Stops {
			say(w, "Stopped: %s, by %s at %s: %s", stop.Scope, stop.By.Label(), moment(stop.Since), stop.Reason)
		}
		var rows [][]string
		for _, p := range stops.Started {
			rows = append(rows, []string{string(p.ID), string(p.Status), p.Title})
		}
		section(w, "These calls had already started, and may still take effect:", rows)
	})
}

type stopCmd struct {
	scoped
	Reason string `required:"" help:"Why. Agents and approvers see it."`
}

func (s *stopCmd) Run(c *console) error { return s.throw(c, "stop", s.Reason) }

type resumeCmd struct{ scoped }

func (r *resumeCmd) Run(c *console) error { return r.throw(c, "resume", "") }
