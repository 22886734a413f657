package blockedorders_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paraph/paraph/internal/demo"
	"github.com/paraph/paraph/internal/demo/erp"
	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// announce puts an order in the ERP, sends its event, and returns its proposal once that waits for a person or has run.
func (e *example) announce(order erp.Order) *wire.Proposal {
	e.t.Helper()
	e.ERP.Put(order)
	must(e.t, e.as(demo.Source).Call(e.t.Context(), http.MethodPost, "/v1/events", order.Event(), nil))
	var page history.Page
	apptest.Eventually(e.t, "order "+order.Number+" has a proposal at rest", func() bool {
		must(e.t, e.as(demo.Admin).Call(e.t.Context(), http.MethodGet, "/v1/audit/search?subject="+order.Number, nil, &page))
		return len(page.Items) == 1 && (page.Items[0].Status == lifecycle.StatusPending || !page.Items[0].Status.Moving())
	})
	return ask[wire.Proposal](e, demo.Agent, "status", string(page.Items[0].ID))
}

func decide(verb string, p *wire.Proposal, more ...string) []string {
	return append([]string{verb, string(p.ID), "--digest", string(p.Digest), "--revision", fmt.Sprint(p.Revision)}, more...)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Fatalf("-want +got:\n%s", difference)
	}
}

func (e *example) wrote(want ...string) {
	e.t.Helper()
	var got []string
	for _, w := range e.ERP.Writes() {
		got = append(got, strings.TrimSpace(w.Method+" "+w.URI+" "+w.Body))
	}
	equal(e.t, got, want)
}

func routing(p *wire.Proposal) string {
	return fmt.Sprint(p.Kinds[0], " ", p.Mode, " ", p.Roles, " ", p.Status)
}

const (
	assigned = `PATCH /Z_ORDER_WORKLIST_SRV/WorklistItem('4715') {"Owner":"MWEBER"}`
	released = `POST /API_SLS_DOC_WITH_CREDIT_BLOCK/ReleaseCreditBlock?SalesDocument='4711'&SDDocumentCategory='C'`
	removed  = `POST /Z_ORDER_WORKLIST_SRV/RemoveOwner?SalesOrder='4715'&Owner='MWEBER'`
)

func TestFiveBlockedOrdersGoFromTheirEventsToAVerifiedLog(t *testing.T) {
	t.Parallel()
	e, order := serve(t, nil), map[string]*wire.Proposal{}
	for _, o := range erp.BlockedOrders() {
		order[o.Number] = e.announce(o)
	}
	e.oneHasRunAndFourWait(order)

	e.refused("CREDIT_MANAGER", demo.Clerk, decide("approve", order["4711"])...)
	e.refused("the key of a person", demo.Agent, decide("approve", order["4711"])...)
	e.run(demo.CreditManager, decide("approve", order["4711"])...)
	e.run(demo.Agent, "status", string(order["4711"].ID), "--wait", "1m")
	e.refused("Credit manager", demo.HeadOfFinance, decide("approve", order["4711"])...)
	e.wrote(assigned, released)

	e.refused("CUSTOMER_PAYMENT_EXPECTED, RISK_TOO_HIGH, DATA_WRONG, WRONG_ACTION", demo.HeadOfFinance, decide("reject", order["4712"])...)
	e.refused("comment", demo.HeadOfFinance, decide("reject", order["4712"], "--reason", "OTHER")...)
	e.run(demo.HeadOfFinance, decide("reject", order["4712"], "--reason", "CUSTOMER_PAYMENT_EXPECTED")...)

	equal(t, ask[wire.Proposal](e, demo.Clerk, decide("approve", order["4713"])...).Status, lifecycle.StatusAccepted)
	equal(t, ask[wire.Proposal](e, demo.Clerk, decide("reject", order["4714"], "--reason", "WRONG_ACTION")...).Status, lifecycle.StatusRejected)
	e.wrote(assigned, released)

	equal(t, ask[wire.Proposal](e, demo.Clerk, decide("undo", order["4715"], "--reason", "WRONG_CLERK")...).Status, lifecycle.StatusUndone)
	e.wrote(assigned, released, removed)

	e.theReportCountsIt()
	export := e.theLogVerifiesUntilANameIsChanged()
	for number, p := range order {
		tokens := slices.ContainsFunc(export, func(entry string) bool {
			return strings.Contains(entry, string(p.ID)) && strings.Contains(entry, `"jws"`)
		})
		equal(t, number+fmt.Sprint(" has a token: ", tokens), number+fmt.Sprint(" has a token: ", number == "4711" || number == "4715"))
	}
}

func (e *example) oneHasRunAndFourWait(order map[string]*wire.Proposal) {
	for number, row := range map[string][3]string{
		"4711": {demo.CreditManager, "41,200.00 EUR high", "request_credit_release act_with_approval [CREDIT_MANAGER] pending"},
		"4712": {demo.HeadOfFinance, "88,000.00 EUR low", "request_credit_release act_with_approval [HEAD_OF_FINANCE] pending"},
		"4713": {demo.Clerk, "2,300.00 EUR high", "draft_customer_email draft [CLERK] pending"},
		"4714": {demo.Clerk, "15,600.00 EUR low", "recommend_next_check recommend [CLERK] pending"},
		"4715": {demo.Clerk, "950.00 EUR medium", "assign_worklist_owner act_and_report [CLERK] executed"},
	} {
		packet := ask[wire.Packet](e, row[0], "show", string(order[number].ID))
		equal(e.t, fmt.Sprint(packet.Amounts[0], " ", packet.Claims.Confidence), row[1])
		equal(e.t, routing(order[number]), row[2])
	}
	e.wrote(assigned)
}

func (e *example) theReportCountsIt() {
	report := ask[wire.Report](e, demo.Admin, "report")
	var got []string
	for _, k := range report.Kinds {
		got = append(got, fmt.Sprintf("%s: %d decided, %d overridden, %d automatic, %d undone", k.Kind, k.Decided, k.Overridden, k.Automatic, k.AutomaticUndone))
	}
	for _, r := range report.Reasons {
		got = append(got, fmt.Sprint("reason ", r.Reason, " ", r.Count))
	}
	for _, o := range report.Overrides {
		got = append(got, fmt.Sprintf("saw %q, advised %.8q: %s %s", o.Proposed.Claims.Evidence[0].Text[:20], o.Proposed.Claims.Recommendation, o.Outcome, o.Reason))
	}
	slices.Sort(got)
	equal(e.t, got, []string{
		"assign_worklist_owner: 0 decided, 0 overridden, 1 automatic, 1 undone",
		"draft_customer_email: 1 decided, 0 overridden, 0 automatic, 0 undone",
		"reason CUSTOMER_PAYMENT_EXPECTED 1", "reason WRONG_ACTION 1", "reason WRONG_CLERK 1",
		"recommend_next_check: 1 decided, 1 overridden, 0 automatic, 0 undone",
		"request_credit_release: 2 decided, 1 overridden, 0 automatic, 0 undone",
		`saw "Billing block 02 was", advised "Find out": rejected WRONG_ACTION`,
		`saw "Exposure is 295000.0", advised "Release ": rejected CUSTOMER_PAYMENT_EXPECTED`,
		`saw "The order is blocked", advised "Give it ": undone WRONG_CLERK`,
	})
}

func (e *example) theLogVerifiesUntilANameIsChanged() (entries []string) {
	key, export := strings.TrimSpace(e.run(demo.Admin, "audit", "key")), e.run(demo.Admin, "audit", "export")
	for _, secret := range []string{e.ERP.Passwords[erp.Reader], e.ERP.Passwords[erp.Writer], e.CallerKeys[demo.Agent]} {
		if strings.Contains(export, secret) {
			e.t.Error("the log holds a credential")
		}
	}
	file := filepath.Join(e.Dir, "export.jsonl")
	must(e.t, os.WriteFile(file, []byte(export), 0o600))
	e.run("", "audit", "verify", file, "--key", key)

	entries = strings.Split(export, "\n")
	approval := entries[slices.IndexFunc(entries, func(entry string) bool { return strings.Contains(entry, "paraph.proposal.approved.v1") })]
	forged := strings.Replace(export, approval, strings.Replace(approval, "Credit manager", "Someone else", 1), 1)
	must(e.t, os.WriteFile(file, []byte(forged), 0o600))
	number, _ := action.Field([]byte(approval), "n")
	e.refused("entry "+string(number)+":", "", "audit", "verify", file, "--key", key)
	return entries
}

func TestTheLinesAreExactToTheCent(t *testing.T) {
	t.Parallel()
	e := serve(t, nil)
	unowned, blocked := e.ERP.Order("4715"), e.ERP.Order("4711")
	for i, c := range [][2]string{{"50000.00", "act_and_report [CLERK] executed"}, {"50000.01", "act_with_approval [CLERK] pending"}} {
		unowned.Number, unowned.Customer, unowned.Net = fmt.Sprint(5000+i), fmt.Sprint(5000+i), c[0]
		equal(t, routing(e.announce(unowned)), "assign_worklist_owner "+c[1])
	}
	for i, c := range [][2]string{{"420000.00", "[CREDIT_MANAGER] pending"}, {"420000.01", "[HEAD_OF_FINANCE] pending"}} {
		blocked.Number, blocked.Customer, blocked.Exposure = fmt.Sprint(6000+i), fmt.Sprint(6000+i), c[0]
		equal(t, routing(e.announce(blocked)), "request_credit_release act_with_approval "+c[1])
	}
}

func TestWithTheLineAt500TheSmallOrderNeedsApproval(t *testing.T) {
	t.Parallel()
	e := serve(t, func(_, text string) string {
		return strings.Replace(text, "above: 50000.00 EUR", "above: 500.00 EUR", 1)
	})
	equal(t, routing(e.announce(e.ERP.Order("4715"))), "assign_worklist_owner act_with_approval [CLERK] pending")
	e.wrote()
}
