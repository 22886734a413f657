package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/rules"
)

const desk = roles + `defaults: {deadline: 4h, escalate_to: LEAD}
actions:
  look: {mode: ALLOW, run: &run {target: shop, post: /x}}
  mail: {effect: {changes_system: no, leaves_company: yes}, approver: SUPPORT,
         rules: [{when: has(args.legal), approver: LEGAL, because: LEGAL}, {when: has(args.rude), mode: deny, because: RUDE}]}
  advise: {effect: {changes_system: false}, approver: SUPPORT}
  tag: {effect: {changes_system: true, leaves_company: false, reversible: true}, approver: LEGAL, run: *run, undo: {kind: untag}}
  untag: {only_as_undo: true, run: *run}
  erase: {effect: {changes_system: true}, approver: SUPPORT, people: 2, deadline: 1h, max_returns: 1, run: *run,
          rules: [{when: has(args.many), approver: HEAD, because: MANY}]}
  sign: {effect: {changes_system: true, leaves_company: true, reversible: true}, approver: [SUPPORT, LEAD], at_deadline: expire, run: *run}
  drop: {mode: deny}
  unowned: {mode: allow, run: *run, rules: [{when: args.n > 1, mode: act_and_report, because: TELL}]}
  guarded:
    mode: act_and_report
    approver: SUPPORT
    run: *run
    rules:
      - {when: args.a > 1, mode: deny, because: HARD}
      - {when: args.b > 1, mode: deny, if_unsure: LEGAL, because: SOFTER}
      - {when: requester.on_behalf_of == "intern" || claims.confidence == "low", approver: HEAD, hide_advice: true, because: DOUBT}
`

func TestModesAndSeats(t *testing.T) {
	shop{}.expect(t, parse(t, desk), map[string]string{
		`look {}`:                     "allow [] []",
		`mail {}`:                     "draft [SUPPORT] []",
		`mail {"legal":1}`:            "draft [LEGAL SUPPORT] [LEGAL]",
		`mail {"legal":1,"rude":1}`:   "deny [] [RUDE]",
		`advise {}`:                   "recommend [SUPPORT] []",
		`tag {}`:                      "act_and_report [LEGAL] []",
		`untag {}`:                    "deny [] [NEVER_ALLOWED]",
		`erase {}`:                    "act_with_approval [SUPPORT SUPPORT] []",
		`erase {"many":1}`:            "act_with_approval [HEAD SUPPORT] [MANY]",
		`sign {}`:                     "act_with_approval [LEAD SUPPORT] []",
		`look {} + tag {}`:            "act_and_report [LEGAL] []",
		`tag {} + erase {} + sign {}`: "act_with_approval [LEAD SUPPORT] []",
		`look {} + drop {}`:           "deny [] [NEVER_ALLOWED]",
		`look {} + mail {}`:           "deny [] [CANNOT_BE_BUNDLED]",
		`unowned {"n":2}`:             "act_and_report [] [TELL]",
		`unowned {}`:                  "deny [] [CANNOT_BE_CHECKED NOBODY_TO_ASK]",
		`unowned {} + sign {}`:        "deny [] [CANNOT_BE_CHECKED NOBODY_TO_ASK]",
		`guarded {"a":1,"b":1}`:       "act_and_report [SUPPORT] []",
		`guarded {"b":1}`:             "deny [] [CANNOT_BE_CHECKED]",
		`guarded {"a":1}`:             "act_with_approval [LEGAL] [CANNOT_BE_CHECKED]",
		`guarded {"a":1,"b":2}`:       "deny [] [SOFTER]",
	})
}

func TestCircumstancesOnlyTighten(t *testing.T) {
	p := parse(t, desk)
	for _, c := range []struct {
		actions string
		change  func(*rules.Input)
		want    string
	}{
		{`tag {}`, func(in *rules.Input) { in.Asked = true }, "act_with_approval [LEGAL] []"},
		{`look {}`, func(in *rules.Input) { in.Asked = true }, "deny [] [NOBODY_TO_ASK]"},
		{`mail {}`, func(in *rules.Input) { in.Asked = true }, "draft [SUPPORT] []"},
		{`untag {}`, func(in *rules.Input) { in.Asked, in.Undo = true, true }, "act_with_approval [] []"},
		{`tag {}`, func(in *rules.Input) { in.Undo = true }, "act_with_approval [LEGAL] []"},
		{`guarded {"a":1,"b":1}`, func(in *rules.Input) { in.Requester.OnBehalfOf = "intern" }, "act_with_approval [HEAD] [DOUBT]"},
		{`guarded {"a":1,"b":1}`, func(in *rules.Input) { in.Content.Claims.Confidence = "low" }, "act_with_approval [HEAD] [DOUBT]"},
	} {
		in := shop{}.input(p, c.actions)
		c.change(&in)
		route := p.Evaluate(in).Route(now, nil)
		if got := brief(route); got != c.want || route.Terms.HideAdvice != strings.Contains(got, "DOUBT") {
			t.Errorf("%s: got %s with %+v, want %s", c.actions, got, route.Terms, c.want)
		}
	}
}

func TestTermsOfABundleAreTheStrictestAndEscalationNeverLowersTheBar(t *testing.T) {
	p := parse(t, desk)
	for actions, want := range map[string]string{
		`erase {}`:           `1h false "LEAD" 1 0s`,
		`erase {"many":1}`:   `1h false "" 1 0s`,
		`sign {}`:            `4h true "" 3 0s`,
		`sign {} + erase {}`: `1h true "" 1 0s`,
		`tag {}`:             `0s false "" 3 7d`,
		`tag {} + look {}`:   `0s false "" 3 0s`,
	} {
		terms := shop{}.route(p, actions).Terms
		if got := fmt.Sprintf("%s %t %q %d %s", terms.Deadline, terms.Expire, terms.EscalateTo, terms.Returns, terms.Undo); got != want {
			t.Errorf("%s: got %s, want %s", actions, got, want)
		}
	}
}

func TestAnApprovalCoversOnlyWhatIsNoStricter(t *testing.T) {
	p := parse(t, desk)
	for _, c := range []struct {
		approved, fresh string
		want            bool
	}{
		{`erase {"many":1}`, `erase {}`, true},
		{`erase {}`, `erase {"many":1}`, false},
		{`erase {}`, `sign {}`, false},
		{`erase {}`, `tag {}`, true},
		{`tag {}`, `erase {}`, false},
		{`look {}`, `tag {}`, false},
		{`erase {}`, `drop {}`, false},
		{`mail {}`, `look {}`, false},
	} {
		if got := p.Covers(shop{}.route(p, c.approved), shop{}.route(p, c.fresh)); got != c.want {
			t.Errorf("%s covers %s: got %t", c.approved, c.fresh, got)
		}
	}
}

func TestRolesInherit(t *testing.T) {
	p := parse(t, desk)
	if got := fmt.Sprint(p.Expand([]lifecycle.Role{"HEAD", "auditor", "SUPPORT", "STRANGER"})); got != "[HEAD auditor SUPPORT STRANGER LEAD]" {
		t.Error(got)
	}
	if !p.HasRole("LEGAL") || !p.HasRole(lifecycle.Operator) || p.HasRole("legal") {
		t.Error("HasRole must know the declared and the built-in roles, and no other")
	}
}

func TestReasonsComeFromTheKindOrTheFileAndEndWithOther(t *testing.T) {
	p := parse(t, "reasons: {reject: [Other, A], undo: B}\nactions: {x: {mode: deny}, y: {mode: deny, reasons: {reject: [C, A]}}}")
	got := fmt.Sprint(p.RejectReasons([]action.Kind{"x"}), p.RejectReasons([]action.Kind{"y", "x"}), p.UndoReasons([]action.Kind{"y"}))
	if got != "[A OTHER] [C A OTHER] [B OTHER]" {
		t.Error(got)
	}
}

func TestARoleAboveTwoUnrelatedOnesDoesNotTurnTwoPeopleIntoOne(t *testing.T) {
	shop{}.expect(t, parse(t, `
roles: {RISK: {}, LEGAL: {}, BOARD: {includes: [RISK, LEGAL]}}
actions:
  x:
    mode: act_with_approval
    approver: RISK
    rules: [{when: has(args.legal), approver: LEGAL, because: L}, {when: has(args.huge), approver: BOARD, because: H}]
    run: {target: shop, post: /x}`), map[string]string{
		`x {"huge":1}`:           "act_with_approval [BOARD] [H]",
		`x {"legal":1}`:          "act_with_approval [LEGAL RISK] [L]",
		`x {"legal":1,"huge":1}`: "act_with_approval [BOARD RISK] [L H]",
	})
}

func TestRulesGiveOneAnswerInAnyOrderAndOneMoreNeverLoosens(t *testing.T) {
	const head = "roles: {A: {}, B: {}, AB: {includes: [A, B]}, AA: {includes: [A]}, C: {}}\nactions:\n  x:\n    run: {target: shop, post: /x}\n"
	seats := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"A", "B", "AB", "AA", "C"}), 1, 3), func(roles []string) string {
		return "approver: [" + strings.Join(roles, ", ") + "]"
	})
	rule := rapid.Custom(func(t *rapid.T) string {
		when := rapid.SampledFrom([]string{"true", "true", "false", "args.absent"}).Draw(t, "when")
		then := rapid.OneOf(seats, seats, seats, rapid.SampledFrom([]string{"mode: act_with_approval", "mode: deny, if_unsure: C"})).Draw(t, "then")
		return fmt.Sprintf("{when: %s, %s, because: R}", when, then)
	})
	rapid.Check(t, func(r *rapid.T) {
		kind := fmt.Sprintf("%s    mode: %s\n    %s\n", head, rapid.SampledFrom(rules.Modes[:3]).Draw(r, "mode"), seats.Draw(r, "seats"))
		route := func(list []string) (*rules.Policy, lifecycle.Route) {
			p := parse(t, kind+"    rules: ["+strings.Join(list, ", ")+"]")
			return p, shop{}.route(p, "x {}")
		}
		list := rapid.SliceOfN(rule, 1, 5).Draw(r, "rules")
		p, all := route(list)
		if _, shuffled := route(rapid.Permutation(list).Draw(r, "order")); shuffled.Mode != all.Mode || !slices.Equal(shuffled.Seats, all.Seats) {
			r.Fatalf("%s in one order, %s in another", brief(all), brief(shuffled))
		}
		if _, fewer := route(list[1:]); all.Mode != lifecycle.Deny && slices.Index(rules.Modes, fewer.Mode) > slices.Index(rules.Modes, all.Mode) {
			r.Fatalf("%s with the first rule, %s without", brief(all), brief(fewer))
		}
		for i := range list {
			if _, alone := route(list[i : i+1]); all.Mode != lifecycle.Deny && !p.Covers(all, alone) {
				r.Fatalf("%s with all rules, %s with only %s", brief(all), brief(alone), list[i])
			}
		}
	})
}
