package history

import (
	"flag"
	"fmt"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/lifecycle"
)

var searchAmong = flag.Int("search-among", 100_000, "proposals in the index that BenchmarkSearch searches")

// feed gives the store the events of proposal n, made n seconds after dawn.
func feed(b *testing.B, s *store, n int, payloads []lifecycle.Payload) {
	at := dawn.Add(time.Duration(n) * time.Second)
	id := lifecycle.NewID(at)
	for _, payload := range payloads {
		e := lifecycle.Event{Seq: s.batch.position.seq + 1, Time: at, Proposal: id, Data: payload}
		must(b, s.take([]bus.Record{{Event: &e}}))
	}
}

func emptyStore(b *testing.B) *store {
	s, err := openStore(filepath.Join(b.TempDir(), "index"))
	must(b, err)
	b.Cleanup(s.close)
	return s
}

// BenchmarkIndex times one lifecycle of five events.
func BenchmarkIndex(b *testing.B) {
	s, payloads := emptyStore(b), story("bot", "ada", "", true, "refund")
	b.ReportAllocs()
	for n := 0; b.Loop(); n++ {
		feed(b, s, n, payloads)
	}
}

func BenchmarkSearch(b *testing.B) {
	s := emptyStore(b)
	for n := range *searchAmong {
		agent, person, kind := fmt.Sprint("agent-", n%10), fmt.Sprint("person-", n%20), fmt.Sprint("kind-", n%47)
		feed(b, s, n, story(agent, person, strconv.Itoa(n/3), n%13 != 0, action.Kind(kind)))
	}
	must(b, s.flush())
	middle := dawn.Add(time.Duration(*searchAmong/2) * time.Second)
	for name, q := range map[string]Query{
		"all":            {},
		"person":         {Person: "person-3"},
		"agent":          {Agent: "agent-3"},
		"kind":           {Kind: "kind-3"},
		"subject":        {Subject: "4711"},
		"status":         {Status: lifecycle.StatusRejected},
		"time":           {Since: middle, Until: middle.Add(time.Hour)},
		"mixed":          {Person: "person-3", Kind: "kind-3", Status: lifecycle.StatusExecuted, Until: middle},
		"never together": {Person: "person-3", Agent: "agent-4"},
		"deep page":      {Before: 5000},
	} {
		q.Limit = DefaultLimit
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				rows, err := collect(b.Context(), s.readers, scanRow, q.sql(), q.args()...)
				if err != nil || len(rows) == 0 != (name == "never together") {
					b.Fatalf("%d rows, %v", len(rows), err)
				}
			}
		})
	}
}
