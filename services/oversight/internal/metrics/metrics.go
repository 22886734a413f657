// Package metrics exports oversight's figures and the service's health to Prometheus. It counts nothing itself: each
// scrape reads the history index and the state.
package metrics

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/services/oversight/internal/detect"
	"github.com/paraph/paraph/services/oversight/internal/figures"
)

// patience keeps a scrape within Prometheus's default time-out of 10 s.
const patience = 8 * time.Second

// A Collector is the prometheus.Collector of the oversight service.
type Collector struct {
	Reader *figures.Reader
	// Leads reports whether this process is the one that exports. Every replica knows the same totals, so more than
	// one would double a sum.
	Leads func() bool
	// WindowDays is how many days the ratios cover, today included.
	WindowDays int
	// MaxApprovers bounds the pairs of approver and kind that get series of their own.
	MaxApprovers int
	Log          *slog.Logger
}

// Describe sends nothing, since which series exist depends on the log.
func (*Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	now, leads := newScrape(), c.Leads()
	defer now.send(out)
	if now.flag(leading, leads); !leads {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	past := newScrape()
	err := c.past(ctx, past)
	if err == nil {
		past.send(out)
	} else { // a part of a total would look like a reset
		c.Log.Warn("a scrape lacks the figures from the history index", "error", err)
	}
	now.flag(readOK, err == nil)
	c.standing(now)
}

func (c *Collector) past(ctx context.Context, s *scrape) error {
	verdicts, err := c.Reader.Verdicts(ctx)
	if err != nil {
		return err
	}
	shown := c.verdicts(s, verdicts)
	today := c.Reader.Today()
	window, err := c.Reader.Break(ctx, history.Slice{From: today - history.Day(c.WindowDays-1), To: today})
	if err != nil {
		return err
	}
	for kind, sum := range window.Kinds {
		s.ratios(kindRatios, sum.Figures(), string(kind))
	}
	for role, sum := range window.Roles {
		s.ratios(roleRatios, sum.Figures(), string(role))
	}
	for pair, sum := range window.Pairs {
		if approver := shown[pair]; approver != "" {
			s.ratios(approverRatios, sum.Figures(), approver, string(pair.Kind))
		}
	}
	return c.Reader.Index.Cells(ctx, history.Slice{From: history.AllTime, To: history.AllTime}, func(cell *history.Cell) {
		s.totals(cell, shown[figures.Pair{Person: cell.Person, Kind: cell.Kind}])
	})
}

// verdicts exports the detector's verdicts, and returns the name of each pair that gets series of its own. Where
// there are too many, the flagged come first.
func (c *Collector) verdicts(s *scrape, verdicts map[figures.Pair]detect.Verdict) map[figures.Pair]string {
	pairs := slices.SortedFunc(maps.Keys(verdicts), func(a, b figures.Pair) int {
		return cmp.Or(verdicts[a].Status.Compare(verdicts[b].Status), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Person, b.Person))
	})
	shown := map[figures.Pair]string{}
	for i, pair := range pairs {
		verdict, kind := verdicts[pair], string(pair.Kind)
		s.flag(flags, verdict.Status == detect.Flagged, kind)
		if i >= c.MaxApprovers {
			continue
		}
		shown[pair] = c.Reader.Names.Of(pair.Person)
		if verdict.Status != detect.TooLittleData {
			s.flag(flagged, verdict.Status == detect.Flagged, shown[pair], kind)
		}
		for _, finding := range verdict.Findings {
			s.add(signals, 1, shown[pair], kind, string(finding.Signal))
		}
	}
	s.add(omitted, float64(len(pairs)-len(shown)))
	return shown
}

func (s *scrape) totals(cell *history.Cell, approver string) {
	kind, role := string(cell.Kind), string(cell.Role)
	s.observe(timeToDecide, &cell.Wait, kind, role)
	s.observe(review, &cell.Review, kind, role)
	if cell.Wait.Total() > 0 {
		s.add(unopened, float64(cell.Unopened), kind, role)
	}
	for _, c := range cell.Counts {
		n, verdict, edited := float64(c.N), string(c.Verdict), strconv.FormatBool(c.Edited)
		switch c.Class {
		case history.Ordinary:
			s.add(decisions, n, kind, role, verdict, edited, string(c.Channel))
			if approver != "" {
				s.add(approverDecisions, n, approver, kind, verdict, edited)
			}
			if c.Overrides() {
				s.add(overrides, n, kind, role, figures.OutcomeName(c.Outcome), c.Reason)
			}
		case history.Undo:
			s.add(undos, n, kind, role, c.Reason)
		case history.Drill:
			s.add(drills, n, kind, role, figures.Result(c.Outcome))
		case history.SecondReview:
			s.add(seconds, n, kind, cmp.Or(string(c.First), "automatic"), figures.Result(c.Outcome))
		case history.Automatic:
			s.add(automatic, n, kind)
		case history.Expiry:
			s.add(expiries, n, kind, role)
		case history.Refusal:
			s.add(refusals, n, c.Reason)
		case history.RefusedAttempt:
			s.add(attempts, n, c.Reason)
		}
	}
}

func (c *Collector) standing(s *scrape) {
	standing := c.Reader.Standing()
	for queue, b := range standing.Queues {
		s.add(backlog, float64(b.Waiting), string(queue.Kind), string(queue.Role))
		s.add(oldestWait, b.OldestWait, string(queue.Kind), string(queue.Role))
	}
	for _, status := range []lifecycle.Status{
		lifecycle.StatusProposed, lifecycle.StatusPending, lifecycle.StatusReturned,
		lifecycle.StatusApproved, lifecycle.StatusExecuting, lifecycle.StatusUnknown,
	} {
		s.add(open, float64(standing.Statuses[status].Waiting), string(status))
		s.add(unmoved, standing.Statuses[status].OldestWait, string(status))
	}
	control := c.Reader.Bus.Control()
	s.flag(broken, control.Broken != nil)
	s.add(stops, 0, "everything")
	s.add(stops, 0, "part")
	for _, stop := range control.Stops {
		if stop.Scope == (lifecycle.Scope{}) {
			s.add(stops, 1, "everything")
		} else {
			s.add(stops, 1, "part")
		}
	}
}
