package figures

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/services/oversight/internal/detect"
	"github.com/paraph/paraph/services/oversight/internal/stats"
)

const (
	// watchedDays is how long after someone's last decision on a kind they still have a verdict.
	watchedDays = 30
	// recentDrills is how many of a person's drills count, so that an old record neither hides nor haunts.
	recentDrills = 40
	// mostColleagues bounds the comparison to those who decided last.
	mostColleagues = 25
)

// A Pair is one person and one kind: what the detector judges.
type Pair struct {
	Person string
	Kind   action.Kind
}

// A watch keeps each pair's window. It reads a window from the index when asked, and only if it has changed, so the
// detector costs nothing for each event and needs no state of its own to survive a restart.
type watch struct {
	mu    sync.Mutex
	desks map[Pair]*desk
}

type desk struct {
	history.Desk
	window detect.Window
	drills stats.Tally
	// recent has the last of the window's decisions, the latest first.
	recent []history.Decision
}

// Verdicts returns what the detector makes of everyone who has decided lately.
func (r *Reader) Verdicts(ctx context.Context) (map[Pair]detect.Verdict, error) {
	desks, err := r.watch.refresh(ctx, r.Index, r.Today()-watchedDays)
	if err != nil {
		return nil, err
	}
	type team struct {
		kind action.Kind
		role lifecycle.Role
	}
	teams := map[team][]*detect.Window{}
	for _, d := range desks {
		if key := (team{d.Kind, d.Role}); len(teams[key]) < mostColleagues {
			teams[key] = append(teams[key], &d.window)
		}
	}
	across := acrossKinds(desks)
	verdicts := make(map[Pair]detect.Verdict, len(desks))
	for _, d := range desks {
		verdicts[Pair{d.Person, d.Kind}] = detect.Case{
			Own: &d.window, Colleagues: teams[team{d.Kind, d.Role}], AllKinds: across[Pair{d.Person, d.Kind}], Drills: d.drills,
		}.Assess()
	}
	return verdicts, nil
}

// acrossKinds returns each person's recent decisions as one window, under every kind that is among them.
func acrossKinds(desks []*desk) map[Pair]*detect.Window {
	byPerson := map[string][]history.Decision{}
	for _, d := range desks {
		all := slices.Concat(byPerson[d.Person], d.recent)
		slices.SortFunc(all, func(a, b history.Decision) int { return cmp.Compare(b.Seq, a.Seq) })
		byPerson[d.Person] = all[:min(len(all), detect.Recent)]
	}
	windows := map[Pair]*detect.Window{}
	for person, recent := range byPerson {
		window := &detect.Window{}
		for _, d := range slices.Backward(recent) {
			window.Add(Observed(d))
			windows[Pair{person, d.Kind}] = window
		}
	}
	return windows
}

// refresh returns the desks in use since a day, the latest first. They are never changed afterwards.
func (w *watch) refresh(ctx context.Context, index *history.Index, since history.Day) ([]*desk, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	active, err := index.Desks(ctx, since, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	var (
		desks, changed []*desk
		queries        []history.DecisionQuery
		kept           = make(map[Pair]*desk, len(active))
	)
	for _, a := range active {
		pair := Pair{a.Person, a.Kind}
		d := w.desks[pair]
		if d == nil || d.Desk != a {
			d = &desk{Desk: a}
			changed = append(changed, d)
			queries = append(queries, pair.latest(history.Ordinary, detect.WindowSize), pair.latest(history.Drill, recentDrills))
		}
		desks, kept[pair] = append(desks, d), d
	}
	lists, err := index.Decisions(ctx, queries...)
	if err != nil {
		return nil, err
	}
	for i, d := range changed {
		for _, decision := range slices.Backward(lists[2*i]) {
			d.window.Add(Observed(decision))
		}
		d.recent = slices.Clone(lists[2*i][:min(len(lists[2*i]), detect.Recent)])
		for _, drill := range lists[2*i+1] {
			d.drills.Count(drill.Overrides())
		}
	}
	w.desks = kept
	return desks, nil
}

func (p Pair) latest(class history.Class, n int) history.DecisionQuery {
	slice := history.Slice{From: history.AllTime, To: history.AllTime, Kind: p.Kind, Person: p.Person}
	return history.DecisionQuery{Slice: slice, Class: class, Limit: n}
}

// Observed returns a decision as the detector sees it.
func Observed(d history.Decision) detect.Decision {
	seen := detect.Decision{At: d.At, Yes: d.Verdict.Yes(), Edited: d.Edited, Review: d.Review, Size: d.Size}
	if d.Opened {
		seen.Opening = detect.Opened
	} else if d.Timed() && d.Class != history.Undo {
		seen.Opening = detect.Unopened
	}
	return seen
}
