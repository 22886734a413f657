package gate_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	lc "github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// queue pages through a person's inbox, two at a time.
func (g *gate) queue(person, query string) (ids []lc.ID) {
	g.t.Helper()
	for after := ""; ; {
		var page wire.Queue
		g.Must(g.Call(person, http.MethodGet, "/v1/inbox?limit=2&after="+after+query, nil, &page))
		for _, item := range page.Items {
			ids = append(ids, item.ID)
		}
		if after = page.Next; after == "" {
			return ids
		}
	}
}

func TestTheQueueIsOrderedFilteredAndKeptCurrent(t *testing.T) {
	g := start(t)
	g.SetPolicy(strings.Replace(policy, "  pay_once:\n", "  pay_once:\n    title: Pay Öl {id}\n    amount: {value: args.euros, currency: EUR}\n", 1))
	holds := func(query string, want ...lc.ID) {
		t.Helper()
		if got := g.queue("clerk", query); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", query, got, want)
		}
	}
	holds("")
	pay := func(euros int) *wire.Proposal {
		return g.Propose("pay_once", fmt.Sprintf(`{"id":"N%d","euros":%[1]d}`, euros))
	}
	small, large, middle, urgent := pay(5), pay(500), pay(50), g.Propose("pay", `{"id":"1"}`)
	report := g.Await(g.Propose("assign", `{"id":"1"}`).ID, lc.StatusExecuted)
	own, err := g.Submit("second", wire.Request{Kind: "pay_once", Args: []byte(`{"id":"own","euros":7}`), OnBehalfOf: "clerk"})
	g.Must(err)
	holds("", urgent.ID, large.ID, middle.ID, small.ID, report.ID)
	holds("&view=elsewhere", own.ID)
	holds("&kind=pay", urgent.ID)
	holds("&q=%C3%B6l+n50", large.ID, middle.ID)
	if got := g.queue("lead", "&agent=second"); !slices.Equal(got, []lc.ID{own.ID}) {
		t.Errorf("the lead's queue for one agent: %v", got)
	}

	g.Await(g.Approve("clerk", large).ID, lc.StatusExecuted)
	holds("", urgent.ID, middle.ID, small.ID, report.ID)
	g.Advance(31 * 24 * time.Hour)
	g.Await(urgent.ID, lc.StatusExpired)
	holds("", middle.ID, small.ID)
}
