package oversight_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/web/webtest"
	"github.com/paraph/paraph/pkg/wire"
)

func (s *shop) signIn(person string) *webtest.Client {
	s.t.Helper()
	return webtest.SignIn(s.t, s.URL, apptest.Key(person))
}

func TestThePagesLeadFromTheWholeDownToOneDecision(t *testing.T) {
	t.Parallel()
	s := open(t, "", "")
	overseer := s.signIn(apptest.Admin)
	for _, path := range []string{"", "/overrides", "/suggestions"} {
		overseer.Get("/oversight"+path).Expect(http.StatusOK, "in this period")
	}
	s.mixedDay()
	for range 20 {
		s.Approve("cy", s.refund())
	}
	blind := s.report("").Approvers[0].Approver

	overview := overseer.Get("/oversight").Expect(http.StatusOK, "Decided 26 3 overridden", "Decided 20 of the last 20 items without opening them.").Lacks("simulated work")
	profile := overview.Follow(blind).Expect(http.StatusOK, "Flagged", "Decided 20 0 overridden").Lacks("This is cy")
	profile.Submit(profile.URL.RawQuery, nil).Expect(http.StatusOK, "This is cy")
	profile.Follow("UTC").Expect(http.StatusOK, "Refund 40 on order 27", "It came broken.", `order: {"paid":40}`, "Not opened")

	review := overview.Follow("Overrides").Expect(http.StatusOK, "3 of 25 overridden", "1 undone", "Check the order.")
	review.Follow("Data wrong").Expect(http.StatusOK, "Rejected").Lacks("Returned")
	review.Follow("Refund 40 on order 3").Expect(http.StatusOK, "amount: 40 → 15")
	if csv := review.Follow("CSV"); strings.Count(csv.HTML, "\n") != 5 {
		t.Errorf("the CSV of four overrides is:\n%s", csv.HTML)
	}
	overview.Follow("Value").Expect(http.StatusOK, "Refund 25 1 2 40")
	overseer.Get("/oversight?days=3660").Expect(http.StatusOK, "Decided 26")
	overseer.Get("/oversight?days=soon").Expect(http.StatusUnprocessableEntity, "days must be")
}

func TestThePagesAreForOverseersAndAuditorsAndNamesForOverseersAlone(t *testing.T) {
	t.Parallel()
	s := open(t, "", "")
	s.reject("ana", s.refund())
	s.signIn("ben").Get("/oversight").Expect(http.StatusForbidden)
	webtest.NewClient(t, s.URL).Get("/oversight/export?format=csv").Expect(http.StatusOK, "Sign in").Lacks("DATA_WRONG")

	auditor := s.signIn("auditor")
	profile := auditor.Get("/oversight").Follow("approver-").Expect(http.StatusOK, "Too little data").Lacks("Show who this is")
	auditor.Post(profile.URL.String(), nil).Expect(http.StatusForbidden, "needs the role overseer")
}

func TestWhatAgentsAndApproversWroteStaysText(t *testing.T) {
	t.Parallel()
	s := open(t, "", "")
	p := s.Propose("refund", `{"amount":40,"order":"<i>7</i>\u202e"}`)
	s.decide("ana", wire.Return, p, wire.Answer{Comment: "<i>comment</i>"})
	review := s.signIn(apptest.Admin).Get("/oversight/overrides")
	for _, page := range []*webtest.Page{review, review.Follow("Refund 40")} {
		page.Expect(http.StatusOK, "<i>7</i>‹U+202E›", "<i>comment</i>").Lacks("\u202e")
		if strings.Contains(page.HTML, "<i>") {
			t.Errorf("%s has the markup as markup", page.URL)
		}
	}
}
