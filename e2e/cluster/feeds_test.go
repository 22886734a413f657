package cluster_test

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/paraph/paraph/internal/cluster"
	"github.com/paraph/paraph/internal/cluster/clustertest"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/broker"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

func TestTheNATSDoorLosesAndDoublesNothingWhenAReplicaLeaves(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, withGuests).Provision()
	c.Run(lifecycle.ByPolicy)
	elder := c.Run(lifecycle.ByProposal)
	c.Run(lifecycle.ByProposal)
	admin := connect(t, c, cluster.AdminFolder, broker.Account)
	outcomes, err := admin.SubscribeSync(wire.OutcomeSubject + apptest.Agent + ".*.denied")
	c.Files.Must(err)

	events, proposals := map[string]bool{}, map[string]bool{}
	submit := func(from, to int) {
		for n := from; n < to; n++ {
			event := fmt.Appendf(nil, `{"specversion":"1.0","id":"%d","source":"test","type":"test","data":{"kind":"unlisted","args":{"n":%[1]d}}}`, n)
			for range 2 {
				admin.store(&nats.Msg{Subject: wire.SubmitSubject + apptest.Agent, Data: event})
			}
		}
		for len(proposals) < to {
			var e struct {
				ID      string `json:"id"`
				Subject string `json:"subject"`
			}
			message, err := outcomes.NextMsg(apptest.Patience)
			c.Files.Must(err)
			c.Files.Must(json.Unmarshal(message.Data, &e))
			events[e.ID], proposals[e.Subject] = true, true
		}
	}
	submit(0, 10)
	elder.Stop()
	submit(10, 20)

	made := 0
	for _, record := range c.Run(lifecycle.ByPolicy).Records() {
		if _, ok := record.Data.(*lifecycle.Proposed); ok {
			made++
		}
	}
	if made != 20 || len(events) != 20 {
		t.Fatalf("20 events, each sent twice, made %d proposals and %d distinct outcomes", made, len(events))
	}
}
