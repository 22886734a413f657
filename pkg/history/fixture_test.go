package history

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/broker"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/lifecycle"
)

var (
	quiet = slog.New(slog.DiscardHandler)
	dawn  = time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC)
)

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// A world is a real bus whose clock shows dawn plus some minutes.
type world struct {
	*bus.Bus
	minutes atomic.Int64
}

func newWorld(t testing.TB) *world {
	server, err := broker.Embed(t.TempDir(), quiet, nil)
	must(t, err)
	t.Cleanup(func() { server.Close() })
	conn, err := server.Connect()
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	must(t, bus.Provision(t.Context(), js, 1))
	w := &world{}
	w.Bus, err = bus.Open(t.Context(), js, bus.Options{Alone: true, Log: quiet, Clock: func() time.Time { return minute(w.minutes.Load()) }})
	must(t, err)
	background(t, w.Run)
	return w
}

func minute(n int64) time.Time { return dawn.Add(time.Duration(n) * time.Minute) }

// background runs a loop until the test ends or stop is called.
func background(t testing.TB, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- run(ctx) }()
	stop = sync.OnceFunc(func() { cancel(); must(t, <-ended) })
	t.Cleanup(stop)
	return stop
}

func (w *world) index(t testing.TB, dir string) (x *Index, stop func()) {
	x, err := Open(dir, w.Bus, quiet)
	must(t, err)
	return x, background(t, func(ctx context.Context) error {
		defer x.Close()
		return x.Run(ctx)
	})
}

func (w *world) emit(t interface{ Fatal(...any) }, id lifecycle.ID, payloads ...lifecycle.Payload) {
	for _, payload := range payloads {
		by := (&lifecycle.Event{Data: payload}).Type().By[0]
		must(t, w.Emit(context.Background(), by, id, payload))
	}
}

// story returns the events of a proposal that a person approves and that runs, or that they reject.
func story(agent, person, subject string, yes bool, kinds ...action.Kind) []lifecycle.Payload {
	proposed := &lifecycle.Proposed{Requester: action.Requester{Agent: agent}}
	routed := &lifecycle.Routed{Revision: 1, Route: lifecycle.Route{Mode: lifecycle.ActWithApproval, Title: "About " + subject}}
	for _, kind := range kinds {
		proposed.Actions = append(proposed.Actions, action.Action{Kind: kind, Args: []byte(`{}`)})
		routed.Subjects = append(routed.Subjects, lifecycle.Subject{Kind: kind, Name: subject})
	}
	decision := lifecycle.Decision{By: lifecycle.Person{ID: person}, Kind: kinds[0], Role: "CLERK", Verdict: lifecycle.VerdictRejected}
	if !yes {
		return []lifecycle.Payload{proposed, routed, &lifecycle.Rejected{Decision: decision}}
	}
	decision.Verdict = lifecycle.VerdictApproved
	return []lifecycle.Payload{proposed, routed, &lifecycle.Approved{Decision: decision}, &lifecycle.Started{}, &lifecycle.Executed{}}
}
