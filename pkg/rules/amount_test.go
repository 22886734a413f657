package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/rules"
)

const payments = roles + `actions:
  pay:
    mode: act_and_report
    approver: SUPPORT
    subject: "{to}"
    amount: {value: args.sum, currency: args.code}
    rules:
      - {above: [50000 EUR, jpy 7500000, 15000.000 KWD], approver: LEAD, because: LARGE, retype: amount}
    limits:
      - {per: subject, within: 24h, above: [100000 EUR, 15000000 JPY, 30000 KWD], approver: LEAD, because: MUCH, shared: paid}
      - {per: subject, within: 24h, above: [900000 EUR, 135000000 JPY, 270000 KWD], mode: deny, because: FAR_TOO_MUCH, shared: paid}
      - {per: agent, within: 1h, more_than: 20, mode: act_with_approval, because: MANY}
    run: &run {target: shop, post: /pay}
  pay_cents:
    mode: act_and_report
    subject: "{to}"
    amount: {value: args.sum, currency: args.code, unit: minor}
    limits:
      - {per: subject, within: 24h, above: [100000 EUR, 1 IQD, 1 JPY], approver: LEAD, because: MUCH, shared: paid}
    run: *run
`

func pay(sum, code string) string { return fmt.Sprintf(`pay {"to":"a","sum":%s,"code":%q}`, sum, code) }

func TestThresholdsArePerCurrencyAndOnTheMagnitude(t *testing.T) {
	const alone, large = "act_and_report [SUPPORT] []", "act_with_approval [LEAD] [LARGE]"
	const unknown = "act_with_approval [LEAD] [AMOUNT_UNKNOWN CANNOT_BE_CHECKED CANNOT_BE_CHECKED CANNOT_BE_CHECKED]"
	p := parse(t, strings.Replace(payments, "mode: deny, because: FAR", "mode: deny, if_unsure: LEAD, because: FAR", 1))
	shop{}.expect(t, p, map[string]string{
		pay(`"50000.00"`, "EUR"):                            alone,
		pay(`50000.01`, "EUR"):                              large,
		pay(`"50000.000000000000000001"`, "eur"):            large,
		pay(`49000`, "KWD"):                                 large,
		pay(`60000`, "JPY"):                                 alone,
		pay(`-9000000`, "EUR"):                              large,
		pay(`"5e9"`, "EUR"):                                 large,
		pay(`1`, "CHF"):                                     "act_with_approval [LEAD] [UNLISTED_CURRENCY UNLISTED_CURRENCY UNLISTED_CURRENCY]",
		pay(`"50,000"`, "EUR"):                              unknown,
		pay(`"NaN"`, "EUR"):                                 unknown,
		pay(`null`, "EUR"):                                  unknown,
		pay(`1`, "€"):                                       unknown,
		pay(`25000`, "EUR") + " + " + pay(`25000`, "EUR"):   alone,
		pay(`30000`, "EUR") + " + " + pay(`-30000`, "EUR"):  large,
		pay(`25000`, "EUR") + " + " + pay(`3750000`, "JPY"): alone,
		pay(`25000`, "EUR") + " + " + pay(`3750001`, "JPY"): large,
	})
}

func TestMinorUnitsFollowTheCurrency(t *testing.T) {
	p := parse(t, payments)
	for args, want := range map[string]string{
		`{"sum":4120000,"code":"EUR"}`: "[41,200.00 EUR]", `{"sum":"500","code":"JPY"}`: "[500 JPY]",
		`{"sum":-1500,"code":"IQD"}`: "[1.500 IQD]", `{"sum":9.95,"code":"EUR"}`: "[]",
	} {
		if got := fmt.Sprint(shop{}.route(p, "pay_cents "+args).Amounts); got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

func TestTheAmountToRetypeIsTheBundlesSum(t *testing.T) {
	route := shop{}.route(parse(t, payments), pay(`30000`, "EUR")+" + "+pay(`30000.5`, "EUR"))
	if got := fmt.Sprint(route.Terms.Retype); got != "[{amount in EUR 60000.50}]" {
		t.Error(got)
	}
}

// A book keeps charges as the lifecycle does.
type book map[string]lifecycle.Usage

func (b book) route(p *rules.Policy, actions string) lifecycle.Route {
	route := p.Evaluate(shop{}.input(p, actions)).Route(now, func(key string) lifecycle.Usage { return b[key] })
	for _, c := range route.Charges {
		b[c.Key] = lifecycle.Usage{Amount: b[c.Key].Amount.Add(c.Amount), Count: b[c.Key].Count + c.Count}
	}
	return route
}

func TestLimitsAddUpWhatCameBefore(t *testing.T) {
	const alone, much = "act_and_report [SUPPORT] []", "act_with_approval [LEAD] [MUCH]"
	p, b := parse(t, payments), book{}
	for i, step := range [][2]string{
		{pay(`49999`, "EUR"), alone},
		{pay(`49999`, "EUR"), alone},
		{pay(`2`, "EUR"), alone},
		{pay(`0.01`, "EUR"), much},
		{pay(`1`, "JPY"), much},
		{`pay {"to":" A ","sum":1,"code":"EUR"}`, much},
		{`pay_cents {"to":"a","sum":1,"code":"EUR"}`, much},
		{`pay {"to":"b","sum":1,"code":"EUR"}`, alone},
		{`pay {"sum":1,"code":"EUR"}`, "deny [] [CANNOT_BE_CHECKED]"},
		{pay(`800000`, "EUR"), "deny [] [FAR_TOO_MUCH]"},
		{strings.Repeat(`pay {"to":"c","sum":1,"code":"EUR"} + `, 12) + `pay {"to":"d","sum":1,"code":"EUR"}`, alone},
		{`pay {"to":"e","sum":1,"code":"EUR"}`, "act_with_approval [SUPPORT] [MANY]"},
	} {
		if got := brief(b.route(p, step[0])); got != step[1] {
			t.Errorf("step %d: got %s, want %s", i+1, got, step[1])
		}
	}
}

func TestAChargeLastsAtLeastItsWindowAndSurvivesAReload(t *testing.T) {
	before := book{}.route(parse(t, payments), pay(`5`, "EUR")).Charges
	after := book{}.route(parse(t, strings.Replace(payments, "[100000 EUR, 15", "[7 EUR, 15", 1)), pay(`5`, "EUR")).Charges
	if len(before) != 2 || before[0].Key != after[0].Key || before[0].Amount.String() != "5.00" {
		t.Fatalf("got %v, then %v", before, after)
	}
	if extra := before[0].Until.Sub(now) - 24*time.Hour; extra < 0 || extra >= 24*time.Minute {
		t.Errorf("the charge outlasts its window by %s", extra)
	}
}
