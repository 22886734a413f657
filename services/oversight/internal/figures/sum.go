package figures

import (
	"cmp"
	"slices"

	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/oversight/internal/stats"
)

// A Sum adds up cells that come in order of day.
type Sum struct {
	history.Tally
	days int // with a decision
	last history.Day
}

// Add adds a cell.
func (s *Sum) Add(c *history.Cell) {
	s.Merge(&c.Tally)
	if c.Wait.Total() > 0 && (s.days == 0 || c.Day != s.last) {
		s.days, s.last = s.days+1, c.Day
	}
}

// Sums keeps a Sum for each key.
type Sums[K comparable] map[K]*Sum

// At returns the sum under a key, which it makes if there is none.
func (sums Sums[K]) At(key K) *Sum {
	if sums[key] == nil {
		sums[key] = &Sum{}
	}
	return sums[key]
}

// Figures returns the sum as a report shows it.
func (s *Sum) Figures() wire.Figures {
	f := wire.Figures{MedianWait: s.Wait.Median(), MedianReview: s.Review.Median(), Unopened: s.Unopened}
	var drills, disagreed stats.Tally
	for _, c := range s.Counts {
		switch c.Class {
		case history.Ordinary:
			countDecisions(&f, c)
		case history.Undo:
			if c.First == "" {
				f.AutomaticUndone += c.N
			} else {
				f.ApprovedUndone += c.N
			}
		case history.Drill:
			drills.CountMany(c.Overrides(), c.N)
		case history.SecondReview:
			disagreed.CountMany(disagrees(c.Outcome), c.N)
		case history.Automatic:
			f.Automatic += c.N
		case history.Expiry:
			f.Expired += c.N
		case history.Refusal, history.RefusedAttempt:
		}
	}
	if f.Overridden = f.Decided - f.Unchanged; f.Decided > 0 {
		decided := float64(f.Decided)
		f.ApprovalRatio, f.UnchangedRatio = new(float64(f.Unchanged+f.Edited)/decided), new(float64(f.Unchanged)/decided)
		f.PerDay = decided / float64(s.days)
	}
	f.Stopped = slices.SortedFunc(slices.Values(s.Stopped), func(a, b money.Amount) int { return cmp.Compare(a.Currency, b.Currency) })
	f.DrillsCaught, f.Disagreed = ShareOf(drills), ShareOf(disagreed)
	return f
}

func countDecisions(f *wire.Figures, c history.Count) {
	f.Decided += c.N
	switch {
	case c.Verdict == lifecycle.VerdictRejected:
		f.Rejected += c.N
	case c.Verdict == lifecycle.VerdictReturned:
		f.Returned += c.N
	case c.Edited:
		f.Edited += c.N
	default:
		f.Unchanged += c.N
	}
}

// disagrees reports whether a second review would let run what the first verdict did not, or the reverse. An edit
// counts as a no to the action as shown.
func disagrees(o history.Outcome) bool { return o.Overrides() == (o.First == "" || o.First.Yes()) }

// Result says how a drill or a second review went, and is empty for anything else.
func Result(o history.Outcome) string {
	switch {
	case o.Class == history.Drill && o.Overrides():
		return "caught"
	case o.Class == history.Drill:
		return "missed"
	case o.Class == history.SecondReview && disagrees(o):
		return "disagreed"
	case o.Class == history.SecondReview:
		return "agreed"
	}
	return ""
}

// OutcomeName returns the verdict, or "edited" for a yes after an edit.
func OutcomeName(o history.Outcome) string {
	if o.Edited && o.Verdict.Yes() {
		return "edited"
	}
	return string(o.Verdict)
}

// ShareOf adds the interval to a tally.
func ShareOf(t stats.Tally) wire.Share {
	if t.Of == 0 {
		return wire.Share{}
	}
	low, high := t.Interval()
	return wire.Share{Count: t.Hits, Of: t.Of, Low: low, High: high}
}
