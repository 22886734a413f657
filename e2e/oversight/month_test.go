package oversight_test

import (
	"strings"
	"testing"

	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/oversight"
)

func (s *shop) simulate() {
	s.t.Helper()
	s.Must(oversight.SimulateMonth(s.t.Context(), s.Bus))
}

func TestTheSimulatedMonthIsLabelledRunsNothingAndHasItsCarelessFlagged(t *testing.T) {
	t.Parallel()
	s := open(t, "", "oversight: {names: true}")
	s.simulate()
	report := s.report("")
	if !report.Simulated || len(s.Target.Calls()) > 0 || report.Total.DrillsCaught.Of == 0 || report.Total.Disagreed.Of == 0 {
		t.Errorf("labelled %v, with the calls %v and the figures %+v", report.Simulated, s.Target.Calls(), report.Total)
	}
	for _, a := range report.Approvers {
		careless := strings.Contains(a.Approver, "blind") || strings.Contains(a.Approver, "tiring")
		if careless != (a.Status == wire.Flagged) || !strings.HasPrefix(a.Approver, "simulated_") {
			t.Errorf("%s is %s: %v", a.Approver, a.Status, a.Findings)
		}
	}
}
