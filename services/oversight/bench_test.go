package oversight_test

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/web/webtest"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/oversight/internal/month"
	"github.com/paraph/paraph/services/oversight/internal/simulate"
)

var proposals = flag.Int("proposals", 20_000, "about how many proposals BenchmarkPages writes first")

// BenchmarkPages times each page over HTTP. All the proposals were decided in the period shown, by 100 approvers on
// 20 kinds.
func BenchmarkPages(b *testing.B) {
	const kinds, workdays, atWork = 20, 20, 0.92
	s := apptest.Start(b, apptest.Setup{Policy: "actions: {read: {mode: deny}}"})
	habits := []simulate.Habit{simulate.Careful, simulate.Careful, simulate.Expert, simulate.FastBlind, simulate.Tiring}
	var desks []month.Desk
	for i := range kinds {
		perDay := float64(*proposals) / (kinds * workdays * atWork * float64(len(habits)))
		desks = append(desks, month.Desk{Name: fmt.Sprint("kind_", i), Role: "CLERK", Habits: habits, AgentWrong: 0.1, PerDay: perDay})
	}
	s.Must(month.Write(b.Context(), s.Bus, desks))
	for s.History.Seq() < s.Bus.Seq() {
		seen := s.History.Seq()
		apptest.Eventually(b, "the index moves on", func() bool { return s.History.Seq() > seen })
	}
	var report wire.Report
	s.Must(s.Call(apptest.Admin, http.MethodGet, "/v1/oversight/report", nil, &report))
	approver := "?approver=" + report.Approvers[0].Approver

	overseer := webtest.SignIn(b, s.URL, apptest.Key(apptest.Admin))
	for _, page := range [][2]string{
		{"overview", s.URL + "/oversight"},
		{"overrides", s.URL + "/oversight/overrides"},
		{"decisions", s.URL + "/oversight/decisions"},
		{"decisions of one approver", s.URL + "/oversight/decisions" + approver},
		{"decisions with a rare reason", s.URL + "/oversight/decisions?reason=OTHER"},
		{"approver", s.URL + "/oversight/approver" + approver + "&kind=" + string(report.Approvers[0].Kind)},
		{"scrape", s.MetricsURL + "/metrics"},
	} {
		b.Run(page[0], func(b *testing.B) {
			for b.Loop() {
				response, err := overseer.HTTP.Get(page[1])
				if err != nil || response.StatusCode != http.StatusOK {
					b.Fatal(response, err)
				}
				_, _ = io.Copy(io.Discard, response.Body)
				response.Body.Close()
			}
			b.ReportMetric(float64(report.Total.Decided), "proposals")
		})
	}
}
