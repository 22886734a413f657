//go:build browser

package pages_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/web/webtest"
	"github.com/paraph/paraph/pkg/wire"
)

func (s *shop) tab(person string) *webtest.Tab {
	return webtest.NewTab(s.t).SignIn(s.URL, apptest.Key(person))
}

func TestBrowserShowsAwkwardArgumentsAsTheyAreAndAnEditLeavesThemAlone(t *testing.T) {
	s := open(t)
	p := s.Propose("anything", awkward)
	tab := s.tab("sam").Go("Send a parcel").Sees(
		"9007199254740993123", "18446744073709551615", "</textarea><script>alert(1)</script><b>&amp;",
		"invoice‹U+202E›fdp.exe", strings.Repeat("0123456789", 1000)+"; rm -rf /",
	).Inspect("awkward")
	const endIsAboveTheButton = `[...document.querySelectorAll(".passage")].filter((e) => e.checkVisibility()).every((e) =>
		e.firstElementChild.scrollHeight <= e.clientHeight && e.firstElementChild.scrollWidth <= e.clientWidth &&
		e.getBoundingClientRect().bottom < document.querySelector("#panel button").getBoundingClientRect().top)`
	if !webtest.Eval[bool](tab, endIsAboveTheButton) {
		t.Error("an argument is cut off, or can be approved without passing its end")
	}

	tab.Go("Edit").Inspect("awkward-edit").Type("qty", "3\r").Go("Save and approve").Sees("Done.", "Edited by you")
	if got, want := s.sent(p), strings.Replace(awkward, `"qty":2`, `"qty":3`, 1); !slices.Equal(got, []string{want}) {
		t.Errorf("the target got %.400q, want only qty changed", got)
	}
}

func TestBrowserSaysWhenAPageGoesStaleAndDoesNotCountThatAsOpening(t *testing.T) {
	s := open(t)
	tab := s.tab("lee").Sees("Nothing waits for you").Inspect("queue-empty")
	p := s.refund("A-1", "100")
	tab.Sees("Refund order A-1").Go("Refund order A-1").Inspect("review")

	_, err := s.Decide("sam", wire.Approve, p, wire.Answer{Args: jsontext.Value(`{"order":"A-1","amount":9000}`)})
	s.Must(err)
	tab.Sees("This page is out of date", "9000").Until(`document.querySelector("#panel button").disabled`).Inspect("stale")
	if opened := s.state(p).Opened("lee"); !opened.IsZero() {
		t.Errorf("the new revision counts as opened at %v", opened)
	}

	tab.Go("Show it as it stands").Sees("What changed since revision 1").Inspect("revised")
	tab.Go("Show its advice").Sees("Pay it back in full.")
	tab.Type("Type the amount", "900").Go("Approve").Sees("What you typed is not the amount")
	tab.Type("Type the amount", "9000").Go("Approve").Sees("Done.")
	if got := s.sent(p); !slices.Equal(got, []string{`{"amount":9000,"order":"A-1"}`}) {
		t.Errorf("the target got %q", got)
	}
}

func TestBrowserRejectsByKeyboardAlone(t *testing.T) {
	s := open(t)
	p := s.refund("A-1", "100")
	tab := s.tab("sam").Open(p.URL)
	tabTo := func(text string) {
		for range 30 {
			if strings.HasPrefix(webtest.Eval[string](tab.Press("\t"), "document.activeElement.innerText.trim()"), text) {
				return
			}
		}
		t.Fatalf("the keyboard does not reach %q", text)
	}
	tabTo("Reject")
	tab.Press("\r").Sees("Why do you reject it?").Inspect("reject")
	tabTo("Other")
	tab.Press("\r").Until(`document.activeElement.name === "comment"`)
	tabTo("Amount wrong")
	tab.Press("\r").Sees("Rejected by you.", "Reason: Amount wrong")
}

func TestBrowserSettlesSubstitutesAndStops(t *testing.T) {
	s := open(t)
	s.Await(s.Approve("sam", s.Propose("ship", `{"order":"B-2"}`)).ID, lifecycle.StatusUnknown)
	tab := s.tab("sam").Go("Outcome unknown").Go("Ship order B-2").Inspect("unknown")
	tab.Click("Settle").Type("How did you find out?", "The carrier has it.").Go("It took effect").Sees("Done.")

	last := time.Now().AddDate(0, 0, 7).Format(time.DateOnly)
	tab.Go("Substitutes").Type("Who stands in", "out")
	webtest.Eval[string](tab, `document.querySelector("[name=until]").value = "`+last+`"`)
	tab.Go("Name the substitute").Sees("out stands in for sam").Inspect("substitutes")

	tab.SignIn(s.URL, apptest.Key(apptest.Admin)).Go("Stop").Type("Reason", "A bad release").Go("Stop now")
	tab.Sees("Stopped: everything", "A bad release").Inspect("switch").Go("Resume").Sees("Nothing is stopped")
	tab.Open(s.URL + "/inbox/nothing").Sees("There is nothing here").Inspect("missing")
	tab.Click("A\n").Go("Sign out").Sees("You are signed out.").Inspect("sign-in")
}
