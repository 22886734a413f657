package history

import (
	"math"
	"slices"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
)

// A Day is a day in UTC, counted from 1970.
type Day int

// AllTime is the day under which the totals of every day are kept.
const AllTime Day = -1

const secondsPerDay = 24 * 60 * 60

// DayOf returns the day that t falls on.
func DayOf(t time.Time) Day { return Day(t.Unix() / secondsPerDay) }

// Start returns the day's first instant.
func (d Day) Start() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

func (d Day) String() string { return d.Start().Format(time.DateOnly) }

// A Class sets the ordinary decisions apart from everything that must never count as one.
type Class string

// The classes.
const (
	Ordinary     Class = "decision"
	Undo         Class = "undo"
	Drill        Class = Class(lifecycle.Drill)
	SecondReview Class = Class(lifecycle.SecondReview)
	// The rest are counted, but are nobody's decision. A Refusal is the executor's, of an approval.
	Refusal        Class = "refusal"
	RefusedAttempt Class = "refused_attempt"
	Automatic      Class = "automatic"
	Expiry         Class = "expiry"
)

// An Outcome is what a tally counts by.
type Outcome struct {
	Class   Class             `json:"class"`
	Verdict lifecycle.Verdict `json:"verdict,omitempty"`
	Edited  bool              `json:"edited,omitzero"`
	Reason  string            `json:"reason,omitempty"`
	Channel lifecycle.Channel `json:"channel,omitempty"`
	// First is what a second review or an undo went back to: a person's verdict, or empty if the action ran alone.
	First lifecycle.Verdict `json:"first,omitempty"`
}

// Overrides reports whether the person did anything but agree with the agent.
func (o Outcome) Overrides() bool { return o.Verdict != "" && (o.Edited || !o.Verdict.Yes()) }

// A Count is how often one outcome occurred.
type Count struct {
	Outcome `json:",inline"`
	N       int `json:"n"`
}

// Buckets are the upper bounds of a Histogram, in seconds.
var Buckets = [...]float64{1, 2, 3, 5, 10, 20, 30, 60, 120, 300, 900, 3600, 4 * 3600, 24 * 3600, 7 * 24 * 3600}

// A Histogram counts times by bucket, and sums them in milliseconds. The last place is for those beyond every bucket.
type Histogram struct {
	Counts [len(Buckets) + 1]int   `json:"counts"`
	Millis [len(Buckets) + 1]int64 `json:"millis"`
}

func (h *Histogram) observe(d time.Duration) {
	bucket, _ := slices.BinarySearch(Buckets[:], d.Seconds())
	h.Counts[bucket]++
	h.Millis[bucket] += d.Milliseconds()
}

// Merge adds other to h.
func (h *Histogram) Merge(other *Histogram) {
	for i, n := range other.Counts {
		h.Counts[i] += n
		h.Millis[i] += other.Millis[i]
	}
}

// Total returns how many times were counted.
func (h *Histogram) Total() (n int) {
	for _, count := range h.Counts {
		n += count
	}
	return n
}

// Sum returns the sum of the times, in seconds.
func (h *Histogram) Sum() float64 {
	var sum int64
	for _, millis := range h.Millis {
		sum += millis
	}
	return float64(sum) / 1000
}

// Median estimates the middle time in seconds, or returns nil if there is none. It takes the times in a bucket to be
// spread evenly around their mean, as widely as the bucket allows.
func (h *Histogram) Median() *float64 {
	rank, low := float64(h.Total())/2, 0.0
	for i, count := range h.Counts {
		n, high := float64(count), math.Inf(1)
		if i < len(Buckets) {
			high = Buckets[i]
		}
		if n > 0 && rank <= n {
			mean := float64(h.Millis[i]) / 1000 / n
			spread := max(0, min(mean-low, high-mean)) * (n - 1) / n
			return new(mean + spread*(2*rank/n-1))
		}
		rank, low = rank-n, high
	}
	return nil
}

// A Tally sums up decisions and what stands beside them. All but Counts is about ordinary decisions alone.
type Tally struct {
	Counts []Count `json:"counts"`
	// Wait is the time since the person was asked. Review is the time since they opened the item, where they did.
	Wait   Histogram `json:"wait,omitzero"`
	Review Histogram `json:"review,omitzero"`
	// Unopened counts the decisions on items that the person never opened, in channels that can tell.
	Unopened int `json:"unopened,omitzero"`
	// Stopped has the amounts of the rejected proposals, one sum for each currency.
	Stopped []money.Amount `json:"stopped,omitempty"`
}

func (t *Tally) count(c Count) {
	for i := range t.Counts {
		if t.Counts[i].Outcome == c.Outcome {
			t.Counts[i].N += c.N
			return
		}
	}
	t.Counts = append(t.Counts, c)
}

func (t *Tally) stop(amounts []money.Amount) {
	for _, a := range amounts {
		if i := slices.IndexFunc(t.Stopped, func(sum money.Amount) bool { return sum.Currency == a.Currency }); i >= 0 {
			t.Stopped[i].Value = t.Stopped[i].Value.Add(a.Value)
		} else {
			t.Stopped = append(t.Stopped, a)
		}
	}
}

// Merge adds other to t.
func (t *Tally) Merge(other *Tally) {
	for _, c := range other.Counts {
		t.count(c)
	}
	t.Wait.Merge(&other.Wait)
	t.Review.Merge(&other.Review)
	t.Unopened += other.Unopened
	t.stop(other.Stopped)
}

// A Group is whose work a tally is of. Person is empty for what is nobody's decision, and Kind too for refusals.
type Group struct {
	Day    Day
	Kind   action.Kind
	Role   lifecycle.Role
	Person string
}

// A Cell is the tally of one group.
type Cell struct {
	Group
	Tally
}
