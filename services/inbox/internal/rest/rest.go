// Package rest is the inbox's HTTP API.
package rest

import (
	"net/http"
	"strconv"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/inbox/internal/desk"
)

type door struct{ *desk.Desk }

func op(o api.Op) api.Op {
	o.Service, o.For, o.RecordsRefusals = lifecycle.ByInbox, identity.Person, true
	return o
}

var commands = []struct {
	wire.Command
	summary string
}{
	{wire.Approve, "Say yes; with args or actions, edit first. Quotes digest and revision"},
	{wire.Reject, "Say no, with a reason code. Quotes digest and revision"},
	{wire.Return, "Ask the agent for the correction in comment. Quotes digest and revision"},
	{wire.Undo, "Run the compensating action, with a reason code. Quotes digest and revision"},
	{wire.Claim, "Reserve a pending proposal"},
	{wire.Release, "End a claim or a forward"},
	{wire.Forward, "Hand a pending proposal to the colleague in to"},
	{wire.Revoke, "Take back an approval that has not started"},
	{wire.Settle, "Say whether an unknown call took effect: outcome, action and comment"},
	{wire.Acknowledge, "Take a report off the inbox"},
}

// Register declares the operations under /v1/inbox, /v1/substitutes, /v1/switch and /v1/keys.
func Register(at *desk.Desk) {
	d := door{at}
	api.Handle(d.API, op(api.Op{
		ID: "list_inbox", Route: "GET /v1/inbox", Summary: "List what concerns this person",
		Description: "Unknown outcomes first, then what waits by deadline and amount, then reports.",
		Params: []api.Param{
			{Name: "view", Description: "Only unknown, pending, reported or elsewhere."},
			{Name: "kind", Description: "Only this kind."}, {Name: "agent", Description: "Only this agent's."},
			{Name: "q", Description: "Text in the title, subject or id."},
			{Name: "limit", Description: "The size of a page: 50, or up to 500."}, {Name: "after", Description: "The next of the page before."},
		},
	}), d.queue)
	api.Handle(d.API, op(api.Op{
		ID: "show", Route: "GET /v1/inbox/{id}", Summary: "Get the review packet, and record that this person opened it",
		Params: []api.Param{
			{Name: "advice", Description: "true asks for the agent's advice where policy hides it."},
			{Name: "open", Description: "false says that the person will not be shown the packet."},
		},
	}), d.packet)
	for _, c := range commands {
		api.Handle(d.API, op(api.Op{ID: string(c.Command), Route: "POST /v1/inbox/{id}/" + string(c.Command), Summary: c.summary}),
			func(call *api.Call, answer *wire.Answer) (*wire.Proposal, error) {
				p, err := d.Do(call.Ctx, call.Caller, channel(call), call.ID(), c.Command, answer)
				if err != nil {
					return nil, err
				}
				return d.Describe(call.Ctx, p)
			})
	}
	d.registerSubstitutes()
	d.registerOperations()
}

func channel(c *api.Call) lifecycle.Channel {
	if c.Header.Get(wire.ChannelHeader) == string(lifecycle.ViaCLI) {
		return lifecycle.ViaCLI
	}
	return lifecycle.ViaAPI
}

func (d door) queue(c *api.Call, _ *api.None) (*wire.Queue, error) {
	q := c.URL.Query()
	filter := desk.Filter{View: wire.View(q.Get("view")), Kind: action.Kind(q.Get("kind")), Agent: q.Get("agent"), Text: q.Get("q"), After: q.Get("after")}
	if q.Has("limit") {
		var err error
		if filter.Limit, err = strconv.Atoi(q.Get("limit")); err != nil {
			return nil, problem.New(problem.Malformed, "limit must be a number.")
		}
	}
	return d.Queue(c.Ctx, c.Caller, filter)
}

func (d door) packet(c *api.Call, _ *api.None) (*wire.Packet, error) {
	opened := c.Method == http.MethodGet && c.URL.Query().Get("open") != "false"
	return d.Packet(c.Ctx, c.Caller, channel(c), c.ID(), desk.Look{Open: opened, Advice: opened && c.URL.Query().Get("advice") == "true"})
}

func (d door) registerSubstitutes() {
	list := func(c *api.Call, err error) (*wire.Substitutions, error) {
		return &wire.Substitutions{Items: d.Substitutions(c.Caller)}, err
	}
	api.Handle(d.API, op(api.Op{ID: "list_substitutes", Route: "GET /v1/substitutes", Summary: "List who stands in for whom"}),
		func(c *api.Call, _ *api.None) (*wire.Substitutions, error) { return list(c, d.Bus.Sync(c.Ctx)) })
	api.Handle(d.API, op(api.Op{ID: "substitute", Route: "POST /v1/substitutes", Summary: "Name a substitute for a time"}),
		func(c *api.Call, s *wire.Substitution) (*wire.Substitutions, error) {
			return list(c, d.Substitute(c.Ctx, c.Caller, *s))
		})
	api.Handle(d.API, op(api.Op{
		ID: "end_substitution", Route: "DELETE /v1/substitutes/{substitute}", Summary: "End a substitution",
		Params: []api.Param{{Name: "person", Description: "The absent person. The default is the caller."}},
	}), func(c *api.Call, _ *api.None) (*wire.Substitutions, error) {
		return list(c, d.EndSubstitution(c.Ctx, c.Caller, c.URL.Query().Get("person"), c.PathValue("substitute")))
	})
}

func (d door) registerOperations() {
	operator := []lifecycle.Role{lifecycle.Operator}
	api.Handle(d.API, op(api.Op{ID: "list_stops", Route: "GET /v1/switch", Summary: "List the stops in force"}),
		func(c *api.Call, _ *api.None) (*wire.Stops, error) {
			err := d.Bus.Sync(c.Ctx)
			return &wire.Stops{Stops: d.Bus.Control().Stops}, err
		})
	api.Handle(d.API, op(api.Op{
		ID: "stop", Route: "POST /v1/switch/stop", Roles: operator, Summary: "Stop everything, or an agent, kind or target",
		Description: "Once this is answered, no call in the scope starts and no proposal is taken. The answer lists the calls already started.",
	}), func(c *api.Call, s *wire.Switch) (*wire.Stops, error) { return d.Stop(c.Ctx, c.Caller, *s) })
	api.Handle(d.API, op(api.Op{ID: "resume", Route: "POST /v1/switch/resume", Roles: operator, Summary: "Lift the stop with exactly this scope"}),
		func(c *api.Call, s *wire.Switch) (*wire.Stops, error) { return d.Resume(c.Ctx, c.Caller, s.Scope) })
	api.Handle(d.API, op(api.Op{ID: "list_keys", Route: "GET /v1/keys", Summary: "List the keys that sign tokens"}),
		func(c *api.Call, _ *api.None) (*wire.Keys, error) {
			err := d.Bus.Sync(c.Ctx)
			return d.TokenKeys(), err
		})
	api.Handle(d.API, op(api.Op{
		ID: "revoke_key", Route: "POST /v1/keys/{key}/revoke", Roles: operator, Summary: "Revoke a key; its unused approvals go back to the inbox",
	}), func(c *api.Call, r *wire.Revocation) (*wire.Keys, error) {
		err := d.RevokeKey(c.Ctx, c.Caller, c.PathValue("key"), r.Reason)
		return d.TokenKeys(), err
	})
}
