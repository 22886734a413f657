package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/visible"
	"github.com/paraph/paraph/pkg/wire"
)

type eventsCmd struct {
	Parked  parkedCmd  `cmd:"" default:"withargs" help:"List the parked events, each with its cause."`
	Retry   retryCmd   `cmd:"" help:"Triage parked events again, on the facts as they are now."`
	Discard discardCmd `cmd:"" help:"Drop parked events."`
}

// parked returns every page as one.
func (r remote) parked(c *console) (all wire.ParkedEvents, err error) {
	api, err := r.client()
	for more := err == nil; more; more = err == nil && all.Next != 0 {
		var page wire.ParkedEvents
		err = api.Call(c.ctx, http.MethodGet, fmt.Sprint("/v1/events/parked?after=", all.Next), nil, &page)
		page.Items = append(all.Items, page.Items...)
		all = page
	}
	return all, err
}

type parkedCmd struct{ remote }

func (p *parkedCmd) Run(c *console) error {
	all, err := p.parked(c)
	if err != nil {
		return err
	}
	return p.print(c, all, func(w io.Writer) {
		say(w, "Business events: %d parked, %d waiting.", len(all.Items), all.Waiting)
		for _, e := range all.Items {
			kind, _ := action.Field(e.Event, "type")
			data, _ := action.Field(e.Event, "data")
			say(w, "")
			table(w, [][]string{
				{strconv.FormatUint(e.Number, 10), fmt.Sprintf("%s from %s, received %s", action.Text(kind), e.Sender, moment(e.Received))},
				{"", visible.Cut(string(data), 120)},
				{"", fmt.Sprintf("Attempt %d: %s", e.Attempts, e.Cause)},
			})
		}
	})
}

type parkedChoice struct {
	remote
	Numbers []uint64 `arg:"" optional:"" name:"number" help:"The numbers from the list."`
	All     bool     `help:"Every parked event."`
}

func (p *parkedChoice) unpark(c *console, verb, done string) error {
	if p.All == (len(p.Numbers) > 0) {
		return errors.New("give either the events' numbers or --all")
	}
	api, err := p.client()
	if err != nil {
		return err
	}
	if p.All {
		all, err := p.parked(c)
		if err != nil {
			return err
		}
		for _, e := range all.Items {
			p.Numbers = append(p.Numbers, e.Number)
		}
	}
	for i, number := range p.Numbers {
		if err := api.Call(c.ctx, http.MethodPost, fmt.Sprintf("/v1/events/parked/%d/%s", number, verb), nil, nil); err != nil {
			return fmt.Errorf("%w\n%s before that: %d of %d", err, done, i, len(p.Numbers))
		}
	}
	return p.print(c, p.Numbers, func(w io.Writer) { say(w, "%s: %d.", done, len(p.Numbers)) })
}

type retryCmd struct{ parkedChoice }

func (r *retryCmd) Run(c *console) error { return r.unpark(c, "retry", "Events queued again") }

type discardCmd struct{ parkedChoice }

func (d *discardCmd) Run(c *console) error { return d.unpark(c, "discard", "Events discarded") }
