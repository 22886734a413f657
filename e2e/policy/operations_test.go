package policy_test

import (
	"testing"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

const (
	checkout = `{"host":"web-1","service":"checkout"}`
	restart  = "restart_service " + checkout
)

func TestOperationsInStaging(t *testing.T) {
	t.Parallel()
	s := start(t, example(t, "operations", "environment: production", "environment: staging"))
	s.serve("/hosts/web-1/services/checkout/logs", `["started"]`)
	if logs := s.runs(s.routed(s.propose("read_logs "+checkout), "allow [] []")); string(logs.Result) != `["started"]` {
		t.Errorf("got the logs %s", logs.Result)
	}
	s.is(s.routed(s.propose(`delete_database {"name":"orders"}`), "deny [] [NEVER_ALLOWED]"), lifecycle.StatusDenied)
	for range 3 {
		s.runs(s.routed(s.propose(restart), "act_and_report [ON_CALL] []"))
	}
	s.routed(s.propose(restart), "act_with_approval [ON_CALL] [RESTART_LOOP]")
	const call = "/hosts/web-1/services/checkout/restart " + checkout
	s.called(call, call, call)
}

func TestOperationsAnApprovalServesOneHostInOneEnvironment(t *testing.T) {
	t.Parallel()
	s := start(t, example(t, "operations"))
	p := s.routed(s.propose(restart), "act_with_approval [ON_CALL] [NOT_STAGING]")
	approval := wire.Answer{Digest: p.Digest, Revision: p.Revision, Confirm: []string{"web-1"}}

	otherHost := s.propose(`restart_service {"host":"web-2","service":"checkout"}`)
	s.refuses(problem.Stale, "on-call", wire.Approve, otherHost, approval)
	elsewhere := start(t, example(t, "operations", "environment: production", "environment: recovery"))
	elsewhere.refuses(problem.Stale, "on-call", wire.Approve, elsewhere.propose(restart), approval)

	s.runs(s.do("on-call", wire.Approve, p, approval))
	s.is(&s.Packet("on-call", otherHost.ID).Proposal, lifecycle.StatusPending)
	s.called("/hosts/web-1/services/checkout/restart " + checkout)
	elsewhere.called()
}

func TestOperationsWhatWasProposedInOneEnvironmentDoesNotRunInAnother(t *testing.T) {
	t.Parallel()
	s := start(t, example(t, "operations", "environment: production", "environment: recovery"))
	p := s.propose(restart)
	s.Write("paraph.yaml", example(t, "operations").Config+"metrics_listen: 127.0.0.1:0\n")
	s.Restart()
	if _, err := s.Decide("on-call", wire.Approve, p, wire.Answer{Confirm: []string{"web-1"}}); err == nil {
		s.Await(p.ID, lifecycle.StatusPending, lifecycle.StatusDenied)
	}
	s.called()
}
