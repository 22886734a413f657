package cluster_test

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/paraph/paraph/internal/cluster/clustertest"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

func ready(s *apptest.Server) bool {
	response, err := http.Get(s.MetricsURL + "/readyz")
	s.Must(err)
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func TestAReplicaThatIsCutOffStopsActingAndLaterCatchesUpPastTheTrimming(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, setup).Provision()
	others := runApart(c, 1)
	door, inbox, direct := others[lifecycle.ByProposal][0], others[lifecycle.ByInbox][0], c.URL
	var network link
	c.URL = network.through(t, direct)
	lone := c.Run()
	c.URL = direct
	waiting := lone.Propose("refund", `{"order":"waiting"}`)

	network.cut.Lock()
	mend := sync.OnceFunc(network.cut.Unlock)
	defer mend()
	apptest.Eventually(t, "the replica reports not ready", func() bool { return !ready(lone) })
	if _, err := lone.Decide("sam", wire.Approve, waiting, wire.Answer{}); !errors.Is(err, problem.Unavailable) {
		t.Errorf("an approval at the replica that is cut off got %v", err)
	}
	var missed []*wire.Proposal
	for i := range 5 {
		p := inbox.Approve("sam", door.Propose("refund", fmt.Sprintf(`{"order":"%d"}`, i)))
		missed = append(missed, door.Await(p.ID, lifecycle.StatusExecuted))
	}
	c.Advance(2 * time.Minute)
	stream, err := c.Admin().Stream(t.Context(), bus.Stream)
	door.Must(err)
	apptest.Eventually(t, "what it missed has left the working stream", func() bool {
		info, err := stream.Info(t.Context())
		return err == nil && info.State.FirstSeq > door.Bus.Get(missed[4].ID).Seqs[4]
	})

	mend()
	apptest.Eventually(t, "the replica is ready", func() bool { return ready(lone) })
	for _, s := range []*apptest.Server{lone, c.Run()} {
		for _, p := range missed {
			s.Await(p.ID, lifecycle.StatusExecuted)
		}
		s.Await(waiting.ID, lifecycle.StatusPending)
	}
	lone.Await(lone.Approve("sam", waiting).ID, lifecycle.StatusExecuted)
	if calls := lone.Target.Calls(); len(calls) != len(missed)+1 {
		t.Errorf("the target got %v", calls)
	}
	lone.VerifyLog()
}
