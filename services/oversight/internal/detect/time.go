package detect

import (
	"math"
	"time"

	"github.com/paraph/paraph/services/oversight/internal/stats"
)

// Recent is how many decisions count as "now".
const Recent = 40

// Thresholds of the signals about time, chosen on simulate.Tuning. A share counts as reached once the low end of
// its 95% interval reaches it.
const (
	unopenedShare = 0.3

	hastyStrong   = 0.55 // of the recent items
	hastyHint     = 0.25
	hastyAllAlong = 0.3 // of the whole window, for someone with fewer overrides than fewCatches
	fewCatches    = 2

	burstLength = 20
	burstShare  = 0.75 // of the time that a glance at each item takes

	spedUpBy    = 2.5 // times faster than the person's own usual pace
	spedUpSharp = 5.0
	goodDay     = 1.5 // quick items may be this much more common than they were
	riseChance  = 1e-6

	lateAfter = 4 * time.Hour

	fasterBy = 4.0 // times faster than colleagues
)

// atLeast reports whether the share of hits is at least the given one, with a margin that shrinks as trials grow.
func atLeast(t stats.Tally, share float64) bool {
	if t.Share() < share {
		return false
	}
	low, _ := t.Interval()
	return low >= share
}

func notOpened(c Case) *Finding {
	var unopened stats.Tally
	for _, m := range last(c.Own.marks, Recent) {
		if m.opening != Untold {
			unopened.Count(m.opening == Unopened)
		}
	}
	if !atLeast(unopened, unopenedShare) {
		return nil
	}
	return found(NotOpened, true, "Decided %d of the last %d items without opening them.", unopened.Hits, unopened.Of)
}

// tooFast counts rejections with approvals: a no without a look is no review either. A smaller share flags someone
// who has been this quick all along and has next to no catches to show for it.
func tooFast(c Case) *Finding {
	_, marks := split(c.Own.marks, Recent)
	hasty := below(marks, 0)
	strong := atLeast(hasty, hastyStrong)
	if all := below(c.Own.marks, 0); !strong && atLeast(all, hastyAllAlong) && overridesOf(c.Own.marks).Hits < fewCatches {
		marks, hasty, strong = c.Own.marks, all, true
	}
	if !strong && !atLeast(hasty, hastyHint) || notOpened(c) != nil {
		return nil
	}
	return found(TooFast, strong, "Decided %d of the last %d items in less time than a glance at them takes (median %s).",
		hasty.Hits, hasty.Of, medianReview(marks))
}

// burst needs no record of opening, so it also sees chat, scripts, and items opened long ago in many tabs.
func burst(c Case) *Finding {
	if finding := c.burstIn(c.Own); finding != nil || c.AllKinds == nil {
		return finding
	}
	return c.burstIn(c.AllKinds)
}

// burstIn finds a burst in which one of the case's own decisions fell.
func (c Case) burstIn(w *Window) *Finding {
	marks := last(w.marks, Recent)
	var needed time.Duration
	for i := 1; i < len(marks); i++ {
		needed += marks[i].glance
		first := i - burstLength + 1
		if first < 0 {
			continue
		}
		if took := marks[i].at - marks[first].at; float64(took) < burstShare*float64(needed) && c.Own.decided(marks[first].at, marks[i].at) {
			return found(Burst, true, "Made %d decisions in %s; a glance at each would take %s.",
				burstLength, seconds(took), seconds(needed))
		}
		needed -= marks[first+1].glance
	}
	return nil
}

// spedUp compares people with themselves, so it sees a slow reader who now clicks as fast as an expert reads.
func spedUp(c Case) *Finding {
	before, _ := split(c.Own.marks, Recent)
	usual, n := usualPace(before)
	if n < Recent {
		return nil
	}
	for _, by := range []float64{spedUpSharp, spedUpBy} {
		limit := usual - math.Log(by)
		was := below(before, limit)
		for _, lately := range []int{Recent, Recent / 2, Recent / 4} {
			_, now := split(c.Own.marks, lately)
			if quick := below(now, limit); risen(quick, was, by) {
				return found(SpedUp, true, "Decided %d of the last %d items in under %.0f%% of their own usual time (median %s, was %s).",
					quick.Hits, quick.Of, 100/by, medianReview(now), medianReview(before))
			}
		}
	}
	return nil
}

// risen reports whether items quicker than usual by some factor have become more common than luck and a good day explain.
func risen(quick, was stats.Tally, by float64) bool {
	allowed := min(0.9, goodDay*was.Share()+1/(4*by*by))
	return quick.Share() > allowed && quick.Misses().Chance(1-allowed) < riseChance
}

// lateInDay stays raised in the mornings, when someone who fades each afternoon looks well by the other signals.
func lateInDay(c Case) *Finding {
	var usual float64
	var early int
	for i := range c.Own.marks {
		if m := &c.Own.marks[i]; m.opening == Opened && m.intoDay < lateAfter {
			usual, early = usual+min(m.pace, slowestPace), early+1
		}
	}
	if early < Enough {
		return nil
	}
	limit := usual/float64(early) - math.Log(spedUpSharp)
	var morning, afternoon stats.Tally
	for i := len(c.Own.marks) - 1; i >= 0 && afternoon.Of < Recent; i-- {
		switch m := &c.Own.marks[i]; {
		case m.opening == Untold:
		case m.intoDay < lateAfter:
			morning.Count(m.pace < limit)
		default:
			afternoon.Count(m.pace < limit)
		}
	}
	if morning.Of < Enough || !risen(afternoon, morning, spedUpSharp) {
		return nil
	}
	return found(LateInDay, true,
		"Speeds up after the first %.0f hours of a working day: %d of %d later items took under %.0f%% of the usual time, against %d of %d earlier ones.",
		lateAfter.Hours(), afternoon.Hits, afternoon.Of, 100/spedUpSharp, morning.Hits, morning.Of)
}

// fasterThanColleagues is only ever a hint, since experts are faster too.
func fasterThanColleagues(c Case) *Finding {
	own, n := usualPace(last(c.Own.marks, Recent))
	var paces []float64
	for _, colleague := range c.Colleagues {
		if pace, timed := usualPace(last(colleague.marks, Recent)); colleague != c.Own && timed >= Enough {
			paces = append(paces, pace)
		}
	}
	if n < Enough || len(paces) < fewestColleagues {
		return nil
	}
	times := math.Exp(stats.Median(paces) - own)
	if times < fasterBy {
		return nil
	}
	return found(FasterThanTeam, false, "Decides %.0f times as fast as colleagues do on items of the same size.", times)
}
