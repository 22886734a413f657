package simulate

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/paraph/paraph/services/oversight/internal/detect"
)

const bytesPerWord = 6

// A Decision is what the detector sees of one answer, and what only the simulation knows.
type Decision struct {
	detect.Decision
	// By is the person's position in the team.
	By int
	// Wrong says that the agent's proposal deserved an override.
	Wrong bool
}

// A Team is the people who decide one kind of action for one agent.
type Team struct {
	People []*Person
	// AgentWrong is the share of wrong proposals on a usual day, and PerDay a usual person's decisions.
	AgentWrong, PerDay float64

	random            *rand.Rand
	words, wordSpread float64
}

// Team draws a team with one person for each habit given.
func (p Population) Team(r *rand.Rand, habits ...Habit) *Team {
	team := &Team{
		AgentWrong: p.agentWrong.drawLog(r), PerDay: p.perDay.drawLog(r),
		random: rand.New(rand.NewPCG(r.Uint64(), r.Uint64())), words: p.words.drawLog(r), wordSpread: p.wordSpread.draw(r),
	}
	for _, habit := range habits {
		team.People = append(team.People, p.person(r, habit))
	}
	return team
}

// Day returns the decisions of a working day that starts at about the given time, in order. The agent has good and
// bad days, and people have days off.
func (t *Team) Day(start time.Time) []Decision {
	var day []Decision
	wrong := t.AgentWrong * jitter(t.random, 0.3)
	for by, person := range t.People {
		if !happens(t.random, 0.08) {
			day = append(day, t.shift(by, start, wrong*person.caseMix)...)
		}
	}
	slices.SortStableFunc(day, func(a, b Decision) int { return a.At.Compare(b.At) })
	return day
}

// shift returns one person's day: sittings of some items each, spread over about eight hours.
func (t *Team) shift(by int, start time.Time, wrong float64) []Decision {
	person := t.People[by]
	r := person.random
	total := max(1, int(t.PerDay*person.workload*jitter(r, 0.25)))
	mood := jitter(r, 0.12)
	now := start.Add(seconds(span{-3600, 3600}.draw(r)))
	shift := make([]Decision, 0, total)
	for len(shift) < total {
		first, size := len(shift), min(total-len(shift), 1+int(r.ExpFloat64()*t.PerDay/6))
		inChat := happens(r, person.chat)
		for range size {
			d := person.decide(t.words*jitter(r, t.wordSpread), happens(r, wrong), float64(len(shift))/float64(total), mood)
			now = now.Add(d.Review + seconds(span{0.3, 2.5}.draw(r)))
			d.At, d.By = now, by
			if inChat {
				d.Opening = detect.Untold
			}
			shift = append(shift, d)
		}
		if person.batches {
			answerTogether(shift[first:], 2+r.IntN(5))
		}
		now = now.Add(seconds(span{0.5, 1.5}.draw(r) * 7 * 3600 * float64(size) / float64(total)))
	}
	return shift
}

// answerTogether holds back the answers of a sitting and gives them in groups, a moment apart, as someone does who
// works in browser tabs. The items stay open meanwhile.
func answerTogether(sitting []Decision, size int) {
	for group := range slices.Chunk(sitting, size) {
		end := group[len(group)-1].At
		for i := range group {
			at := end.Add(-time.Duration(len(group)-1-i) * 700 * time.Millisecond)
			if held := at.Sub(group[i].At); held > 0 {
				group[i].At, group[i].Review = at, group[i].Review+held
			}
		}
	}
}
