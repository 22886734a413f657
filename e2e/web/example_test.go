//go:build browser

package web_test

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/paraph/paraph/internal/demo"
	"github.com/paraph/paraph/pkg/app"
	"github.com/paraph/paraph/pkg/web"
	"github.com/paraph/paraph/pkg/web/webtest"
	"github.com/paraph/paraph/pkg/wire"
)

// startDemo returns the demo with its five proposals, by order.
func startDemo(t *testing.T) (*demo.Demo, map[string]*wire.Proposal) {
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	d, err := demo.Start(t.Context(), demo.Options{App: app.Options{Log: log}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	orders, err := d.Announce(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return d, orders
}

func link(t *testing.T, d *demo.Demo, person string) string {
	address, err := web.SignInLink(t.Context(), d.Host, person, time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func TestBrowserWalksTheBlockedOrdersAsEachRole(t *testing.T) {
	d, orders := startDemo(t)
	writes := func(want int, when string) {
		t.Helper()
		if got := d.ERP.Writes(); len(got) != want {
			t.Fatalf("%s the ERP has the writes %v, want %d", when, got, want)
		}
	}
	writes(1, "before anyone looks")

	tab := webtest.NewTab(t).Open(link(t, d, demo.Clerk)).Inspect("link").Go("Continue as").Inspect("queue")
	tab.Open(orders["4711"].URL).Sees("This is not open to you", "CREDIT_MANAGER")

	tab.Open(link(t, d, demo.CreditManager)).Go("Continue as").Go("Release the credit block on order 4711")
	tab.Sees("Nothing has happened yet.", "41,200.00 EUR", "Credit limit", "B (blocked)").Inspect("4711")
	approve := webtest.Eval[float64](tab, `document.querySelector("#panel button").getBoundingClientRect().top`)
	tab.Go("Approve").Sees("Done.", "approved by you").Inspect("approved")
	if next := webtest.Eval[float64](tab, `document.querySelector("#panel a").getBoundingClientRect().bottom`); next > approve {
		t.Errorf("Next ends at %v and Approve begins at %v, so a double click could approve unseen", next, approve)
	}
	tab.Go("Next in your inbox").Sees("Nothing waits for you")
	writes(2, "after the release")

	tab.Open(link(t, d, demo.HeadOfFinance)).Go("Continue as").On(webtest.Phone).Go("Release the credit block on order 4712")
	tab.Sees("more than 5% over the credit limit").Click("Reject").Go("Customer payment expected").Sees("Rejected by you.")

	tab.Open(link(t, d, demo.Clerk)).Go("Continue as").Go("Write to the customer about order 4713").Inspect("draft")
	tab.Go("Edit").Inspect("edit").Go("Cancel").Go("Accept").Sees("Accepted by you.")
	tab.Go("Next in your inbox").Sees("order 4714").Click("Reject").Go("Wrong action").Sees("Rejected by you.")
	writes(2, "after two rejections and a draft")

	tab.Go("Inbox").Go("To acknowledge").Go("Give order 4715").Sees("Done automatically.").Inspect("automatic")
	tab.Click("Undo").Go("Wrong clerk").Sees("Undone.")
	writes(3, "after the undo")
	tab.Go("Decided").Sees("You undid it: Wrong clerk", "You rejected it: Wrong action", "You accepted it").Inspect("decided")
}

// With PARAPH_PICTURE set to docs/images/review.png, this remakes the README's picture.
func TestBrowserPicturesTheReviewPage(t *testing.T) {
	d, orders := startDemo(t)
	tab := webtest.NewTab(t).Open(link(t, d, demo.HeadOfFinance)).Go("Continue as").Open(orders["4712"].URL)
	tab.On(webtest.Screen{Width: 1160, Height: 1150, Scale: 1.5, Scheme: "light"}).Sees("88,000.00 EUR", "What the agent says")
	tab.Picture(cmp.Or(os.Getenv("PARAPH_PICTURE"), filepath.Join(t.TempDir(), "review.png")))
}
