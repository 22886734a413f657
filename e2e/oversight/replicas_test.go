package oversight_test

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/paraph/paraph/internal/cluster"
	"github.com/paraph/paraph/pkg/app"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/keys"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// openOutside runs every service on a NATS server of its own, which replicas can join.
func openOutside(t *testing.T, refund string) *shop {
	broker, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), MaxPayload: bus.MaxPayload, NoSigs: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	broker.Start()
	t.Cleanup(func() {
		broker.Shutdown()
		broker.WaitForShutdown()
	})
	if !broker.ReadyForConnections(apptest.Patience) {
		t.Fatal("the NATS server did not start")
	}
	s := &shop{Server: apptest.Prepare(t, setup(refund, "nats: {url: '"+broker.ClientURL()+"', replicas: 1, accept_loss: true}")), t: t}
	s.Must((&keys.Store{Dir: filepath.Join(s.Dir, "data", "keys")}).Ensure())
	c, err := config.Load(s.ConfigFile())
	s.Must(err)
	conn, err := nats.Connect(broker.ClientURL())
	s.Must(err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	s.Must(err)
	s.Must(cluster.Provision(t.Context(), js, c))
	s.Restart()
	return s
}

func TestReplicasNeverDoubleASumOrATrialAndOneTakesOverFromAnother(t *testing.T) {
	t.Parallel()
	s := openOutside(t, "second_review: 100%")
	leads := func(url string) func() bool {
		return func() bool { return scrape(t, url)["paraph_oversight_leader"] == 1 }
	}
	apptest.Eventually(t, "the first process leads", leads(s.MetricsURL))
	replica, err := app.Start(t.Context(), s.ConfigFile(), app.Options{Only: []lifecycle.Service{lifecycle.ByOversight}, Log: slog.New(slog.DiscardHandler)})
	s.Must(err)
	defer replica.Close()

	const decisions = 10
	for range decisions {
		s.reject("ana", s.refund())
	}
	s.refund()
	s.trials(decisions)
	apptest.Eventually(t, "one process exports", func() bool {
		first, second := scrape(t, s.MetricsURL), scrape(t, replica.MetricsURL)
		total := first.named("paraph_decisions_total").sum() + second.named("paraph_decisions_total").sum()
		waiting := first.named("paraph_backlog").sum() + second.named("paraph_backlog").sum()
		if total > decisions || waiting > 1 {
			t.Fatalf("the replicas export %v decisions and a backlog of %v", total, waiting)
		}
		return total == decisions && waiting == 1
	})
	if planted := s.trials(decisions); len(planted) != decisions {
		t.Errorf("%d second reviews of %d decisions", len(planted), decisions)
	}

	s.Stop()
	apptest.Eventually(t, "the replica exports the same total", func() bool {
		return scrape(t, replica.MetricsURL).named("paraph_decisions_total").sum() == decisions
	})
}
