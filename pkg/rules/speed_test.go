package rules_test

import (
	"fmt"
	"strings"
	"testing"
)

// largePolicy has 1,000 kinds. The first has 50 rules, a third each on the amount, on text and on exact arithmetic.
func largePolicy() string {
	src := new(strings.Builder)
	src.WriteString(roles + "actions:\n")
	for i := range 1000 {
		fmt.Fprintf(src, `  kind%d:
    title: Refund order {order}
    subject: "{order}"
    args: {type: object, required: [order, sum], properties: {order: {type: string}, sum: {type: number}}}
    effect: {changes_system: true}
    approver: SUPPORT
    amount: {value: args.sum, currency: EUR}
    run: {target: shop, post: "/refunds/{order}"}
    rules:
      - {above: 100 EUR, approver: LEAD, because: LARGE}
`, i)
		for rule := 1; i == 0 && rule < 50; rule++ {
			condition := []string{"above: %d00 EUR", `when: args.order == "W%d" && env == "production"`, "when: args.sum * 1.19 > %d00"}[rule%3]
			fmt.Fprintf(src, "      - {"+condition+", approver: HEAD, because: R%[1]d}\n", rule)
		}
	}
	return src.String()
}

func benchmarkRoute(b *testing.B, src, actions, want string) {
	p := parse(b, src)
	in := shop{}.input(p, actions)
	if got := brief(p.Evaluate(in).Route(now, nil)); got != want {
		b.Fatal(got)
	}
	b.ReportAllocs()
	for b.Loop() {
		p.Evaluate(in).Route(now, nil)
	}
}

func BenchmarkRouteWith1000KindsAnd50Rules(b *testing.B) {
	benchmarkRoute(b, largePolicy(), `kind0 {"order":"W2378156","sum":349.95}`, "act_with_approval [HEAD] [LARGE R2 R3]")
}

func BenchmarkRouteWithOneRule(b *testing.B) {
	benchmarkRoute(b, sample, `refund {"amount_cents":12000,"order":"W2378156"}`, "act_with_approval [TEAM_LEAD] [OVER_SUPPORT_LIMIT]")
}

func BenchmarkParse1000Kinds(b *testing.B) {
	src := largePolicy()
	for b.Loop() {
		parse(b, src)
	}
}
