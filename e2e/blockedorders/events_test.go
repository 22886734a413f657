package blockedorders_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/paraph/paraph/internal/demo"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/wire"
)

// drain returns the first page of parked events once no event waits.
func (e *example) drain() (page wire.ParkedEvents) {
	e.t.Helper()
	admin := e.as(demo.Admin)
	apptest.Eventually(e.t, "no event waits", func() bool {
		must(e.t, admin.Call(e.t.Context(), http.MethodGet, "/v1/events/parked", nil, &page))
		return page.Waiting == 0
	})
	return page
}

func TestAnOperatorListsRetriesAndDiscardsParkedEvents(t *testing.T) {
	t.Parallel()
	e := serve(t, func(_, text string) string {
		return strings.Replace(text, "rules: triage.yaml", "rules: triage.yaml\n  attempts: 1", 1)
	})
	// More than a page, about an order that the ERP does not have yet.
	order := e.ERP.Order("4711")
	order.Number = "9\x1b[2J"
	var batch []any
	for range 101 {
		batch = append(batch, order.Event())
	}
	must(t, e.as(demo.Source).Call(t.Context(), http.MethodPost, "/v1/events", batch, nil))
	first := fmt.Sprint(e.drain().Items[0].Number)

	list := e.run(demo.Admin, "events")
	if !strings.Contains(list, "101 parked") || strings.Count(list, "the subject was not found") != 101 || strings.Contains(list, "\x1b") {
		t.Fatalf("%.600q", list)
	}
	e.refused("operator", demo.Clerk, "events", "retry", "--all")
	e.refused("numbers or --all", demo.Admin, "events", "discard")
	equal(t, e.run(demo.Admin, "events", "discard", first), "Events discarded: 1.\n")
	e.refused("No event is parked under", demo.Admin, "events", "retry", first)

	e.ERP.Put(order)
	equal(t, e.run(demo.Admin, "events", "retry", "--all"), "Events queued again: 100.\n")
	equal(t, e.drain().Total, 0)
	equal(t, len(ask[wire.Queue](e, demo.CreditManager, "inbox").Items), 1)
}
