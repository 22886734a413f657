package pages_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/wire"
)

func TestAnEditChangesOnlyTheFieldThatWasTouchedInABundle(t *testing.T) {
	t.Parallel()
	s := open(t)
	p, err := s.Submit(apptest.Agent, wire.Request{Actions: []action.Action{
		{Kind: "anything", Args: jsontext.Value(awkward)}, {Kind: "refund", Args: jsontext.Value(`{"order":"A-1","amount":100}`)},
	}})
	s.Must(err)
	shown := s.as("sam").Get(page(p)).Expect(ok, "9007199254740993123", "invoice‹U+202E›fdp.exe", "; rm -rf /")
	form := shown.Follow("Edit")
	if html := shown.HTML + form.HTML; strings.Contains(html, "<script>alert") || strings.Contains(html, "\u202e") {
		t.Error("an argument got into a page as markup, or with its hidden character")
	}
	form.Submit("/edit", url.Values{"Amount in EUR": {" 40,5 "}, "Method": {`"voucher"`}})
	if got := s.sent(p); !slices.Equal(got, []string{awkward, `{"amount":40.5,"method":"voucher","order":"A-1"}`}) {
		t.Errorf("the target got %.400q", got)
	}
}

func TestAFormSentUntouchedIsAPlainApproval(t *testing.T) {
	t.Parallel()
	for _, form := range []string{"/edit", "/edit?json"} {
		s := open(t)
		p := s.Propose("anything", awkward)
		s.as("sam").Get(page(p)+form).Submit("/edit", nil)
		if got := s.sent(p); !slices.Equal(got, []string{awkward}) || s.state(p).Review.Last.Edited {
			t.Errorf("through %s, the target got %.400q", form, got)
		}
	}
}

func TestARefusedEditKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	s := open(t)
	p := s.refund("A-1", "100")
	const refused = http.StatusUnprocessableEntity
	form := s.as("sam").Get(page(p) + "/edit")
	form = form.Submit("/edit", url.Values{"Amount in EUR": {"1,000"}, "Note": {"kept"}}).Expect(refused, "“Amount in EUR” must be a number")
	form = form.Submit("/edit", url.Values{"Amount in EUR": {"200000"}}).Expect(refused, "must be at most 100000")
	form = form.Submit("/edit", url.Values{"Amount in EUR": {"0.1234567890123456789012"}}).Expect(refused)
	form = form.Submit("/edit", url.Values{"Amount in EUR": {"600"}}).Expect(refused, "Type the amount in EUR to confirm")
	form.Submit("/edit", url.Values{"confirm": {"600"}}).Expect(ok, "Edited by you")
	if got := s.sent(p); !slices.Equal(got, []string{`{"amount":600,"note":"kept","order":"A-1"}`}) {
		t.Errorf("the target got %q", got)
	}
}

func TestAnEditBeyondOnesRoleWaitsForAnother(t *testing.T) {
	t.Parallel()
	s := open(t)
	p := s.refund("A-1", "100")
	s.as("sam").Get(page(p)+"/edit").Submit("/edit", url.Values{"Amount in EUR": {"9000"}}).
		Expect(ok, "Nothing has happened yet.", "now needs Team lead").Lacks("/approve")
}

func TestTheLargestArgumentsAreShownWholeAndCanBeEdited(t *testing.T) {
	t.Parallel()
	s := open(t)
	const n = 200_000
	deep := strings.Repeat("[", 50) + `"the bottom"` + strings.Repeat("]", 50)
	args := `{"deep":` + deep + `,"many":[` + strings.Repeat("7,", n) + `"the end"],"what":"a"}`
	p := s.Propose("anything", args)
	shown := s.as("sam").Get(page(p)).Expect(ok, "the bottom", strings.Repeat("7, ", n)+`"the end"`)
	if len(shown.HTML) > 4*len(args) {
		t.Errorf("%d bytes of arguments made a page of %d", len(args), len(shown.HTML))
	}
	shown.Follow("Edit").Submit("/edit", url.Values{"What": {"b"}})
	if got := s.sent(p); !slices.Equal(got, []string{strings.Replace(args, `"what":"a"`, `"what":"b"`, 1)}) {
		t.Errorf("the target got %.200q", got)
	}
}
