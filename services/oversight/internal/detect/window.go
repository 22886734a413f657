package detect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/paraph/paraph/services/oversight/internal/stats"
)

// WindowSize is how many of an approver's latest decisions on one kind the detector reads.
const WindowSize = 300

// An Opening says what is known of whether the person had the item open.
type Opening uint8

// The openings.
const (
	// Untold means that the channel cannot tell, as with a chat message.
	Untold Opening = iota
	// Unopened means that the channel can tell, and the person never opened this revision.
	Unopened
	Opened
)

// A Decision is one person's answer to one proposal.
type Decision struct {
	At time.Time
	// Yes is an approval or acceptance; a rejection or return is a no.
	Yes, Edited bool
	Opening     Opening
	// Review is the time since the person first opened this revision. It counts only if Opening is Opened.
	Review time.Duration
	// Size is how many bytes there were to read.
	Size int
}

// Glance returns the least time in which a practised person could check the main points and answer. It is far below
// the time needed to read everything. A no takes longer, since it needs a reason.
func (d Decision) Glance() time.Duration {
	const base, perByte, limit, reason = 2500 * time.Millisecond, 800 * time.Microsecond, 8 * time.Second, 2 * time.Second
	glance := min(base+time.Duration(d.Size)*perByte, limit)
	if !d.Yes {
		glance += reason
	}
	return glance
}

// Hasty reports whether the item was decided unopened or in less than a glance.
func (d Decision) Hasty() bool {
	return d.Opening == Unopened || d.Opening == Opened && d.Review < d.Glance()
}

// slowestPace, about twenty glances, caps a pace in a mean, so that an item left open over lunch weighs little.
const slowestPace = 3

// A rest is a pause that ends a working day. Days found this way need no time zone and suit night shifts.
const rest = 6 * time.Hour

// A mark is a decision as the signals read it.
type mark struct {
	at, review, glance time.Duration // at counts from the Unix epoch
	intoDay            time.Duration // since the first decision after a rest
	pace               float64       // log(review ÷ glance), so that items of any size compare
	overrides          int           // running total, this decision included
	yes, override      bool
	opening            Opening
}

// A Window holds one approver's latest decisions on one kind. The zero value is empty.
type Window struct {
	marks []mark
}

// Add appends a decision. Decisions come in the log's order; one whose clock runs behind counts as simultaneous with
// the one before.
func (w *Window) Add(d Decision) {
	m := mark{
		at: time.Duration(d.At.UnixNano()), review: d.Review, glance: d.Glance(),
		yes: d.Yes, override: !d.Yes || d.Edited, opening: d.Opening,
	}
	if d.Opening != Opened {
		m.review = 0
	}
	m.pace = paceOf(m.review, m.glance)
	if n := len(w.marks); n > 0 {
		previous := w.marks[n-1]
		m.at, m.overrides = max(m.at, previous.at), previous.overrides
		if gap := m.at - previous.at; gap < rest {
			m.intoDay = previous.intoDay + gap
		}
	}
	if m.override {
		m.overrides++
	}
	w.marks = append(last(w.marks, WindowSize-1), m)
	w.shareTime()
}

// shareTime makes items that were open together, as in browser tabs, share the time that they were open.
func (w *Window) shareTime() {
	marks := last(w.marks, Recent)
	first, end := len(marks), marks[len(marks)-1].at
	opened, needed := end+1, time.Duration(0)
	for ; first > 0 && marks[first-1].opening == Opened && (first == len(marks) || marks[first-1].at > opened); first-- {
		m := &marks[first-1]
		opened, needed = min(opened, m.at-m.review), needed+m.glance
	}
	if together := marks[first:]; len(together) > 1 {
		shared := paceOf(end-opened, needed)
		for i := range together {
			together[i].pace = min(shared, paceOf(together[i].review, together[i].glance))
		}
	}
}

func paceOf(taken, glance time.Duration) float64 {
	return math.Log(float64(max(taken, time.Millisecond)) / float64(glance))
}

// since returns the marks from a time on.
func (w *Window) since(t time.Duration) []mark {
	first, _ := slices.BinarySearchFunc(w.marks, t, func(m mark, t time.Duration) int { return cmp.Compare(m.at, t) })
	return w.marks[first:]
}

// decided reports whether a decision fell between two times.
func (w *Window) decided(from, until time.Duration) bool {
	later := w.since(from)
	return len(later) > 0 && later[0].at <= until
}

func last(marks []mark, n int) []mark { return marks[max(0, len(marks)-n):] }

// split cuts marks in two so that the later part holds the last n items whose time is known.
func split(marks []mark, n int) (earlier, later []mark) {
	i := len(marks)
	for ; i > 0 && n > 0; i-- {
		if marks[i-1].opening != Untold {
			n--
		}
	}
	return marks[:i], marks[i:]
}

// usualPace returns the mean pace of the opened items, and their number.
func usualPace(marks []mark) (pace float64, n int) {
	for i := range marks {
		if m := &marks[i]; m.opening == Opened {
			pace, n = pace+min(m.pace, slowestPace), n+1
		}
	}
	return pace / float64(max(n, 1)), n
}

// below counts the items whose pace is under the limit, among those whose time is known. An unopened item took none.
func below(marks []mark, limit float64) (t stats.Tally) {
	for i := range marks {
		if m := &marks[i]; m.opening != Untold {
			t.Count(m.pace < limit)
		}
	}
	return t
}

// medianReview returns the median of the known times, of which there must be one, for a sentence.
func medianReview(marks []mark) string {
	var reviews []time.Duration
	for i := range marks {
		if marks[i].opening != Untold {
			reviews = append(reviews, marks[i].review)
		}
	}
	return seconds(stats.Median(reviews))
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }
