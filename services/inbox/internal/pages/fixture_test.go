package pages_test

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/web/webtest"
	"github.com/paraph/paraph/pkg/wire"
)

const policy = `
roles:
  SUPPORT: {}
  TEAM_LEAD: {includes: [SUPPORT]}
reasons:
  reject: [NOT_ELIGIBLE, AMOUNT_WRONG, OTHER]
  undo: [NOT_NEEDED, OTHER]
defaults: {deadline: 4h}
actions:
  refund:
    title: Refund order {order}
    description: Pay money back to a customer.
    subject: "{order}"
    args:
      type: object
      required: [order, amount]
      properties:
        order: {type: string}
        amount: {type: number, title: Amount in EUR, maximum: 100000}
        method: {enum: [card, voucher], description: How the customer gets the money.}
        note: {type: string}
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    facts:
      order: {target: shop, get: "/orders/{order}"}
    amount: {value: args.amount, currency: EUR}
    changes: [{label: Refunded, before: "{facts.order.refunded}", after: "{amount}"}]
    rules:
      - {above: 500 EUR, retype: amount, hide_advice: true, approver: SUPPORT, because: LARGE_REFUND, text: It is above 500 EUR.}
      - {above: 5000 EUR, approver: TEAM_LEAD, because: OVER_SUPPORT_LIMIT}
    run: {target: shop, post: "/refunds/{order}"}
  anything:
    title: Send {what}
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    run: {target: shop, post: /anything}
  pay_out:
    title: Pay out to {to}
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    people: 2
    run: {target: shop, post: /payouts}
  ship:
    title: Ship order {order}
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    run: {target: shop, post: /silent}
  tag:
    title: Tag order {order}
    effect: {changes_system: true, leaves_company: false, reversible: true}
    approver: SUPPORT
    run: {target: shop, post: /tags}
    undo: {kind: untag}
  untag:
    title: Untag order {order}
    only_as_undo: true
    run: {target: shop, post: /untags}
`

// A shop is a server with the policy above. Its target hangs up on /silent.
type shop struct {
	*apptest.Server
	t testing.TB
	// total is the total of every order.
	total atomic.Value
}

func open(t testing.TB) *shop { return openWith(t, policy) }

func openWith(t testing.TB, policy string) *shop {
	s := &shop{t: t}
	s.total.Store("12400.00")
	s.Server = apptest.Start(t, apptest.Setup{
		Policy: policy, People: map[string]string{"sam": "SUPPORT", "sue": "SUPPORT", "lee": "TEAM_LEAD", "out": "OUTSIDER"},
		Target: func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/silent":
				panic(http.ErrAbortHandler)
			case strings.HasPrefix(r.URL.Path, "/orders/"):
				_, _ = io.WriteString(w, `{"customer":"Nordwind GmbH","total":"`+s.total.Load().(string)+`","refunded":0,"paid":true}`)
			default:
				_, _ = io.WriteString(w, `{"ok":true}`)
			}
		},
	})
	return s
}

func (s *shop) as(person string) *webtest.Client {
	s.t.Helper()
	return webtest.SignIn(s.t, s.URL, apptest.Key(person))
}

func page(p *wire.Proposal) string { return wire.PageURL("", p.ID) }

// refund proposes a refund with evidence and advice.
func (s *shop) refund(order, amount string) *wire.Proposal {
	s.t.Helper()
	p, err := s.Submit(apptest.Agent, wire.Request{
		Kind: "refund", Args: jsontext.Value(`{"order":"` + order + `","amount":` + amount + `}`),
		Claims: lifecycle.Claims{
			Evidence:       []lifecycle.Evidence{{Source: "ticket 88", Text: "The parcel arrived broken."}},
			Recommendation: "Pay it back in full.", Confidence: "rather sure",
		},
	})
	s.Must(err)
	return p
}

// sent returns the bodies that the target got, once the proposal has run.
func (s *shop) sent(p *wire.Proposal) (bodies []string) {
	s.t.Helper()
	s.Await(p.ID, lifecycle.StatusExecuted)
	for _, call := range s.Target.Calls() {
		bodies = append(bodies, call.Body)
	}
	return bodies
}

func (s *shop) state(p *wire.Proposal) *lifecycle.Proposal {
	s.t.Helper()
	return s.AwaitState(p.ID, func(*lifecycle.Proposal) bool { return true })
}

// awkward has arguments that a careless page or form would change. It is in canonical form.
var awkward = `{"Qty":1,"crlf":"one\r\ntwo\r\n","empty":"","id":9007199254740993123,"leading":"\n x ",` +
	`"lines":[{"n":18446744073709551615,"sku":"a\u0000b"},null,[]],"long":"` + strings.Repeat("0123456789", 1000) + `; rm -rf /",` +
	`"markup":"</textarea><script>alert(1)</script><b>&amp;","mixed":"a\rb\r\nc\nd\t‹U+0041›","qty":2,` +
	`"rtl":"invoice` + "\u202e" + `fdp.exe","what":"a parcel"}`
