package channels_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/paraph/paraph/internal/cluster/clustertest"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

func TestTwoInboxesSendEverythingOnceThroughAHandOver(t *testing.T) {
	t.Parallel()
	o := newOutside(t)
	c := clustertest.Start(t, setup(o.config())).Provision()
	c.Run(lifecycle.ByPolicy)
	agents := c.Run(lifecycle.ByProposal)
	first := c.Run(lifecycle.ByInbox)
	var all []*wire.Proposal
	propose := func() *wire.Proposal {
		all = append(all, agents.Propose("refund", fmt.Sprintf(`{"order":"%d","euros":%d}`, len(all), 5+len(all)%2*100)))
		return all[len(all)-1]
	}
	message := o.slack.post("CSUPPORT", propose().ID)
	second := c.Run(lifecycle.ByInbox)
	o.slack.interact(second.URL, clicking("USAM", message, "approve"))
	o.slack.update(message, "Approved by sam")
	propose()
	propose()
	o.hook.of(propose().ID, wire.OnPending)
	propose()
	first.Stop()
	last := propose()

	for _, p := range all[1:] {
		o.hook.of(p.ID, wire.OnPending)
		o.mail.to("lea", string(p.ID))
		o.slack.await("it is posted", func(c *call) bool { return c.about(p.ID) })
	}
	_, err := second.Decide("lea", wire.Reject, all[1], wire.Answer{Reason: "DATA_WRONG"})
	second.Must(err)
	o.slack.update(o.slack.post("CLEAD", all[1].ID), "Rejected by lea")
	o.hook.of(last.ID, wire.OnPending)
	apptest.Eventually(t, "nothing waits", func() bool { return metric(second, "paraph_channel_backlog") == 0 })
	for _, p := range all[1:] {
		counts := [3]int{
			len(o.hook.where(func(d delivery) bool { return d.Data.ID == p.ID && d.Type == "proposal.pending" })),
			len(o.mail.where(func(l letter) bool { return l.to == "lea@example.com" && strings.Contains(l.body, string(p.ID)) })),
			len(o.slack.where(func(c *call) bool { return c.method == "chat.postMessage" && c.about(p.ID) })),
		}
		if counts != [3]int{1, 1, 1} {
			t.Errorf("%s was sent %v times by webhook, mail and Slack", p.Title, counts)
		}
	}
}
