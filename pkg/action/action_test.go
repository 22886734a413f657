package action_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/paraph/paraph/pkg/action"
)

func TestCanonicalKeepsEveryValue(t *testing.T) {
	for in, want := range map[string]string{
		`{ "b": 1, "a": [true, null] }`:     `{"a":[true,null],"b":1}`,
		`{"id": 9007199254740993}`:          `{"id":9007199254740993}`,
		`[-12345678901234567890123456789]`:  `[-12345678901234567890123456789]`,
		`[4.50, 1E2, 2e-3, -0, -0.0, 1E30]`: `[4.5,100,0.002,0,0,1e+30]`,
		`"\u00e9\/<\u000a"`:                 `"é/<\n"`,
	} {
		if got, err := action.Canonical([]byte(in)); err != nil || string(got) != want {
			t.Errorf("Canonical(%s) = %s, %v; want %s", in, got, err, want)
		}
	}
}

func TestCanonicalRefusesWhatItWouldChange(t *testing.T) {
	for in, want := range map[string]string{
		`{"amount": 0.1000000000000000055}`: "send it as a string",
		`[9007199254740993.0]`:              "send it as a string",
		`[1e400]`:                           "send it as a string",
		`[1e-400]`:                          "send it as a string",
		`{"a": 1, "\u0061": 2}`:             "duplicate",
		"\"\xff\"":                          "invalid UTF-8",
		`"\ud800"`:                          "surrogate",
		`{} {}`:                             "after top-level value",
		strings.Repeat("[", 65) + strings.Repeat("]", 65): "nested more than 64",
	} {
		if got, err := action.Canonical([]byte(in)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Canonical(%.40s) = %s, %v; want an error with %q", in, got, err, want)
		}
	}
	if _, err := action.Canonical([]byte(strings.Repeat("[", 64) + strings.Repeat("]", 64))); err != nil {
		t.Errorf("nesting of 64: %v", err)
	}
}

func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{`{"b":[1.50,{"a":"é"}],"a":-0}`, `1e21`, `0.1`, `123456789012345678901`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		once, err := action.Canonical(in)
		if err != nil {
			return
		}
		if twice, err := action.Canonical(once); err != nil || string(twice) != string(once) {
			t.Fatalf("%s became %s, then %s, %v", in, once, twice, err)
		}
		if once.Kind() != '0' || len(in) > 8 && strings.ContainsAny(string(in), "eE") {
			return // big.Rat would expand a long exponent
		}
		before, _ := new(big.Rat).SetString(strings.TrimSpace(string(in)))
		after, _ := new(big.Rat).SetString(string(once))
		if before.Cmp(after) != 0 {
			t.Fatalf("%s became %s", in, once)
		}
	})
}

func TestTheDigestIsTheHashOfTheCanonicalRequest(t *testing.T) {
	actions := []action.Action{{Kind: "refund", Args: jsontext.Value(`{"id":9007199254740993,"to":"<é\u2028>"}`)}}
	actions[0].Args, _ = action.Canonical(actions[0].Args)
	want, err := action.Canonical(fmt.Appendf(nil,
		`{"requester": {"on_behalf_of": "ada", "agent": "bot"}, "environment": "prod", "actions": [{"kind": "refund", "args": %s}]}`, actions[0].Args))
	if got := action.DigestOf("prod", action.Requester{Agent: "bot", OnBehalfOf: "ada"}, actions); err != nil || got != action.Sum(want) {
		t.Errorf("digest %s is not the hash of %s (%v)", got, want, err)
	}
}

func TestExpandReadsEachValueOnce(t *testing.T) {
	values := action.Values{
		Args:      jsontext.Value(`{"lines":[{"sku":"a"}],"n":9007199254740993,"none":null,"order":"{n}"}`),
		Facts:     map[string]jsontext.Value{"credit": jsontext.Value(`{"limit":"5"}`)},
		Operation: "op",
	}
	got, err := values.Expand("{order} {args.n} {lines.0.sku} {facts.credit.limit} {operation} {none}", strings.ToUpper)
	if want := "{N} 9007199254740993 A 5 OP {none}"; got != want || err == nil || err.Error() != "{none} has no value" {
		t.Errorf("got %q, %v; want %q and an error for {none}", got, err, want)
	}
}

func TestDiffNamesChangedAddedAndRemovedArguments(t *testing.T) {
	got := action.Diff([]action.Action{{Args: jsontext.Value(`{"a":1,"b":2,"c":3}`)}}, []action.Action{{Args: jsontext.Value(`{"a":1,"b":4,"d":5}`)}})
	want := []action.Change{
		{Name: "b", From: jsontext.Value("2"), To: jsontext.Value("4")}, {Name: "d", To: jsontext.Value("5")}, {Name: "c", From: jsontext.Value("3")},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
