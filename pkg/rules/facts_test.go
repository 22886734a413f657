package rules_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/rules"
)

const orders = roles + `actions:
  release:
    title: Release {order} for {facts.order.customer}
    subject: "{order}"
    args: {type: object, properties: {order: {type: string}, days: {type: integer, maximum: 9007199254740993}, price: {}}}
    mode: act_and_report
    approver: SUPPORT
    facts:
      order: {target: shop, get: "/orders/{order}", fields: [customer, owner, seen, lines.sku], volatile: [seen]}
      credit: {target: shop, get: "/credit/{facts.order.customer}"}
      clock: {target: shop, get: /clock, volatile: all}
    rules:
      - {when: facts.credit.exposure > facts.credit.limit * 1.05, approver: HEAD, because: OVER, text: "Over {facts.credit.limit}."}
    run: {target: shop, post: "/release/{order}/{facts.order.customer}"}
    changes:
      - {label: Owner, before: "{facts.order.owner}", after: nobody}
      - {label: Days, before: "0", after: "{days}"}
    undo: {kind: block, args: {order: "{order}", owner: "{facts.order.owner}", note: "undoes {result.id}", id: "{result.id}"}}
    drills:
      - {argument: price, multiply: 1.5, tell: The order shows the price.}
      - {argument: order, set: "2", tell: It is another order.}
  block: {only_as_undo: true, run: {target: shop, post: /block}}
  wire:
    title: Wire to {name}
    args: {properties: {name: {}, iban: {type: string, pattern: "^DE"}, salary: {maximum: 9000}}}
    sensitive: [iban, salary]
    mode: act_with_approval
    approver: SUPPORT
    facts: {bank: {target: shop, get: "/banks/{iban}"}}
    amount: {value: args.salary, currency: EUR}
    rules: [{when: "args[args.iban] > args.iban", approver: LEAD, because: ODD}]
    limits: [{per: "{iban}", within: 1d, more_than: 1, approver: LEAD, because: AGAIN}]
    run: {target: shop, post: /wire}
`

var erp = shop{
	"/orders/1": `{"customer": "C", "owner": null, "seen": 1, "notes": "private", "lines": [{"sku": "a", "cost": 1}]}`,
	"/credit/C": `{"limit":"400000.00","exposure":"420000.00"}`,
	"/clock":    `1`,
}

func (s shop) with(path, answer string) shop {
	changed := maps.Clone(s)
	changed[path] = answer
	return changed
}

func TestFactsBuildOnEachOtherAndKeepOnlyTheirFields(t *testing.T) {
	p := parse(t, orders)
	route := erp.route(p, `release {"order":"1"}`)
	if brief(route) != "act_and_report [SUPPORT] []" || route.Title != "Release 1 for C" || route.Facts[1].Source != "shop /credit/C" {
		t.Errorf("exactly 5%% over: got %+v", route)
	}
	if got := string(route.Facts[0].Value); got != `{"customer":"C","owner":null,"seen":1,"lines":[{"sku":"a"}]}` {
		t.Error(got)
	}
	over := erp.with("/credit/C", `{"limit":"400000.00","exposure":"420000.01"}`).route(p, `release {"order":"1"}`)
	if brief(over) != "act_with_approval [HEAD] [OVER]" || over.Because[0].Text != "Over 400000.00." {
		t.Errorf("one cent more: got %+v", over)
	}
	if got := fmt.Sprint(p.Changes(propose(`release {"order":"1"}`).Actions[0], 0, route.Facts)); got != "[{Owner  nobody}]" {
		t.Error(got)
	}
}

func TestAllIsPinnedButTheVolatile(t *testing.T) {
	p := parse(t, orders)
	seen := erp.route(p, `release {"order":"1"}`).Facts
	for _, c := range []struct {
		path, answer string
		same         bool
	}{
		{"/orders/1", `{"lines":[{"cost":2,"sku":"a"}],"seen":2,"owner":null,"customer":"\u0043"}`, true},
		{"/clock", `2`, true},
		{"/clock", ``, false},
		{"/orders/1", `{"customer":"C","owner":null,"seen":1,"lines":[{"sku":"b"}]}`, false},
		{"/credit/C", `{"limit":"400000.00","exposure":"1.00"}`, false},
	} {
		if fresh := erp.with(c.path, c.answer).route(p, `release {"order":"1"}`).Facts; lifecycle.SamePins(seen, fresh) != c.same {
			t.Errorf("%s as %s: want the same pins to be %t", c.path, c.answer, c.same)
		}
	}
}

func TestAnUnreadableFactGoesToAPersonOrStops(t *testing.T) {
	p := parse(t, orders)
	for _, answer := range []string{"", "<html>", `{"limit":1,"limit":2}`, `"` + strings.Repeat("x", rules.MaxFactBytes) + `"`} {
		erp.with("/credit/C", answer).expect(t, p, map[string]string{`release {"order":"1"}`: "act_with_approval [HEAD] [FACT_MISSING CANNOT_BE_CHECKED]"})
	}
	erp.expect(t, p, map[string]string{`release {"order":"2"}`: "deny [] [FACT_MISSING FACT_MISSING FACT_MISSING]"})
	large := erp.with("/clock", `"`+strings.Repeat("x", rules.MaxFactBytes-2)+`"`)
	route := large.route(p, strings.Repeat(`release {"order":"1"} + `, 9)+`release {"order":"1"}`)
	if data, _ := json.Marshal(route); len(data) > rules.MaxFactsBytes+10_000 || route.Mode.Automatic() {
		t.Errorf("a bundle with large facts has a route of %d bytes in the mode %s", len(data), route.Mode)
	}
}

func TestInvalidArgumentsAreExplainedAndReadNothing(t *testing.T) {
	p := parse(t, orders)
	for actions, want := range map[string]string{
		`release {}`: "The arguments of release do not fit: order is missing.",
		`release {"order":"1"} + release {"order":1,"days":9007199254740994}`: "The arguments of action 2 (release) do not fit: " +
			"days: must be at most 9007199254740993; order: got number, want string.",
		`nothing {}`: `The policy has no kind of action "nothing".`,
	} {
		in := erp.input(p, actions)
		if err := p.Validate(in.Content.Actions); !errors.Is(err, problem.Invalid) || err.Error() != want || in.Facts != nil {
			t.Errorf("%s: got %v and %d facts, want %s", actions, err, len(in.Facts), want)
		}
	}
}

func TestASensitiveValueIsNowhereInTheRoute(t *testing.T) {
	p := parse(t, orders)
	for _, args := range []string{`{"name":"Kim","iban":"DE7731","salary":7731}`, `{"iban":"FR7731","salary":77310}`} {
		route := book{}.route(p, "wire "+args)
		route.Version = ""
		if data, _ := json.Marshal(route); strings.Contains(string(data), "7731") || !route.Terms.Sensitive {
			t.Errorf("got %s", data)
		}
	}
	actions := propose(`wire {"iban":"DE7731","name":"Kim"} + gone {"a":1}`).Actions
	if got := fmt.Sprint(p.Redact(actions[0]), p.Redact(actions[1])); got != `{"iban":"[redacted]","name":"Kim"} {"a":"[redacted]"}` {
		t.Error(got)
	}
}

func TestAnUndoRunsBackwardsWithExactValues(t *testing.T) {
	p := parse(t, orders)
	in := erp.with("/orders/2", `{"customer":"C","owner":"kim"}`).input(p, `release {"order":"1"} + release {"order":"2"}`)
	undo, err := p.Undo(in.Content.Actions, in.Facts, []jsontext.Value{[]byte(`{"id":9007199254740993}`), []byte(`{"id":"\"{order}"}`)})
	want := `[{{"id":"\"{order}","note":"undoes \"{order}","order":"2","owner":"kim"} block} ` +
		`{{"id":9007199254740993,"note":"undoes 9007199254740993","order":"1","owner":null} block}]`
	if got := fmt.Sprint(undo); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := p.Undo(in.Content.Actions, in.Facts, nil); !errors.Is(err, problem.Conflict) {
		t.Errorf("without the results: %v", err)
	}
}

func TestADrillAltersOneArgumentAndKeepsItsLook(t *testing.T) {
	k, _ := parse(t, orders).Kind("release")
	if *k.DrillRate != 0 || *k.SecondReview != 0 {
		t.Error("drills and second reviews must be off by default")
	}
	for _, c := range []struct {
		drill      int
		args, want string
	}{
		{0, `{"id":9007199254740993,"price":"9.95"}`, `{"id":9007199254740993,"price":"14.92"}`},
		{0, `{"price":101}`, `{"price":151}`},
		{1, `{"order":"1"}`, `{"order":"2"}`},
		{0, `{"price":0}`, ""}, {0, `{"price":"free"}`, ""}, {1, `{}`, ""},
	} {
		altered, err := k.Drills[c.drill].Alter(propose("release " + c.args).Actions[0])
		if (err != nil) != (c.want == "") || err == nil && string(altered.Args) != c.want {
			t.Errorf("%s: got %s, %v", c.args, altered.Args, err)
		}
	}
}
