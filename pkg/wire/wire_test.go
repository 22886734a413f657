package wire_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

func read(body string) ([]action.Action, error) {
	var r wire.Request
	if err := wire.Decode([]byte(body), &r); err != nil {
		return nil, err
	}
	return wire.Canonical(r.Kind, r.Args, r.Actions)
}

func TestARequestComesToCanonicalActionsWithEveryDigit(t *testing.T) {
	for body, want := range map[string]string{
		"\uFEFF{\r\n\"kind\": \"a\", \"args\": {\"z\": 1.0, \"id\": 9007199254740993}}\r\n": `a{"id":9007199254740993,"z":1}`,
		`{"kind":"a"}`: `a{}`,
		`{"kind":"a","args":null,"confidence":0.9}`:                     `a{}`,
		`{"actions":[{"kind":"b","args":{"x":"\u0041"}},{"kind":"a"}]}`: `b{"x":"A"}a{}`,
	} {
		actions, err := read(body)
		got := ""
		for _, a := range actions {
			got += string(a.Kind) + string(a.Args)
		}
		if err != nil || got != want {
			t.Errorf("%q gives %s, %v", body, got, err)
		}
	}
}

func TestABadRequestIsRefusedWithItsCause(t *testing.T) {
	half := fmt.Sprintf(`{"kind":"a","args":{"x":%q}}`, strings.Repeat("x", action.MaxBytes/2))
	for _, c := range []struct {
		body  string
		code  problem.Code
		cause string
	}{
		{"", problem.Invalid, "needs a kind"},
		{"{\n\"kind\":\"a\",\n}", problem.Malformed, "line 2"},
		{`{"kind":"a"} {}`, problem.Malformed, "not valid JSON"},
		{`{"kind":"a","kind":"b"}`, problem.Malformed, "duplicate"},
		{`{"kind":"a","args":{"x":1,"x":2}}`, problem.Malformed, "/args"},
		{"{\"kind\":\"\xff\"}", problem.Malformed, "UTF-8"},
		{`{"Kind":"a"}`, problem.Invalid, `no field "Kind"`},
		{`{"kind":"a","evidence":[{"txt":""}]}`, problem.Invalid, `no field "txt" at "/evidence/0"`},
		{`{"kind":1}`, problem.Invalid, "must be a string"},
		{`{"kind":"a","evidence":"x"}`, problem.Invalid, "must be a list"},
		{`[]`, problem.Invalid, "must be an object"},
		{`{"kind":"a","confidence":true}`, problem.Invalid, "confidence must be"},
		{`{"kind":"a\u200b"}`, problem.Invalid, "visible characters"},
		{`{"kind":"a","args":[]}`, problem.Invalid, "must be a JSON object"},
		{`{"kind":"a","args":{"x":0.1234567890123456789}}`, problem.Invalid, "string"},
		{`{"kind":"a","actions":[{"kind":"a"}]}`, problem.Invalid, "not both"},
		{`{"actions":[]}`, problem.Invalid, "this has 0"},
		{`{"actions":[` + strings.Join(slices.Repeat([]string{`{"kind":"a"}`}, 51), ",") + `]}`, problem.Invalid, "this has 51"},
		{`{"actions":[` + half + "," + half + `]}`, problem.TooLarge, "512 KiB"},
	} {
		if _, err := read(c.body); !errors.Is(err, c.code) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.60q gives %v, want %s with %q", c.body, err, c.code, c.cause)
		}
	}
}

func TestASummaryHasNoTokenNoApproverAndNoOpenTrial(t *testing.T) {
	p := &lifecycle.Proposal{
		ID: "p", Route: &lifecycle.Route{}, Trial: &lifecycle.Trial{Kind: lifecycle.Drill, Explanation: "It was wrong."},
		Review:    lifecycle.Review{Last: &lifecycle.Decision{By: lifecycle.Person{ID: "sam"}, Reason: "DATA_WRONG"}},
		Execution: lifecycle.Execution{Token: &lifecycle.Token{JWS: "the.signed.token"}},
	}
	for status, revealed := range map[lifecycle.Status]bool{lifecycle.StatusPending: false, lifecycle.StatusRejected: true} {
		p.Status = status
		encoded, err := json.Marshal(wire.Summary(p, "https://paraph.example.com"))
		has := func(part string) bool { return strings.Contains(string(encoded), part) }
		if err != nil || has("sam") || has("signed") || has("drill") != revealed || !has("DATA_WRONG") || !has("example.com/inbox/p") {
			t.Errorf("got %s, %v", encoded, err)
		}
	}
}
