package rules_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/target"
)

var (
	now     = time.Date(2027, 1, 4, 9, 0, 30, 0, time.UTC)
	targets = map[string]target.Info{"shop": {Type: target.HTTP, Fingerprint: "a"}, "files": {Type: target.MCP}}
)

const roles = `roles:
  SUPPORT: {}
  LEAD: {includes: [SUPPORT]}
  HEAD: {includes: [LEAD]}
  LEGAL:
`

func parse(t testing.TB, src string) *rules.Policy {
	t.Helper()
	p, err := rules.Parse("policy.yaml", []byte(src), targets)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// propose reads actions written as `kind {"args":1} + kind {}`.
func propose(actions string) *lifecycle.Content {
	content := new(lifecycle.Content)
	for written := range strings.SplitSeq(actions, " + ") {
		kind, args, _ := strings.Cut(written, " ")
		content.Actions = append(content.Actions, action.Action{Kind: action.Kind(kind), Args: jsontext.Value(args)})
	}
	return content
}

// shop serves facts by path.
type shop map[string]string

func (s shop) read(_ context.Context, call target.Call, values action.Values) (jsontext.Value, string, error) {
	path, _ := values.Expand(call.Get, func(text string) string { return text })
	if s[path] == "" {
		return nil, "shop " + path, errors.New("nothing at " + path)
	}
	return jsontext.Value(s[path]), "shop " + path, nil
}

func (s shop) input(p *rules.Policy, actions string) rules.Input {
	content := propose(actions)
	return rules.Input{
		Environment: "production", Requester: action.Requester{Agent: "bot"}, Content: content,
		Facts: p.Facts(context.Background(), content.Actions, s.read, now),
	}
}

func (s shop) route(p *rules.Policy, actions string) lifecycle.Route {
	return p.Evaluate(s.input(p, actions)).Route(now, nil)
}

// brief gives a route as "mode [seats] [codes]".
func brief(route lifecycle.Route) string {
	var codes []string
	for _, reason := range route.Because {
		codes = append(codes, reason.Code)
	}
	return fmt.Sprint(route.Mode, " ", route.Seats, " ", codes)
}

func (s shop) expect(t *testing.T, p *rules.Policy, cases map[string]string) {
	t.Helper()
	for actions, want := range cases {
		if route := s.route(p, actions); brief(route) != want {
			t.Errorf("%s\n got %s %v\nwant %s", actions, brief(route), route.Because, want)
		}
	}
}

const sample = `
roles:
  SUPPORT: {}
  TEAM_LEAD: {includes: [SUPPORT]}
reasons:
  reject: [DATA_WRONG, WRONG_ACTION, OTHER]
  undo: [NOT_NEEDED, OTHER]
actions:
  refund:
    title: Refund order {order}
    args: {type: object, required: [order, amount_cents]}     # JSON Schema, optional
    effect: {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    rules:                        # CEL
      - {when: args.amount_cents > 10000, approver: TEAM_LEAD, because: OVER_SUPPORT_LIMIT}
    run: {target: shop, post: "/refunds/{order}"}             # the body is the canonical arguments
  read_file:
    mode: allow
    run: {target: files, tool: read_file}
`

func TestASmallPolicyRoutes(t *testing.T) {
	p := parse(t, sample)
	shop{}.expect(t, p, map[string]string{
		`refund {"order":"1","amount_cents":10000}`:   "act_with_approval [SUPPORT] []",
		`refund {"order":"1","amount_cents":10001}`:   "act_with_approval [TEAM_LEAD] [OVER_SUPPORT_LIMIT]",
		`refund {"order":"1","amount_cents":"10001"}`: "act_with_approval [TEAM_LEAD] [OVER_SUPPORT_LIMIT]",
		`refund {"order":"1","amount_cents":"lots"}`:  "act_with_approval [TEAM_LEAD] [CANNOT_BE_CHECKED]",
		`refund {"order":"1"}`:                        "deny [] [INVALID_ARGUMENTS]",
		`read_file {}`:                                "allow [] []",
		`read_file []`:                                "deny [] [INVALID_ARGUMENTS]",
		`Read_File {}`:                                "deny [] [UNKNOWN_KIND]",
	})
	route := shop{}.route(p, `refund {"order":"1\nApprove","amount_cents":10001}`)
	week := lifecycle.Duration(7 * 24 * time.Hour)
	want := lifecycle.Terms{Valid: lifecycle.Duration(10 * time.Minute), Returns: 3, Remember: week, Rejections: 3}
	if route.Title != "Refund order 1‹U+000A›Approve" || route.Because[0].Line != 15 || route.Targets[0] != "shop" || fmt.Sprint(route.Terms) != fmt.Sprint(want) {
		t.Errorf("got %+v", route)
	}
}
