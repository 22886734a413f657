package pages_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
	"github.com/paraph/paraph/pkg/wire"
)

// fill opens n proposals for one role, with different subjects and amounts. It records each with its route, so that
// policy need not read their facts.
func (s *shop) fill(n int) []lifecycle.ID {
	const batch = 250
	model, ids := s.state(s.refund("model", "1")), make([]lifecycle.ID, n)
	for first := 0; first < n; first += batch {
		s.Must(s.Bus.Do(s.t.Context(), lifecycle.ByProposal, func(tx *lifecycle.Tx) error {
			for i := first; i < min(first+batch, n); i++ {
				order, amount := fmt.Sprint("B-", i), int64(i*7919%499+1)
				content := lifecycle.Content{Claims: model.Content.Claims, Actions: []action.Action{
					{Kind: "refund", Args: jsontext.Value(fmt.Sprintf(`{"amount":%d,"order":%q}`, amount, order))},
				}}
				route := *model.Route
				route.Title, route.Subjects = "Refund order "+order, []lifecycle.Subject{{Kind: "refund", Name: order}}
				route.Amounts = []money.Amount{{Value: money.Int(amount), Currency: "EUR"}}
				ids[i], tx.Service = lifecycle.NewID(tx.Now), lifecycle.ByProposal
				tx.Emit(ids[i], &lifecycle.Proposed{Version: lifecycle.NewVersion("test", model.Requester, content), Requester: model.Requester})
				tx.Service = lifecycle.ByPolicy
				tx.Emit(ids[i], &lifecycle.Routed{Route: route, Revision: 1})
			}
			return nil
		}))
	}
	return ids
}

// BenchmarkPages fetches pages over HTTP while 100,000 proposals wait for the person, or 10,000 with -short. Each
// review is a first opening, which is recorded on disk.
func BenchmarkPages(b *testing.B) {
	s := open(b)
	s.Forged = true
	n := 100_000
	if testing.Short() {
		n = 10_000
	}
	ids, sam := s.fill(n), s.as("sam")
	sam.Get("/inbox").Expect(http.StatusOK, fmt.Sprint("Waiting ", n+1))
	sam.Get(wire.PageURL("", ids[0])).Expect(http.StatusOK, "Your decision") // also waits for the index to catch up
	opened := 0
	for _, c := range []struct {
		name string
		path func() string
	}{
		{"queue", func() string { return "/inbox" }},
		{"search", func() string { return "/inbox?q=b-4242" }},
		{"review", func() string { opened++; return wire.PageURL("", ids[opened*7919%len(ids)]) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				response, err := sam.HTTP.Get(s.URL + c.path())
				if err != nil || response.StatusCode != http.StatusOK {
					b.Fatal(response, err)
				}
				_, _ = io.Copy(io.Discard, response.Body)
				response.Body.Close()
			}
		})
	}
}
