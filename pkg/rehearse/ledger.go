// Package rehearse tries a policy before it is in force: on the owner's own cases, and on the audited past.
package rehearse

import (
	"maps"
	"slices"
	"time"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
)

// A ledger counts charges against cumulative limits, as the server would have. Its time only moves forward.
type ledger struct {
	now time.Time
	// buckets has for each key one charge for each time at which some of it stops counting.
	buckets map[string][]lifecycle.Charge
	// sweepAt is the number of keys at which the expired ones are next dropped.
	sweepAt int
}

func newLedger() *ledger { return &ledger{buckets: map[string][]lifecycle.Charge{}} }

func (l *ledger) over(c lifecycle.Charge) bool { return !l.now.Before(c.Until) }

func (l *ledger) used(key string) (usage lifecycle.Usage) {
	for _, c := range l.buckets[key] {
		if !l.over(c) {
			usage = lifecycle.Usage{Amount: usage.Amount.Add(c.Amount), Count: usage.Count + c.Count}
		}
	}
	return usage
}

func (l *ledger) charge(charges []lifecycle.Charge) {
	for _, c := range charges {
		buckets := slices.DeleteFunc(l.buckets[c.Key], l.over)
		if i := slices.IndexFunc(buckets, func(b lifecycle.Charge) bool { return b.Until.Equal(c.Until) }); i >= 0 {
			buckets[i].Amount, buckets[i].Count = buckets[i].Amount.Add(c.Amount), buckets[i].Count+c.Count
		} else {
			buckets = append(buckets, c)
		}
		l.buckets[c.Key] = buckets
	}
	if len(l.buckets) > l.sweepAt {
		maps.DeleteFunc(l.buckets, func(_ string, buckets []lifecycle.Charge) bool {
			return !slices.ContainsFunc(buckets, func(c lifecycle.Charge) bool { return !l.over(c) })
		})
		l.sweepAt = 2 * len(l.buckets)
	}
}

func (l *ledger) release(charges []lifecycle.Charge) {
	for _, c := range charges {
		c.Amount, c.Count = money.Decimal{}.Sub(c.Amount), -c.Count
		l.charge([]lifecycle.Charge{c})
	}
}
