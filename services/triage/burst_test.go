package triage_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/paraph/paraph/pkg/lifecycle"
)

// BenchmarkBurst posts b.N events one by one from 32 senders, each about another blocked order, and ends when each has
// its proposal in the inbox. The senders and the ERP stand-in, which serves five reads an event, share the process.
// Run it with -benchtime 10000x.
func BenchmarkBurst(b *testing.B) {
	s := open(b, withRules, "")
	events := make([]jsontext.Value, b.N)
	for i := range events {
		events[i] = s.blocked(fmt.Sprint(100000 + i))
	}
	b.ResetTimer()
	var senders errgroup.Group
	senders.SetLimit(32)
	for _, event := range events {
		senders.Go(func() error { return s.Call(mesh, "POST", "/v1/events", event, nil) })
	}
	s.Must(senders.Wait())
	stored := b.Elapsed()
	for s.parked().Waiting > 0 {
		time.Sleep(20 * time.Millisecond)
	}
	b.StopTimer()
	b.ReportMetric(float64(b.N)/stored.Seconds(), "stored/s")
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "triaged/s")

	all := s.proposals()
	for _, p := range all {
		if p.Status != lifecycle.StatusPending {
			b.Fatalf("%+v", p)
		}
	}
	if orders := s.openOrders(); len(all) != b.N || len(orders) != b.N {
		b.Fatalf("%d events led to %d proposals about %d orders", b.N, len(all), len(orders))
	}
}
