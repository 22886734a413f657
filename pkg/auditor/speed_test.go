package auditor

import (
	"testing"

	"github.com/paraph/paraph/pkg/auditlog"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// BenchmarkOpinion times 1,000 approved lifecycles of five entries.
func BenchmarkOpinion(b *testing.B) {
	p := newPlay()
	for range 1000 {
		id := p.propose(1)
		p.route(id, 1)
		p.approve(id, "ada")
		p.start(id)
		p.forge(id, &lifecycle.Executed{Result: lifecycle.Result{Done: true}})
	}
	entries := make([]auditlog.Entry, len(p.events))
	for i, e := range p.events {
		entries[i] = auditlog.Entry{N: e.Seq, Event: must(bus.Encode(e))}
	}
	b.ReportAllocs()
	for b.Loop() {
		x := newExaminer()
		for _, entry := range entries {
			x.add(entry)
		}
		if o := x.finish(); o.Approved != 1000 || o.Unsound != 0 {
			b.Fatalf("%+v", o)
		}
	}
}
