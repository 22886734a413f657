package oversight_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// A logged is a line of the export as an outsider reads it: with another JSON library, and none of Paraph's types.
type logged struct {
	Event struct {
		Type string
		Time time.Time
		Data struct {
			Kind, Role, Channel, Verdict, Reason, Mode string
			Edited, Undo, Again                        bool
			Asked, Opened                              time.Time
			By                                         json.RawMessage
			Subjects                                   []struct{ Kind string }
		}
	}
}

// recount works out from an export what the metrics must say. The ratios cover the days from since on.
func recount(t *testing.T, export []byte, since time.Time) samples {
	want, decided, yes, unchanged := samples{}, samples{}, samples{}, samples{}
	for line := range bytes.Lines(export) {
		var entry logged
		if err := json.Unmarshal(line, &entry); err != nil {
			t.Fatal(err)
		}
		e, d := entry.Event, entry.Event.Data
		who := fmt.Sprintf("kind=%q,role=%q", d.Kind, d.Role)
		switch strings.TrimSuffix(strings.TrimPrefix(e.Type, "paraph.proposal."), ".v1") {
		case "voted", "approved", "accepted", "rejected", "returned":
			if d.Undo {
				continue
			}
			var by struct{ ID string }
			_ = json.Unmarshal(d.By, &by)
			want[fmt.Sprintf(`paraph_decisions_total{channel=%q,edited="%t",kind=%q,outcome=%q,role=%q}`, d.Channel, d.Edited, d.Kind, d.Verdict, d.Role)]++
			want[fmt.Sprintf(`paraph_approver_decisions_total{approver=%q,edited="%t",kind=%q,outcome=%q}`, by.ID, d.Edited, d.Kind, d.Verdict)]++
			want.observe("paraph_time_to_decide_seconds", who, e.Time.Sub(d.Asked))
			if !d.Opened.IsZero() {
				want.observe("paraph_review_seconds", who, e.Time.Sub(d.Opened))
			}
			if !e.Time.Before(since) {
				decided[d.Kind]++
				if d.Verdict == "approved" || d.Verdict == "accepted" {
					yes[d.Kind]++
					unchanged[d.Kind] += map[bool]float64{false: 1}[d.Edited]
				}
			}
		case "undone":
			want[fmt.Sprintf(`paraph_undos_total{kind=%q,reason=%q,role=%q}`, d.Kind, d.Reason, d.Role)]++
		case "expired":
			want["paraph_expiries_total{"+who+"}"]++
		case "routed":
			if d.Mode == "act_and_report" && !d.Again {
				want[fmt.Sprintf(`paraph_automatic_actions_total{kind=%q}`, d.Subjects[0].Kind)]++
			}
		}
	}
	for kind, n := range decided {
		want[fmt.Sprintf(`paraph_approval_ratio{kind=%q}`, kind)] = yes[kind] / n
		want[fmt.Sprintf(`paraph_unchanged_approval_ratio{kind=%q}`, kind)] = unchanged[kind] / n
	}
	return want
}

func (all samples) observe(name, labels string, d time.Duration) {
	all[name+"_count{"+labels+"}"]++
	all[name+"_sum{"+labels+"}"] += float64(d.Milliseconds()) / 1000
	for _, bound := range strings.Fields("1 2 3 5 10 20 30 60 120 300 900 3600 14400 86400 604800 +Inf") {
		limit, err := time.ParseDuration(bound + "s")
		all[fmt.Sprintf("%s_bucket{%s,le=%q}", name, labels, bound)] += map[bool]float64{true: 1}[err != nil || d <= limit]
	}
}

// like returns the series of every metric that the other samples have.
func (all samples) like(other samples) samples {
	some := samples{}
	for series := range other {
		if _, done := some[series]; !done {
			name, _, _ := strings.Cut(series, "{")
			maps.Copy(some, all.named(name))
		}
	}
	return some
}

func TestTheMetricsEqualACountMadeFromTheAuditExport(t *testing.T) {
	t.Parallel()
	s := open(t, "", "oversight: {names: true}")
	s.Advance(time.Until(time.Now().Truncate(24 * time.Hour).Add(25 * time.Hour))) // far from midnight, when the window moves
	s.simulate()
	s.mixedDay()
	s.VerifyLog()
	want := recount(t, s.Export(), s.Bus.Now().Truncate(24*time.Hour).AddDate(0, 0, -6))
	if n := want.named("paraph_decisions_total").sum(); n < 3000 {
		t.Fatalf("the export has only %v decisions", n)
	}
	check := func(when string) {
		t.Helper()
		if diff := cmp.Diff(want, scrape(t, s.MetricsURL).like(want), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			t.Errorf("%s (-export +metrics):\n%s", when, diff)
		}
	}
	check("at first")
	s.Restart()
	check("after a restart")
	data := s.Config.Data
	s.Stop()
	removeIndex(t, data)
	s.Restart()
	check("with the index built again")

	if problems, err := promlint.New(strings.NewReader(get(t, s.MetricsURL+"/metrics"))).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("promlint: %v %v", problems, err)
	}
}

func TestTheMetricsShowWhatWaitsWhatIsStoppedAndWhatWasRefused(t *testing.T) {
	t.Parallel()
	s := open(t, "", "")
	s.mixedDay()
	if _, err := s.Decide("auditor", wire.Approve, s.refund(), wire.Answer{}); err == nil {
		t.Fatal("an auditor approved")
	}
	s.Must(s.Call(apptest.Admin, "POST", "/v1/switch/stop", wire.Switch{Scope: lifecycle.Scope{Kind: "assign"}, Reason: "test"}, nil))
	s.SetPolicy("actions: 7")
	got := scrape(t, s.MetricsURL)
	for series, want := range (samples{
		`paraph_backlog{kind="refund",role="SUPPORT"}`: 3, `paraph_open_proposals{status="returned"}`: 1, `paraph_open_proposals{status="unknown"}`: 0,
		`paraph_stops{scope="part"}`: 1, `paraph_stops{scope="everything"}`: 0, `paraph_refused_attempts_total{code="forbidden"}`: 1,
		`paraph_overrides_total{kind="refund",outcome="rejected",reason="DATA_WRONG",role="SUPPORT"}`: 1,
		`paraph_unopened_decisions_total{kind="refund",role="SUPPORT"}`:                               4,
		`paraph_policy_broken`: 1, `paraph_ready`: 1, `paraph_oversight_readable`: 1,
	}) {
		if value, ok := got[series]; !ok || value != want {
			t.Errorf("%s is %v (present: %t), want %v", series, value, ok, want)
		}
	}
	if wait := got[`paraph_oldest_wait_seconds{kind="refund",role="SUPPORT"}`]; wait < 61*60 {
		t.Errorf("the oldest wait is %v s", wait)
	}
	if _, ok := got[`paraph_review_seconds_count{kind="advise",role="SUPPORT"}`]; ok {
		t.Error("an item that was never opened has a time with the item open")
	}
}

func TestApproversBeyondTheLimitLoseTheirSeriesButTheFlaggedStay(t *testing.T) {
	t.Parallel()
	s := open(t, "", "oversight: {max_approvers: 3}")
	s.simulate()
	got := scrape(t, s.MetricsURL)
	flagged := got.named("paraph_approver_flagged")
	if len(flagged) != 3 || flagged.sum() != 3 || got["paraph_approvers_omitted"] != 7 {
		t.Errorf("%v, and %v omitted", flagged, got["paraph_approvers_omitted"])
	}
}

// rush approves proposals all at once, as a script would, having opened each an hour before.
func (s *shop) rush(person string, proposals []*wire.Proposal) {
	s.t.Helper()
	for _, p := range proposals {
		s.Packet(person, p.ID)
	}
	s.Advance(time.Hour)
	failures := make(chan error)
	for _, p := range proposals {
		go func() {
			_, err := s.Decide(person, wire.Approve, p, wire.Answer{})
			failures <- err
		}()
	}
	for range proposals {
		s.Must(<-failures)
	}
}

func TestABurstIsSeenEvenWhenItIsSpreadOverManyKinds(t *testing.T) {
	t.Parallel()
	settings := setup("", "oversight: {names: true}")
	for i := range 30 {
		settings.Policy += fmt.Sprintf("  kind_%d: {mode: recommend, approver: SUPPORT}\n", i)
	}
	s := &shop{Server: apptest.Start(t, settings), t: t}
	var proposals []*wire.Proposal
	for i := range 30 {
		proposals = append(proposals, s.Propose(action.Kind(fmt.Sprint("kind_", i)), "{}"))
	}
	s.rush("ana", proposals)
	if got := scrape(t, s.MetricsURL); got[`paraph_approver_signal{approver="ana",kind="kind_7",signal="burst"}`] != 1 {
		t.Errorf("no burst among %v", got.named("paraph_approver_signal"))
	}
}
