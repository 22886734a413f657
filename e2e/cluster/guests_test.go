package cluster_test

import (
	"bytes"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/paraph/paraph/internal/cluster"
	"github.com/paraph/paraph/internal/cluster/clustertest"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/broker"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/proposal"
)

var withGuests = apptest.Setup{Policy: setup.Policy, People: setup.People, Config: `
sources: [{id: mesh, key_sha256: KEY_SHA256(mesh)}]
doors: {nats: {dashboards: [{id: wall, key_sha256: KEY_SHA256(wall)}]}}`}

type logBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func TestGuestsReachTheServicesWithTheirOwnKeysAndNoServiceLacksARight(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, withGuests).Provision()
	var log logBuffer
	c.Log = slog.New(slog.NewTextHandler(&log, nil))
	all := runApart(c, 1)
	guest := func(folder string) user {
		key, err := nats.NkeyOptionFromSeed(filepath.Join(c.Folder(folder), cluster.GuestKeyFile))
		c.Files.Must(err)
		conn, err := nats.Connect(c.URL, key, nats.RootCAs(filepath.Join(c.Folder(folder), broker.CAFile)),
			nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
		c.Files.Must(err)
		t.Cleanup(conn.Close)
		return user{conn, t}
	}
	agent, source, wall := guest("agent-agent"), guest("source-mesh"), guest("dashboard-wall")
	follow := func(u user, subject string) *nats.Subscription {
		subscription, err := u.SubscribeSync(subject)
		if u.refused(subject, err) {
			t.Fatalf("may not follow %s", subject)
		}
		return subscription
	}
	outcomes, feed := follow(agent, wire.OutcomeSubject+"agent.*.executed"), follow(wall, wire.FeedSubject+"*.executed")

	const event = `{"specversion":"1.0","id":"1","source":"test","type":"test","data":{"kind":"credit","args":{"customer":"c","order":"1"}}}`
	apptest.Eventually(t, "the source's event is stored", func() bool {
		answer, err := source.Request(wire.EventSubject+"mesh", []byte(event), apptest.Patience)
		return err == nil && strings.Contains(string(answer.Data), `"events":1`)
	})
	agent.store(&nats.Msg{Subject: wire.SubmitSubject + "agent", Data: []byte(event)})
	for _, subscription := range []*nats.Subscription{outcomes, feed} {
		if _, err := subscription.NextMsg(apptest.Patience); err != nil {
			t.Errorf("%s: %v", subscription.Subject, err)
		}
	}
	for _, u := range []user{agent, source, wall} {
		u.wantPublish("paraph.proposals.p.approved", false)
	}
	all[lifecycle.ByAudit][0].VerifyLog()
	log.Lock()
	defer log.Unlock()
	if strings.Contains(strings.ToLower(log.String()), "permissions violation") {
		t.Error(log.String())
	}
}

// A consumer delivers a stored body to the reply subject, and triage chooses both.
func TestWhatAServiceHasDeliveredElsewhereCountsAsNobodysMessage(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, withGuests).Provision()
	s, triage := c.Run(lifecycle.ByPolicy), connect(t, c, lifecycle.ByTriage, broker.Account)
	deliver := func(m *nats.Msg) {
		triage.store(&nats.Msg{Subject: "paraph.triage.events", Data: m.Data})
		s.Must(triage.PublishRequest("$JS.API.CONSUMER.MSG.NEXT.PARAPH_EVENTS.triage", m.Subject, nil))
	}
	before := s.Bus.Seq()
	deliver(eventAt(t, s, 1, lifecycle.ByInbox, "", &lifecycle.Stopped{}))
	apptest.Eventually(t, "it lands in the working stream", func() bool { return s.Bus.Seq() > before })
	if stops := s.Bus.Control().Stops; len(stops) > 0 {
		t.Errorf("it counted as the inbox's stop: %v", stops)
	}

	deliver(&nats.Msg{Subject: wire.SubmitSubject + apptest.Agent, Data: []byte("{}")})
	queue, err := c.Admin().Stream(t.Context(), "PARAPH_SUBMIT_"+apptest.Agent)
	s.Must(err)
	apptest.Eventually(t, "it lands in the agent's queue", func() bool {
		info, err := queue.Info(t.Context())
		return err == nil && info.State.LastSeq > 0
	})
	connect(t, c, cluster.AdminFolder, broker.Account).store(&nats.Msg{Subject: wire.SubmitSubject + apptest.Agent, Data: []byte("genuine")})
	consumer, err := queue.Consumer(t.Context(), proposal.Consumer.Durable)
	s.Must(err)
	if first, err := consumer.Next(); err != nil || string(first.Data()) != "genuine" {
		t.Errorf("the proposal service would get %v, %v", first, err)
	}
}
