// Package month writes simulated approvers' work into a log, for the demo and for benchmarks. Every kind, person and
// agent in it is named as simulated. Its proposals are recommendations, so none gets a token or reaches a target.
package month

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/services/oversight/internal/figures"
	"github.com/paraph/paraph/services/oversight/internal/simulate"
)

// Days is how far back the work goes. Four whole weeks have the same number of weekdays on any date.
const Days = 28

// A Desk is one kind of action and the people who decide it.
type Desk struct {
	Name   string
	Role   lifecycle.Role
	Habits []simulate.Habit
	// AgentWrong is the share of wrong proposals, and PerDay each person's decisions.
	AgentWrong, PerDay float64
}

// Demo has someone for each way of being found out, among people who look.
var Demo = []Desk{
	{"refund", "SIMULATED_SUPPORT", []simulate.Habit{simulate.Careful, simulate.Careful, simulate.Expert, simulate.FastBlind, simulate.Tiring}, 0.1, 24},
	{"credit_release", "SIMULATED_FINANCE", []simulate.Habit{simulate.Careful, simulate.Careful, simulate.SlowBlind}, 0.06, 14},
	{"address_change", "SIMULATED_SUPPORT", []simulate.Habit{simulate.Careful, simulate.Expert}, 0.005, 12},
}

// Write adds the weekdays of the last month. The same desks make the same decisions on each of them.
func Write(ctx context.Context, b *bus.Bus, desks []Desk) error {
	r := rand.New(rand.NewPCG(8, 0))
	teams := make([]*simulate.Team, len(desks))
	for i, desk := range desks {
		teams[i] = simulate.Tuning.Team(r, desk.Habits...)
		teams[i].AgentWrong, teams[i].PerDay = desk.AgentWrong, desk.PerDay
		for _, person := range teams[i].People {
			person.Onset = int(desk.PerDay * Days * 0.55)
		}
	}
	const opening, perCommit = 8 * time.Hour, 100
	today := b.Now().Truncate(24 * time.Hour)
	for day := today.AddDate(0, 0, -Days); day.Before(today); day = day.AddDate(0, 0, 1) {
		if day.Weekday() == time.Saturday || day.Weekday() == time.Sunday {
			continue
		}
		var items []item
		for i, desk := range desks {
			items = append(items, desk.items(r, teams[i], day.Add(opening))...)
		}
		slices.SortStableFunc(items, func(a, b item) int { return a.At.Compare(b.At) })
		for chunk := range slices.Chunk(items, perCommit) {
			if err := b.Do(ctx, lifecycle.ByOversight, func(tx *lifecycle.Tx) error { return play(tx, chunk) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// items returns a day's work, with a few drills and second reviews among it.
func (d Desk) items(r *rand.Rand, team *simulate.Team, start time.Time) []item {
	const drillShare, secondShare = 0.04, 0.04
	var items []item
	for _, decision := range team.Day(start) {
		it := item{
			Decision: decision, id: lifecycle.NewID(decision.At), kind: action.Kind(figures.SimulatedPrefix + d.Name), role: d.Role,
			person: d.person(decision.By), order: 100_000 + r.IntN(900_000), euros: 20 + int(r.ExpFloat64()*180),
			waited: decision.Review + time.Duration(r.ExpFloat64()*float64(25*time.Minute)),
			reason: reasons[int(float64(len(reasons))*r.Float64()*r.Float64())],
		}
		items = append(items, it)
		switch luck := r.Float64(); {
		case luck < drillShare:
			it.trial = &lifecycle.Trial{Kind: lifecycle.Drill, Of: it.id, Explanation: "A simulated drill."}
			it.Yes = !team.People[it.By].Drill(r)
		case luck < drillShare+secondShare:
			it.trial = &lifecycle.Trial{Kind: lifecycle.SecondReview, Of: it.id, First: lifecycle.VerdictRejected}
			if it.Yes {
				it.trial.First = lifecycle.VerdictAccepted
			}
			second := (it.By + 1) % len(d.Habits)
			it.person, it.Yes = d.person(second), !it.Wrong || it.Edited || !team.People[second].Drill(r)
		default:
			continue
		}
		it.id, it.Edited = lifecycle.NewID(it.At), false
		items = append(items, it)
	}
	return items
}

var reasons = []string{"DATA_WRONG", "WRONG_ACTION", "RISK_TOO_HIGH", "DUPLICATE"}

// person names the habit, so that resolving a pseudonym tells whether the detector was right.
func (d Desk) person(position int) string {
	return figures.SimulatedPrefix + strings.ReplaceAll(string(d.Habits[position]), " ", "_") + "_" + d.Name + "_" + strconv.Itoa(position+1)
}
