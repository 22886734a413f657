package policy_test

import (
	"bytes"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/rehearse"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/wire"
)

func replay(t testing.TB, draft string, export []byte) rehearse.Report {
	t.Helper()
	policy, err := rules.Parse("draft.yaml", []byte(draft), nil)
	if err != nil {
		t.Fatal(err)
	}
	r := rehearse.NewReplay(policy)
	if err := r.ReadExport(bytes.NewReader(export)); err != nil {
		t.Fatal(err)
	}
	return r.Report()
}

func TestReplayShowsWhatADraftSavesAndWhatItWouldHaveLetThrough(t *testing.T) {
	s := officeServer(t)
	s.runs(s.propose("pay " + sum("alone", "10")))
	s.runs(s.Approve("ann", s.propose("pay "+sum("approved", "60"))))
	rejected := s.do("ann", wire.Reject, s.propose("pay "+sum("rejected", "70")), no)
	s.propose("pay " + sum("rejected", "70"))
	edited := s.runs(s.do("ann", wire.Approve, s.propose("pay "+sum("edited", "80")), editTo(sum("edited", "8"))))
	returned := s.do("ann", wire.Return, s.propose("pay "+sum("returned", "90")), no)
	s.do("ann", wire.Reject, s.propose("pay "+sum("still asked", "200")), no)
	s.propose("pay " + sum("raised", "400"))
	s.propose("wire {}")
	export := s.Export()
	if same := replay(t, office, export); same.Proposals != 9 || same.Changed != 0 || len(same.Missed) != 0 {
		t.Errorf("under the same policy: %+v", same)
	}

	draft := strings.NewReplacer("above: 50 EUR", "above: 100 EUR", "above: 500 EUR", "above: 300 EUR",
		"people: 2,", "people: 2, facts: {bank: {target: shop, get: /bank}},").Replace(office)
	report := replay(t, draft, export)
	var missed []string
	for _, m := range report.Missed {
		missed = append(missed, fmt.Sprint(m.Proposal, " ", m.Outcome, " ", m.Amounts))
	}
	for _, pair := range [][2]any{
		{report.Changes, "[{pay act_with_approval by CLERK act_and_report 4} {pay act_with_approval by CLERK act_with_approval by LEAD 1}]"},
		{report.Roles, "[{CLERK 6 1 5 0} {LEAD 0 1 0 1}]"},
		{report.Unclear, "[{wire Paraph could not read the fact bank. 1}]"},
		{missed, fmt.Sprintf("[%s rejected [70.00 EUR] %s edited [80.00 EUR] %s returned [90.00 EUR]]", rejected.ID, edited.ID, returned.ID)},
	} {
		if got := fmt.Sprint(pair[0]); got != pair[1] {
			t.Errorf("got  %s\nwant %s", got, pair[1])
		}
	}

	s.Write("draft.yaml", draft)
	s.Write("export.jsonl", string(export))
	s.Write("cut.jsonl", string(export[:bytes.LastIndexByte(export[:len(export)/2], '\n')+1]))
	fromFile, err := paraph(t, s.Dir, "policy replay draft.yaml export.jsonl")
	s.Must(err)
	live, err := paraph(t, s.Dir, "policy replay draft.yaml --strict", "PARAPH_URL="+s.URL, "PARAPH_KEY="+apptest.Key(apptest.Admin))
	if err == nil || !strings.HasPrefix(live, fromFile) || !strings.Contains(live, "5 would be routed differently") || !strings.Contains(live, string(edited.ID)) {
		t.Errorf("from the file:\n%s\nfrom the server, %v:\n%s", fromFile, err, live)
	}
	if output, err := paraph(t, s.Dir, "policy replay draft.yaml cut.jsonl"); err == nil {
		t.Errorf("half an export was replayed as if it were whole:\n%s", output)
	}
}

func TestReplayCountsLimitsAsTheServerDid(t *testing.T) {
	t.Parallel()
	setup := example(t, "refund-thresholds", "people:\n", "people:\n  - {id: admin, roles: [auditor], key_sha256: KEY_SHA256(admin)}\n")
	s := start(t, setup)
	refund := func(id string, minor int) *wire.Proposal {
		return s.propose(s.payBack(id, minor, payment("A", 3)))
	}
	s.runs(refund("P1", 40000))
	s.do("finance", wire.Reject, refund("P2", 55000), no)
	s.runs(refund("P3", 40000))
	s.is(refund("P4", 40000), lifecycle.StatusPending)
	s.Advance(25 * time.Hour)
	s.runs(refund("P5", 40000))
	export := s.Export()
	if same := replay(t, setup.Policy, export); same.Proposals != 5 || same.Changed != 0 {
		t.Errorf("under the same policy: %+v", same)
	}
	// The rejected refund would now have run, and used up the room for the one after it.
	looser := replay(t, strings.Replace(setup.Policy, "[500.00 USD", "[600.00 USD", 1), export)
	if got := fmt.Sprint(looser.Roles); got != "[{FINANCE_APPROVER 2 2 1 1}]" || len(looser.Missed) != 1 {
		t.Errorf("with a higher line: %+v", looser)
	}
}

var replayed = flag.Int("replayed", 100_000, "the number of proposals in the log of BenchmarkReplay")

// BenchmarkReplay replays the export of a real server, on which a person approved a fifth of the proposals.
func BenchmarkReplay(b *testing.B) {
	s := start(b, apptest.Setup{Policy: office, People: map[string]string{"ann": "CLERK"}})
	var agents errgroup.Group
	agents.SetLimit(64)
	for i := range *replayed {
		agents.Go(func() error {
			p, err := s.Submit(apptest.Agent, wire.Request{Actions: bundle("pay " + sum(fmt.Sprint(i), fmt.Sprint(15+i%5*10)))})
			if err == nil && p.Status == lifecycle.StatusPending {
				_, err = s.Decide("ann", wire.Approve, p, yes)
			}
			if err == nil {
				s.runs(p)
			}
			return err
		})
	}
	s.Must(agents.Wait())
	export := s.Export()
	s.Stop()
	draft := strings.Replace(office, "    run: {target: shop, post: /pay}", `    limits: [{per: agent, within: 1h, above: 9000 EUR, approver: LEAD, because: MUCH}]
    run: {target: shop, post: /pay}`, 1)
	b.SetBytes(int64(len(export)))
	for b.Loop() {
		if report := replay(b, draft, export); report.Proposals != *replayed {
			b.Fatalf("replayed %d proposals", report.Proposals)
		}
	}
}
