//go:build faults

package faults_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/auditlog"
	"github.com/paraph/paraph/pkg/auditor"
	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/keys"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// judge waits for every proposal to come to rest, and compares Paraph's account with the ledger. The target has
// already objected to any call that was unapproved or made twice.
func (r *run) judge() {
	statuses, open := map[lifecycle.Status]int{}, []lifecycle.ID{}
	for _, it := range r.items {
		p := r.settled(it)
		if statuses[p.Status]++; p.Status.Open() {
			open = append(open, p.ID)
		}
	}
	inbox := r.inbox()
	for _, id := range open {
		if !inbox[id] {
			r.t.Errorf("proposal %s is open, and not in its approver's inbox", id)
		}
	}
	verified, counts := r.verifyLog()
	if counts.Proposals != len(r.items) {
		r.t.Errorf("%d requests made %d proposals", len(r.items), counts.Proposals)
	}
	r.t.Logf("%d proposals: %s", len(r.items), tally(statuses))
	r.locked(func() { r.t.Logf("%d effects at the target, which %s", len(r.done), tally(r.misdeeds)) })
	r.t.Logf("the log has %d entries and %d starts, and extends the %d checkpoints given out on the way",
		verified.Checkpoint.Size, counts.Calls, len(r.checkpoints))
}

func tally[K ~string](counts map[K]int) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s: %d", key, counts[key]))
	}
	return strings.Join(parts, "; ")
}

// settled returns an item's proposal once it stands as the ledger says that it must.
func (r *run) settled(it *item) wire.Proposal {
	for giveUp := time.Now().Add(apptest.Patience); ; time.Sleep(100 * time.Millisecond) {
		p, err := r.get(it.id, "")
		if err != nil {
			r.t.Fatalf("item %d was acknowledged as proposal %q, and now: %v", it.n, it.id, err)
		}
		var wrong string
		if r.locked(func() { wrong = r.objection(it, p) }); wrong == "" {
			return p
		}
		if time.Now().After(giveUp) {
			r.t.Fatalf("item %d, proposal %s, is %s, but %s: %+v", it.n, p.ID, p.Status, wrong, p)
		}
	}
}

func (l *ledger) objection(it *item, p wire.Proposal) string {
	if !it.allowed {
		want := map[wire.Command]lifecycle.Status{wire.Reject: lifecycle.StatusRejected, withdraw: lifecycle.StatusWithdrawn, "": lifecycle.StatusPending}
		if p.Status != want[it.command] {
			return "it should be " + string(want[it.command])
		}
		return ""
	}
	for _, result := range p.Results {
		if s := it.steps[result.Action]; result.Done != l.done[s.operation] || !result.Done && !s.turnedAway {
			return fmt.Sprintf("the target disagrees on action %d", result.Action)
		}
	}
	switch p.Status {
	case lifecycle.StatusExecuted:
		if slices.ContainsFunc(it.steps, func(s *step) bool { return !l.done[s.operation] }) {
			return "an action never took effect"
		}
	case lifecycle.StatusFailed, lifecycle.StatusPartial:
		if !slices.ContainsFunc(it.steps, func(s *step) bool { return s.turnedAway }) {
			return "the target refused nothing"
		}
	case lifecycle.StatusUnknown:
		if s := it.steps[len(p.Results)]; s.kind == deduplicated && !s.refused || s.kind == lookedUp && (l.done[s.operation] || s.commitsLate) {
			return "a repeat or a lookup would settle it"
		}
	default:
		return "its approval was acknowledged"
	}
	return ""
}

func (r *run) inbox() map[lifecycle.ID]bool {
	listed := map[lifecycle.ID]bool{}
	for page := (wire.Queue{}); ; {
		path := "/v1/inbox?limit=500&after=" + url.QueryEscape(page.Next)
		r.files.Must(r.send(request{to: lifecycle.ByInbox, as: approver, method: http.MethodGet, path: path}, &page))
		for _, it := range page.Items {
			listed[it.ID] = true
		}
		if page.Next == "" {
			return listed
		}
	}
}

// verifyLog checks each audit process's export: the chain, every token, and every checkpoint seen before.
func (r *run) verifyLog() (verified auditlog.Verified, counts auditor.Counts) {
	c, err := config.Load(r.files.ConfigFile())
	r.files.Must(err)
	lineage, err := (&keys.Store{Dir: c.Keys}).Lineage(keys.Audit)
	r.files.Must(err)
	trust := auditlog.Trust{Keys: lineage, Earlier: slices.Clone(r.checkpoints)}
	for _, p := range r.serving[lifecycle.ByAudit] {
		admin, err := p.client(apptest.Admin)
		r.files.Must(err)
		export, err := admin.Send(r.t.Context(), http.MethodGet, "/v1/audit/export", nil, nil)
		r.files.Must(err)
		var opinion auditor.Opinion
		verified, opinion, err = auditor.VerifyExport(export.Body, trust, func(uint64) {})
		export.Body.Close()
		if err != nil || opinion.Unsound > 0 || opinion.Strays > 0 {
			r.t.Fatalf("the log from %s: %v, %+v", p.name, err, opinion)
		}
		trust.Earlier, counts = append(trust.Earlier, verified.Checkpoint), opinion.Counts
	}
	return verified, counts
}
