package cluster_test

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/paraph/paraph/internal/cluster/clustertest"
	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

func TestTwoReplicasOfEachServiceActAsOne(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, setup).Provision()
	all := runApart(c, 2)
	t.Run("a limit counts across replicas", all.limitsHold)
	t.Run("repeats join across replicas and run once", all.repeatsJoin)
	t.Run("a stop at one replica holds at all", all.stopHolds)
	t.Run("each timer fires once", func(t *testing.T) { all.timersFireOnce(t, c) })
	t.Run("both audit replicas keep one log", func(t *testing.T) {
		first, second := all[lifecycle.ByAudit][0].VerifyLog(), all[lifecycle.ByAudit][1].VerifyLog()
		if first != second {
			t.Errorf("one counts %+v and the other %+v", first, second)
		}
	})
}

// race proposes n requests at once, through both replicas.
func (all replicas) race(t *testing.T, n int, kind action.Kind, args func(i int) string) []*wire.Proposal {
	proposals := make([]*wire.Proposal, n)
	var racing sync.WaitGroup
	for i := range n {
		racing.Go(func() {
			var err error
			if proposals[i], err = all[lifecycle.ByProposal][i%2].Submit(apptest.Agent, wire.Request{Kind: kind, Args: []byte(args(i))}); err != nil {
				t.Error(err)
			}
		})
	}
	racing.Wait()
	return proposals
}

func (all replicas) calls(path string) (n int) {
	for _, call := range all[lifecycle.ByExecutor][0].Target.Calls() {
		if call.Path == path {
			n++
		}
	}
	return n
}

func (all replicas) limitsHold(t *testing.T) {
	modes := map[lifecycle.Mode]int{}
	for _, p := range all.race(t, 20, "credit", func(i int) string { return fmt.Sprintf(`{"customer":"c","order":"%d"}`, i) }) {
		modes[p.Mode]++
	}
	if modes[lifecycle.ActAndReport] != 5 || modes[lifecycle.ActWithApproval] != 15 {
		t.Errorf("the modes are %v, want 5 to run alone and 15 to wait", modes)
	}
}

func (all replicas) repeatsJoin(t *testing.T) {
	proposals := all.race(t, 10, "refund", func(int) string { return `{"order":"same"}` })
	for _, p := range proposals {
		if p.ID != proposals[0].ID {
			t.Fatalf("the same request made %s and %s", p.ID, proposals[0].ID)
		}
	}
	var deciding sync.WaitGroup
	for _, inbox := range all[lifecycle.ByInbox] {
		deciding.Go(func() {
			if _, err := inbox.Decide("sam", wire.Approve, proposals[0], wire.Answer{}); err != nil && !errors.Is(err, problem.AlreadyDecided) {
				t.Error(err)
			}
		})
	}
	deciding.Wait()
	all[lifecycle.ByProposal][1].Await(proposals[0].ID, lifecycle.StatusExecuted)
	if n := all.calls("/refunds/same"); n != 1 {
		t.Errorf("the target got %d calls", n)
	}
}

func (all replicas) stopHolds(t *testing.T) {
	inboxes, doors := all[lifecycle.ByInbox], all[lifecycle.ByProposal]
	p := doors[0].Propose("refund", `{"order":"held"}`)
	scope := wire.Switch{Scope: lifecycle.Scope{Kind: "refund"}, Reason: "test"}
	inboxes[0].Must(inboxes[0].Call(apptest.Admin, http.MethodPost, "/v1/switch/stop", scope, nil))
	for _, door := range doors {
		if _, err := door.Submit(apptest.Agent, wire.Request{Kind: "refund", Args: []byte(`{"order":"new"}`)}); !errors.Is(err, problem.Stopped) {
			t.Errorf("a proposal after the stop got %v", err)
		}
	}
	inboxes[1].Approve("sam", p)
	// By the time that the executors have run a later approval, they have passed over this one.
	doors[0].Await(doors[0].Propose("credit", `{"customer":"other","order":"free"}`).ID, lifecycle.StatusExecuted)
	if n := all.calls("/refunds/held"); n != 0 {
		t.Errorf("the target got %d calls under the stop", n)
	}
	inboxes[1].Must(inboxes[1].Call(apptest.Admin, http.MethodPost, "/v1/switch/resume", scope, nil))
	doors[1].Await(p.ID, lifecycle.StatusExecuted)
	if n := all.calls("/refunds/held"); n != 1 {
		t.Errorf("the target got %d calls after the resume", n)
	}
}

func (all replicas) timersFireOnce(t *testing.T, c *clustertest.Cluster) {
	door := all[lifecycle.ByProposal][0]
	proposals := all.race(t, 6, "timed", func(i int) string { return fmt.Sprintf(`{"order":"%d"}`, i) })
	for _, step := range []struct {
		after time.Duration
		until func(*lifecycle.Proposal) bool
	}{
		{100 * time.Minute, func(p *lifecycle.Proposal) bool { return p.Review.Reminders > 0 }},
		{30 * time.Minute, func(p *lifecycle.Proposal) bool { return p.Review.Escalated }},
		{3 * time.Hour, func(p *lifecycle.Proposal) bool { return p.Status == lifecycle.StatusExpired }},
	} {
		c.Advance(step.after)
		for _, p := range proposals {
			door.AwaitState(p.ID, step.until)
		}
	}
	verbs := map[string]int{}
	for _, r := range door.Records() {
		verbs[r.Type().Verb]++
	}
	for _, verb := range []string{"reminded", "escalated", "expired"} {
		if verbs[verb] != len(proposals) {
			t.Errorf("%d proposals were %s %d times", len(proposals), verb, verbs[verb])
		}
	}
}
