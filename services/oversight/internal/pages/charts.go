package pages

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/visible"
	"github.com/paraph/paraph/pkg/web"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/oversight/internal/chart"
	"github.com/paraph/paraph/services/oversight/internal/detect"
)

// The classes of marks, as oversight.css colours them.
const (
	unchanged  = "unchanged"
	overridden = "overridden"
	alarming   = "alarming"
)

const shortDate = "2 Jan"

func openFor(title string) chart.Axis {
	return chart.Axis{Low: 0.5, High: 600, Log: true, Title: title, Ticks: []chart.Tick{
		{At: 1, Label: "1 s"}, {At: 3, Label: "3 s"}, {At: 10, Label: "10 s"}, {At: 30, Label: "30 s"}, {At: 120, Label: "2 min"}, {At: 600, Label: "10 min"},
	}}
}

// spread returns up to five positions, evenly spaced among n.
func spread(n int) (positions []int) {
	for i, step := 0, (n+4)/5; i < n; i += step {
		positions = append(positions, i)
	}
	return positions
}

// daily has a bar for each day, or for each few days of a long period.
func (p *view) daily() chart.Chart {
	const mostBars = 92
	from, to := p.query.From, p.query.To
	span := (to - from + mostBars) / mostBars
	sums := make([]struct{ unchanged, decided int }, (to-from)/span+1)
	most := 0
	for _, day := range p.Days {
		t, _ := time.Parse(time.DateOnly, day.Day) // the report wrote it
		sum := &sums[(history.DayOf(t)-from)/span]
		sum.unchanged, sum.decided = sum.unchanged+day.Unchanged, sum.decided+day.Decided
		most = max(most, sum.decided)
	}
	c := chart.Chart{
		X: chart.Axis{Low: -0.5, High: float64(len(sums)) - 0.5}, Y: chart.Counting(most),
		Legend: []chart.Key{{Class: unchanged, Label: "Unchanged"}, {Class: overridden, Label: "Overridden"}},
	}
	c.Y.Title, c.X.Title = "Decisions", "Days in UTC"
	first := func(i int) history.Day { return from + history.Day(i)*span }
	for _, i := range spread(len(sums)) {
		c.X.Ticks = append(c.X.Ticks, chart.Tick{At: float64(i), Label: first(i).Start().Format(shortDate)})
	}
	for i, sum := range sums {
		if sum.decided == 0 {
			continue
		}
		bar := chart.Bar{X: float64(i), Width: min(0.76, 0.1*float64(len(sums))), To: float64(sum.unchanged), Mark: chart.Mark{
			Class: unchanged, Title: fmt.Sprintf("%s: %d decided, %d overridden", first(i).Start().Format(shortDate), sum.decided, sum.decided-sum.unchanged),
			Link: p.link(decisionsPath, "days", "", "from", first(i).String(), "to", min(to, first(i+1)-1).String(), "class", "decision"),
		}}
		top := bar
		top.Class, top.From, top.To = overridden, bar.To, float64(sum.decided)
		c.Bars = append(c.Bars, bar, top)
	}
	return c
}

// looking places each approver by how long they look and how often they override. Rubber stamps gather bottom left.
func (p *view) looking() chart.Chart {
	c := chart.Chart{X: openFor("Median time with the item open"), Legend: []chart.Key{{Class: unchanged, Label: "Approver"}, {Class: alarming, Label: "Flagged"}}}
	most := 1.0
	for _, a := range slices.Backward(p.Approvers) { // the flagged come first, and are drawn last
		if a.Decided < detect.Enough || a.MedianReview == nil && a.Unopened == 0 {
			continue
		}
		dot := chart.Dot{Y: 100 * (1 - *a.UnchangedRatio), Radius: 6, Mark: chart.Mark{
			Class: unchanged, Link: p.linkTo(a.Approver, a.Kind),
			Title: visible.Line(fmt.Sprintf("%s on %s: %d of %d overridden", a.Approver, a.Kind, a.Overridden, a.Decided)),
		}}
		if a.MedianReview != nil && 2*a.Unopened <= a.Decided {
			dot.X = *a.MedianReview
		}
		if a.Status == wire.Flagged {
			dot.Class = alarming
		}
		c.Dots, most = append(c.Dots, dot), max(most, dot.Y)
	}
	c.Y = chart.Counting(int(math.Ceil(most)))
	for i := range c.Y.Ticks {
		c.Y.Ticks[i].Label += "%"
	}
	c.Y.Title = "Overridden"
	return c
}

// pace has a dot for each of an approver's latest decisions whose time is known, in order.
func (who profile) pace() chart.Chart {
	n := len(who.latest)
	c := chart.Chart{
		X: chart.Axis{Low: -1, High: float64(n), Title: "The last " + web.Count(n, "decision") + " in order; unopened items lie at the bottom"}, Y: openFor("Time open"),
		Legend: []chart.Key{{Class: unchanged, Label: "Unchanged"}, {Class: overridden, Label: "Overridden"}, {Class: alarming, Label: "Less than a glance"}},
	}
	for _, i := range spread(n) {
		c.X.Ticks = append(c.X.Ticks, chart.Tick{At: float64(i), Label: who.latest[n-1-i].At.Format(shortDate)})
	}
	c.X.Ticks = slices.CompactFunc(c.X.Ticks, func(a, b chart.Tick) bool { return a.Label == b.Label })
	for i, d := range who.latest {
		dot := chart.Dot{X: float64(n - 1 - i), Radius: 3.5, Mark: chart.Mark{Class: unchanged, Link: decisionLink(d.Seq), Title: web.Words(d.Outcome) + ": " + opening(d)}}
		switch {
		case d.Review == nil && !d.Unopened:
			continue
		case d.Hasty:
			dot.Class = alarming
		case tone(d.Outcome) != "":
			dot.Class = overridden
		}
		if d.Review != nil {
			dot.Y = *d.Review
		}
		c.Dots = append(c.Dots, dot)
	}
	return c
}
