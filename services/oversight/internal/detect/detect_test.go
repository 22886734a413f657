package detect

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/paraph/paraph/services/oversight/internal/stats"
)

var monday = time.Date(2030, 1, 7, 9, 0, 0, 0, time.UTC)

// A desk makes one person's decisions, one after another, on items of 1,000 bytes: a glance takes 3.3 s.
type desk struct {
	Window
	now time.Time
}

func newDesk() *desk { return &desk{now: monday} }

// work makes n decisions that each take the given time, and rejects one in every rejectEvery, if that is not 0.
func (k *desk) work(n int, taken time.Duration, rejectEvery int, opening Opening) *desk {
	for i := 1; i <= n; i++ {
		k.now = k.now.Add(taken + 5*time.Second)
		k.Add(Decision{At: k.now, Yes: rejectEvery == 0 || i%rejectEvery != 0, Opening: opening, Review: taken, Size: 1000})
	}
	return k
}

func (k *desk) pause(d time.Duration) *desk {
	k.now = k.now.Add(d)
	return k
}

func (k *desk) among(colleagues ...*desk) Case {
	c := Case{Own: &k.Window, Colleagues: []*Window{&k.Window}}
	for _, colleague := range colleagues {
		c.Colleagues = append(c.Colleagues, &colleague.Window)
	}
	return c
}

func careful(rejectEvery int) *desk { return newDesk().work(300, 40*time.Second, rejectEvery, Opened) }

func allAtOnce(n int, opening Opening, open time.Duration) *desk {
	k := newDesk()
	for i := range n {
		k.Add(Decision{At: monday.Add(time.Duration(i) * 5 * time.Millisecond), Yes: true, Opening: opening, Review: open, Size: 1000})
	}
	return k
}

func fadingEachAfternoon() *desk {
	k := newDesk()
	for range 3 {
		k.work(30, 40*time.Second, 10, Opened).pause(4*time.Hour).work(15, 4*time.Second, 0, Opened).pause(18 * time.Hour)
	}
	return k.work(40, 40*time.Second, 10, Opened)
}

func TestVerdicts(t *testing.T) {
	const second = time.Second
	drilled := func(c Case, caught, of int) Case {
		c.Drills = stats.Tally{Hits: caught, Of: of}
		return c
	}
	for name, test := range map[string]struct {
		Case
		status  Status
		signals []Signal
	}{
		"no decisions are too little":                  {newDesk().among(), TooLittleData, nil},
		"19 blind decisions are too little":            {newDesk().work(19, second, 0, Opened).among(), TooLittleData, nil},
		"a careful person with a faultless agent":      {careful(0).among(careful(0), careful(0)), Clear, nil},
		"a careful person with an agent 99% right":     {careful(0).among(careful(100), careful(100)), Clear, nil},
		"an expert who catches as much as colleagues":  {newDesk().work(300, 5*second, 10, Opened).among(careful(10), careful(10)), Clear, []Signal{FasterThanTeam}},
		"chat has no opening time to hold against one": {newDesk().work(100, 0, 0, Untold).among(), Clear, nil},
		"one strict colleague sets no standard":        {careful(0).among(careful(2), careful(0)), Clear, nil},
		"a strict person who takes their time":         {careful(2).among(careful(50), careful(50)), Clear, []Signal{ManyRejections}},
		"someone who has mended their ways":            {newDesk().work(50, second, 0, Opened).work(50, 40*second, 10, Opened).among(), Clear, nil},
		"the agent got better since colleagues worked": {newDesk().pause(48*time.Hour).work(300, 40*second, 0, Opened).among(careful(5), careful(5)), Clear, nil},
		"three missed drills are only a hint":          {drilled(careful(0).among(), 0, 3), Clear, []Signal{MissedDrills}},

		"approving unopened":                {newDesk().work(20, 0, 0, Unopened).among(), Flagged, []Signal{NotOpened}},
		"approving in a second":             {newDesk().work(20, second, 0, Opened).among(), Flagged, []Signal{TooFast}},
		"rejecting in a second":             {newDesk().work(20, second, 1, Opened).among(), Flagged, []Signal{TooFast}},
		"200 in a second from chat":         {allAtOnce(200, Untold, 0).among(), Flagged, []Signal{Burst}},
		"40 tabs left open for a minute":    {allAtOnce(40, Opened, time.Minute).among(), Flagged, []Signal{TooFast, Burst}},
		"a reader who starts to skim":       {careful(10).work(15, 5*second, 0, Opened).among(), Flagged, []Signal{SpedUp}},
		"fading each afternoon, at morning": {fadingEachAfternoon().among(), Flagged, []Signal{LateInDay}},
		"slow, and never an override":       {careful(0).among(careful(8), careful(8)), Flagged, []Signal{UnchangedRun}},
		"slow, and hardly an override":      {careful(150).among(careful(8), careful(8)), Flagged, []Signal{FewOverrides}},
		"a hint of each sort":               {newDesk().work(80, 5*second, 0, Opened).among(careful(8), careful(8)), Flagged, []Signal{FasterThanTeam, UnchangedRun}},
		"five missed drills":                {drilled(careful(0).among(), 0, 5), Flagged, []Signal{MissedDrills}},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := test.Assess()
			var signals []Signal
			for _, finding := range verdict.Findings {
				signals = append(signals, finding.Signal)
			}
			if verdict.Status != test.status || !slices.Equal(signals, test.signals) {
				t.Errorf("got %+v, want %s with %v", verdict, test.status, test.signals)
			}
		})
	}
}

func TestABurstAcrossKindsFlagsOnlyTheKindsThatWereInIt(t *testing.T) {
	all := &allAtOnce(30, Untold, 0).Window
	for offset, want := range map[time.Duration]Status{-time.Hour: TooLittleData, 50 * time.Millisecond: Flagged, time.Hour: TooLittleData} {
		var own Window
		own.Add(Decision{At: monday.Add(offset), Yes: true})
		if got := (Case{Own: &own, AllKinds: all}).Assess().Status; got != want {
			t.Errorf("a decision %s into the burst: %s, want %s", offset, got, want)
		}
	}
}

func TestAFindingGivesItsEvidenceInWords(t *testing.T) {
	got := newDesk().work(40, 1200*time.Millisecond, 0, Opened).among().Assess().Findings[0].Reason
	if want := "Decided 40 of the last 40 items in less time than a glance at them takes (median 1.2 s)."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnyDecisionsGiveAVerdictWithReasonsFromABoundedWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var windows [3]Window
		for i := range windows {
			at := monday
			for range rapid.IntRange(0, 12).Draw(t, "stretches") {
				d := Decision{
					Yes: rapid.Bool().Draw(t, "yes"), Edited: rapid.Bool().Draw(t, "edited"), Size: rapid.IntRange(0, 1<<20).Draw(t, "size"),
					Opening: Opening(rapid.IntRange(0, 2).Draw(t, "opening")), Review: time.Duration(rapid.Int64Range(0, 1e14).Draw(t, "review")),
				}
				gap := time.Duration(rapid.Int64Range(-1e9, 1e14).Draw(t, "gap"))
				for range rapid.IntRange(1, 60).Draw(t, "length") {
					at = at.Add(gap)
					d.At = at
					windows[i].Add(d)
				}
			}
		}
		verdict := Case{Own: &windows[0], Colleagues: []*Window{&windows[1], &windows[2]}}.Assess()
		if n := len(windows[0].marks); n > WindowSize || (n < Enough) != (verdict.Status == TooLittleData) {
			t.Fatalf("%d decisions give %s", n, verdict.Status)
		}
		if verdict.Status == Flagged && len(verdict.Findings) == 0 {
			t.Fatal("flagged without a reason")
		}
	})
}
