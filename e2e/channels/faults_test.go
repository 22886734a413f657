//go:build faults

package channels_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/paraph/paraph/internal/cluster/clustertest"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

func TestAnInboxTakesOverFromOneThatIsCutOffWithLettersUnsent(t *testing.T) {
	r := newReceiver(t)
	c := clustertest.Start(t, setup(r.config(""))).Provision()
	c.Run(lifecycle.ByPolicy)
	agents, first := c.Run(lifecycle.ByProposal), c.Run(lifecycle.ByInbox)
	var all []*wire.Proposal
	propose := func() {
		for range 10 {
			all = append(all, agents.Propose("refund", fmt.Sprintf(`{"order":"%d","euros":5}`, len(all))))
		}
	}
	propose()
	apptest.Eventually(t, "the first ten are sent", func() bool { return len(r.all()) == 10 && metric(first, "paraph_channel_backlog") == 0 })
	second := c.Run(lifecycle.ByInbox)
	r.refuse(http.StatusInternalServerError)
	propose()
	apptest.Eventually(t, "the next ten have failed", func() bool { return metric(first, "paraph_channel_deliveries_total", "retried") >= 10 })
	// It runs on, and its retries fall due, but it can no longer tell whether it leads.
	first.Forged = true
	first.JS.Conn().Close()
	r.refuse(0)
	propose()
	apptest.Eventually(t, "all are sent", func() bool { return len(r.all()) >= len(all) && metric(second, "paraph_channel_backlog") == 0 })
	for _, p := range all {
		if got := r.story(p.ID); got != "pending/pending " {
			t.Errorf("%s: %q", p.Title, got)
		}
	}
}
