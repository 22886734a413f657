package natsdoor

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// backlog bounds the changes that wait to be published, and those that a replica keeps in case it takes over.
const backlog = 1 << 15

// feeds publishes each change of status, as plain NATS does: to whoever listens at that moment.
type feeds struct {
	door
	changes chan lifecycle.Change
	dropped atomic.Int64
	// election is nil in a process that runs alone.
	election *election
}

func (d door) startFeeds() (err error) {
	f := &feeds{door: d, changes: make(chan lifecycle.Change, backlog)}
	if !d.Bus.Alone {
		if f.election, err = join(d.JS.Conn()); err != nil {
			return fmt.Errorf("joining the other replicas: %w", err)
		}
	}
	unsubscribe := d.Bus.Subscribe(f.offer)
	d.Trailing.Go("feeds", func(ctx context.Context) error {
		defer unsubscribe()
		f.run(ctx)
		return nil
	})
	return nil
}

// offer runs on the commit path, which a feed must never hold up.
func (f *feeds) offer(changes []lifecycle.Change) {
	for _, c := range changes {
		if c.After == nil || c.After.Trial != nil || c.Before != nil && c.Before.Status == c.After.Status {
			continue
		}
		select {
		case f.changes <- c:
		default:
			f.dropped.Add(1)
		}
	}
}

func (f *feeds) run(ctx context.Context) {
	beat := time.NewTicker(beatInterval)
	defer beat.Stop()
	var kept []lifecycle.Change
	for ctx.Err() == nil || len(f.changes) > 0 {
		select {
		case c := <-f.changes:
			kept = append(kept[max(0, len(kept)-backlog):], c)
		case <-beat.C:
			f.election.beat()
			if !f.election.leads() {
				oldest := f.Bus.Now().Add(-takeover)
				kept = slices.DeleteFunc(kept, func(c lifecycle.Change) bool { return c.Event.Time.Before(oldest) })
			}
			if n := f.dropped.Swap(0); n > 0 {
				f.Log.Warn("the NATS feeds fell behind and skipped changes", "skipped", n)
			}
		case <-ctx.Done():
		}
		if f.election.leads() {
			for _, c := range kept {
				f.announce(ctx, c)
			}
			kept = nil
		}
	}
}

func (f *feeds) announce(ctx context.Context, c lifecycle.Change) {
	p, e := c.After, c.Event
	tail := string(p.ID) + "." + string(p.Status)
	header := heading{Type: wire.FeedEvent, ID: fmt.Sprint("feed-", e.Seq, "-", p.ID), Time: e.Time, Proposal: p.ID, Trace: p.Trace}
	if len(f.Config.Doors.NATS.Dashboards) > 0 {
		_ = f.publish(wire.FeedSubject+tail, header, feedItem(p)) // while NATS is away, nobody listens
	}
	agent := p.Requester.Agent
	if f.Config.Callers.Lookup(identity.Agent, agent) == nil {
		return
	}
	header.Type, header.ID = wire.OutcomeEvent, fmt.Sprint("outcome-", e.Seq, "-", p.ID)
	_ = f.publish(wire.OutcomeSubject+agent+"."+tail, header, f.outcome(ctx, p))
}

// A heading has the attributes of an event that Paraph sends.
type heading struct {
	Type, ID     string
	Time         time.Time
	Proposal     lifecycle.ID
	Cause, Trace string
}

var structured = nats.Header{"Content-Type": {event.ApplicationCloudEventsJSON}}

func (d door) publish(subject string, h heading, data any) (err error) {
	e := event.New()
	e.SetType(h.Type)
	e.SetID(h.ID)
	e.SetSource("/paraph/proposal")
	e.SetTime(h.Time)
	e.SetSubject(string(h.Proposal))
	e.SetDataContentType(event.ApplicationJSON)
	for name, value := range map[string]string{"correlationid": string(h.Proposal), "causationid": h.Cause, "traceparent": h.Trace} {
		if value != "" {
			e.SetExtension(name, value)
		}
	}
	if e.DataEncoded, err = json.Marshal(data, jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	body, err := e.MarshalJSON()
	if err != nil {
		return err
	}
	return d.JS.Conn().PublishMsg(&nats.Msg{Subject: subject, Header: structured, Data: body})
}
