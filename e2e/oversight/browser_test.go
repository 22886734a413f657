//go:build browser

package oversight_test

import (
	"testing"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/web/webtest"
)

func TestEveryPageSuitsPhonesAndDesktopsAndPassesAxe(t *testing.T) {
	s := open(t, "", "")
	s.simulate()
	s.reject("ana", s.consider(s.refund()))
	for range 300 {
		s.Approve("ana", s.consider(s.refund()))
	}
	s.edit("ana", s.consider(s.refund()), 15)
	for range 100 {
		s.Approve("ana", s.consider(s.refund()))
	}

	tab := webtest.NewTab(t).SignIn(s.URL, apptest.Key(apptest.Admin))
	tab.Go("Oversight").Sees("This includes simulated work", "Worth a conversation").Inspect("oversight")
	tab.Go("Value").Sees("Refund could act and report").Inspect("oversight-worth")
	tab.Go("Overrides").Inspect("oversight-overrides")
	tab.Go("Refund 40 on order 302").Sees("What the edit changed").Inspect("oversight-decision")
	tab.Go("Decisions").Go("Drills").Inspect("oversight-decisions")
	tab.Go("Overview").Go("approver-").Go("Show who this is").Sees("This is simulated_").Inspect("oversight-approver")
}
