package ingress

import (
	"cmp"
	"strconv"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/triage/internal/queue"
)

const (
	pageItems = 100
	pageBytes = 1 << 20
)

var errNoSources = problem.New(problem.NotFound, "This server has no sources in its config, and so no business events.")

func (in *Ingress) registerParked() {
	op := func(id, route, summary string, params ...api.Param) api.Op {
		return api.Op{
			ID: id, Route: route, Summary: summary, Params: params,
			Service: lifecycle.ByTriage, For: identity.Person, Roles: []lifecycle.Role{lifecycle.Operator},
		}
	}
	api.Handle(in.API, op("list_parked_events", "GET /v1/events/parked", "List the events that triage gave up on",
		api.Param{Name: "after", Description: "The next of the page before."}), in.list)
	api.Handle(in.API, op("retry_parked_event", "POST /v1/events/parked/{number}/retry", "Triage a parked event again"), in.unpark(true))
	api.Handle(in.API, op("discard_parked_event", "POST /v1/events/parked/{number}/discard", "Drop a parked event"), in.unpark(false))
}

func (in *Ingress) number(text string) (uint64, error) {
	if in.Queue == nil {
		return 0, errNoSources
	}
	number, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, problem.New(problem.Malformed, "%.40q is not the number of a parked event.", text)
	}
	return number, nil
}

func (in *Ingress) list(call *api.Call, _ *api.None) (*wire.ParkedEvents, error) {
	after, err := in.number(cmp.Or(call.URL.Query().Get("after"), "0"))
	if err != nil {
		return nil, err
	}
	page := &wire.ParkedEvents{}
	if page.Waiting, page.Total, err = in.Queue.Backlog(call.Ctx); err != nil {
		return nil, err
	}
	for size := 0; ; {
		p, err := in.Queue.Next(call.Ctx, after)
		if err != nil || p == nil {
			return page, err
		}
		if len(page.Items) == pageItems || size > pageBytes {
			page.Next = after
			return page, nil
		}
		page.Items, after, size = append(page.Items, describe(p)), p.Number, size+len(p.Event)
	}
}

func (in *Ingress) unpark(retry bool) func(*api.Call, *api.None) (*wire.ParkedEvent, error) {
	return func(call *api.Call, _ *api.None) (*wire.ParkedEvent, error) {
		number, err := in.number(call.PathValue("number"))
		if err != nil {
			return nil, err
		}
		p, err := in.Queue.Unpark(call.Ctx, number, retry)
		if err != nil {
			return nil, err
		}
		in.Log.InfoContext(call.Ctx, "unparked a business event", "number", number, "retry", retry, "by", call.Caller.ID)
		return new(describe(p)), nil
	}
}

func describe(p *queue.Parked) wire.ParkedEvent {
	return wire.ParkedEvent{Number: p.Number, Sender: p.Sender, Received: p.Received, Parked: p.At, Attempts: p.Attempts, Cause: p.Cause, Event: p.Event}
}
