// Package figures turns the history index into what oversight shows. The report, the page and the metrics all read
// from here, so they agree.
package figures

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/oversight/internal/detect"
	"github.com/paraph/paraph/services/oversight/internal/pseudonym"
)

// reportedOverrides is how many overrides a report shows in full.
const reportedOverrides = 10

// A Reader reads figures. It is safe for concurrent use.
type Reader struct {
	Index *history.Index
	Bus   *bus.Bus
	Names pseudonym.Names
	// Policy returns the policy in force.
	Policy func() (*rules.Policy, error)

	watch watch
}

// Today returns the day by the bus's clock.
func (r *Reader) Today() history.Day { return history.DayOf(r.Bus.Now()) }

// A Breakdown is a slice of work, summed in each way that is shown.
type Breakdown struct {
	Total Sum
	Kinds Sums[action.Kind]
	Roles Sums[lifecycle.Role]
	Pairs Sums[Pair]
	Days  Sums[history.Day]
}

// Break sums up a slice.
func (r *Reader) Break(ctx context.Context, s history.Slice) (*Breakdown, error) {
	b := &Breakdown{Kinds: Sums[action.Kind]{}, Roles: Sums[lifecycle.Role]{}, Pairs: Sums[Pair]{}, Days: Sums[history.Day]{}}
	return b, r.Index.Cells(ctx, s, func(c *history.Cell) {
		if c.Kind == "" {
			return
		}
		b.Total.Add(c)
		b.Kinds.At(c.Kind).Add(c)
		b.Days.At(c.Day).Add(c)
		if c.Role != "" {
			b.Roles.At(c.Role).Add(c)
		}
		if c.Person != "" {
			b.Pairs.At(Pair{c.Person, c.Kind}).Add(c)
		}
	})
}

// Report returns the report on a slice.
func (r *Reader) Report(ctx context.Context, s history.Slice) (*wire.Report, error) {
	report, err := r.Summary(ctx, s)
	if err == nil {
		err = r.Quote(ctx, s, report)
	}
	if err == nil {
		err = r.Rehearse(ctx, s, report.Suggestions)
	}
	return report, err
}

// Summary returns a report without the parts that read the log: the overrides in full, and the replays.
func (r *Reader) Summary(ctx context.Context, s history.Slice) (*wire.Report, error) {
	b, err := r.Break(ctx, s)
	if err != nil {
		return nil, err
	}
	report := &wire.Report{From: s.From.String(), To: s.To.String(), Total: b.Total.Figures(), Reasons: reasons(b.Kinds)}
	byKind, byRole := r.backlogs(s, b)
	for _, kind := range slices.Sorted(maps.Keys(b.Kinds)) {
		report.Kinds = append(report.Kinds, wire.KindReport{Kind: kind, Figures: b.Kinds[kind].Figures(), Backlog: byKind[kind]})
		report.Simulated = report.Simulated || Simulated(kind)
	}
	for _, role := range slices.Sorted(maps.Keys(b.Roles)) {
		report.Roles = append(report.Roles, wire.RoleReport{Role: role, Figures: b.Roles[role].Figures(), Backlog: byRole[role]})
	}
	for _, day := range slices.Sorted(maps.Keys(b.Days)) {
		report.Days = append(report.Days, wire.DayReport{Day: day.String(), Figures: b.Days[day].Figures()})
	}
	if report.Approvers, err = r.approvers(ctx, b.Pairs); err != nil {
		return nil, err
	}
	// A kind's record is everyone's, so a part of it suggests nothing.
	if policy, err := r.Policy(); err == nil && s.Person == "" && s.Role == "" {
		report.Suggestions = suggest(policy, report)
	}
	return report, nil
}

// Quote adds the latest overrides to a summary.
func (r *Reader) Quote(ctx context.Context, s history.Slice, report *wire.Report) error {
	for override, err := range r.Overrides(ctx, history.DecisionQuery{Slice: s, Limit: reportedOverrides}) {
		if err != nil {
			return err
		}
		report.Overrides = append(report.Overrides, *override)
	}
	return nil
}

// backlogs returns what waits, and gives each kind and role with a backlog a place in the breakdown.
func (r *Reader) backlogs(s history.Slice, b *Breakdown) (map[action.Kind]wire.Backlog, map[lifecycle.Role]wire.Backlog) {
	byKind, byRole := map[action.Kind]wire.Backlog{}, map[lifecycle.Role]wire.Backlog{}
	if s.Person != "" {
		return byKind, byRole
	}
	for queue, backlog := range r.Standing().Queues {
		if cmp.Or(s.Kind, queue.Kind) == queue.Kind && cmp.Or(s.Role, queue.Role) == queue.Role {
			byKind[queue.Kind], byRole[queue.Role] = joined(byKind[queue.Kind], backlog), joined(byRole[queue.Role], backlog)
			b.Kinds.At(queue.Kind)
			b.Roles.At(queue.Role)
		}
	}
	return byKind, byRole
}

// approvers lists the flagged first.
func (r *Reader) approvers(ctx context.Context, pairs Sums[Pair]) ([]wire.ApproverReport, error) {
	verdicts, err := r.Verdicts(ctx)
	var list []wire.ApproverReport
	for pair, sum := range pairs {
		list = append(list, r.judged(pair, sum.Figures(), verdicts[pair]))
	}
	slices.SortFunc(list, func(a, b wire.ApproverReport) int {
		return cmp.Or(detect.Status(a.Status).Compare(detect.Status(b.Status)), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Approver, b.Approver))
	})
	return list, err
}

// Approver returns the row of a slice's person and kind, also if they decided nothing in its period.
func (r *Reader) Approver(ctx context.Context, s history.Slice, f wire.Figures) (wire.ApproverReport, error) {
	verdicts, err := r.Verdicts(ctx)
	pair := Pair{s.Person, s.Kind}
	return r.judged(pair, f, verdicts[pair]), err
}

func (r *Reader) judged(pair Pair, f wire.Figures, verdict detect.Verdict) wire.ApproverReport {
	row := wire.ApproverReport{Approver: r.Names.Of(pair.Person), Kind: pair.Kind, Figures: f, Status: string(cmp.Or(verdict.Status, detect.TooLittleData))}
	for _, f := range verdict.Findings {
		row.Findings = append(row.Findings, wire.Finding{Signal: string(f.Signal), Strong: f.Strong, Reason: f.Reason})
	}
	return row
}

// reasons counts the overrides and undos, the commonest of each kind first.
func reasons(kinds Sums[action.Kind]) []wire.ReasonCount {
	counts := map[wire.ReasonCount]int{}
	for kind, sum := range kinds {
		for _, c := range sum.Counts {
			if c.Overrides() && (c.Class == history.Ordinary || c.Class == history.Undo) {
				counts[wire.ReasonCount{Kind: kind, Outcome: OutcomeName(c.Outcome), Reason: c.Reason}] += c.N
			}
		}
	}
	var list []wire.ReasonCount
	for row, n := range counts {
		row.Count = n
		list = append(list, row)
	}
	slices.SortFunc(list, func(a, b wire.ReasonCount) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), b.Count-a.Count, cmp.Compare(a.Outcome, b.Outcome), cmp.Compare(a.Reason, b.Reason))
	})
	return list
}
