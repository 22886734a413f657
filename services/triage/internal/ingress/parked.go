package ingress

import (
	"cmp"
	"strconv"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/visible"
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
		p, err := in.Queue.Find(call.Ctx, number)
		if err == nil {
			err = in.record(call, p, retry)
		}
		if err == nil {
			err = in.Queue.Unpark(call.Ctx, p, retry)
		}
		if err != nil {
			return nil, err
		}
		return new(describe(p)), nil
	}
}

// An unparking is an operator's order about a parked event. It names the event and leaves out its data.
type unparking struct {
	By     string `json:"by"`
	Sender string `json:"sender"`
	Source string `json:"source"`
	ID     string `json:"id"`
	Type   string `json:"type"`
}

var (
	retried   = lifecycle.Note[unparking]{By: lifecycle.ByTriage, Topic: "event_retried"}
	discarded = lifecycle.Note[unparking]{By: lifecycle.ByTriage, Topic: "event_discarded"}
)

// record puts the order in the log before it is carried out. Nothing reads the note, so it soon leaves memory.
func (in *Ingress) record(call *api.Call, p *queue.Parked, retry bool) error {
	attribute := func(name string) string {
		value, _ := action.Field(p.Event, name)
		return visible.Cut(action.Text(value), 300)
	}
	note, order := discarded, unparking{call.Caller.ID, p.Sender, attribute("source"), attribute("id"), attribute("type")}
	if retry {
		note = retried
	}
	return in.Bus.Do(call.Ctx, lifecycle.ByTriage, func(tx *lifecycle.Tx) error {
		return note.Put(tx, "", strconv.FormatUint(p.Number, 10), order, tx.Now.Add(time.Minute))
	})
}

func describe(p *queue.Parked) wire.ParkedEvent {
	return wire.ParkedEvent{Number: p.Number, Sender: p.Sender, Received: p.Received, Parked: p.At, Attempts: p.Attempts, Cause: p.Cause, Event: p.Event}
}
