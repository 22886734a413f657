package simulate

import (
	"fmt"
	"strings"

	"github.com/paraph/paraph/services/oversight/internal/stats"
)

// Tables returns the study's figures in Markdown.
func (s *Study) Tables() string {
	var b strings.Builder
	b.WriteString("| Approvers | Flagged | Detector | Over 95% approved | 98% approved, median under 3 s |\n|---|---|---|---|---|\n")
	row := func(name, when string, tallies [rules]stats.Tally) {
		fmt.Fprintf(&b, "| %d %s | %s |", tallies[detector].Of, name, when)
		for _, t := range tallies {
			fmt.Fprintf(&b, " %s |", share(t))
		}
		b.WriteString("\n")
	}
	const ever = "ever in 1,000 decisions"
	row(string(FastBlind), "within 50 decisions", *s.Flagged[FastBlind])
	row(string(Tiring), "within 50 of onset", *s.Flagged[Tiring])
	row(string(SlowBlind), ever, *s.Flagged[SlowBlind])
	row(string(Careful), ever, *s.Flagged[Careful])
	row(string(Expert), ever, *s.Flagged[Expert])
	row("attentive (the last two)", ever, s.attentive())

	b.WriteString("\n| Drills in 1,000 decisions | Slow but blind flagged | Attentive flagged |\n|---|---|---|\n")
	for i, count := range drillCounts {
		fmt.Fprintf(&b, "| %d | %s | %s |\n", count, share(s.SlowBlindByDrills[i]), share(s.AttentiveByDrills[i]))
	}
	return b.String()
}

func (s *Study) attentive() (sum [rules]stats.Tally) {
	for rule := range sum {
		careful, expert := s.Flagged[Careful][rule], s.Flagged[Expert][rule]
		sum[rule] = stats.Tally{Hits: careful.Hits + expert.Hits, Of: careful.Of + expert.Of}
	}
	return sum
}

func share(t stats.Tally) string {
	low, high := t.Interval()
	return fmt.Sprintf("%.1f%% (%.1f–%.1f)", 100*t.Share(), 100*low, 100*high)
}
