package figures

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"

	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

// Records returns a page of single decisions.
func (r *Reader) Records(ctx context.Context, q history.DecisionQuery) (*wire.DecisionRecords, error) {
	limit := q.Limit
	q.Limit++
	lists, err := r.Index.Decisions(ctx, q)
	page := &wire.DecisionRecords{}
	for i, d := range lists[0] {
		if i == limit {
			page.Next = page.Items[i-1].Seq
			break
		}
		page.Items = append(page.Items, r.record(d))
	}
	return page, err
}

func (r *Reader) record(d history.Decision) wire.DecisionRecord {
	record := wire.DecisionRecord{
		Seq: d.Seq, Proposal: d.Proposal, At: d.At, Class: string(d.Class), Kind: d.Kind, Approver: r.Names.Of(d.Person),
		Role: d.Role, Channel: d.Channel, Outcome: OutcomeName(d.Outcome), Reason: d.Reason, Wait: d.Wait.Seconds(),
		Result: Result(d.Outcome), Hasty: Observed(d).Hasty(),
	}
	if d.Opened {
		record.Review = new(d.Review.Seconds())
	}
	record.Unopened = record.Hasty && !d.Opened
	return record
}

// Overrides yields the overrides and undos that match, the latest first, and all of them if the query has no limit.
// An error ends it.
func (r *Reader) Overrides(ctx context.Context, q history.DecisionQuery) iter.Seq2[*wire.Override, error] {
	const pageSize = 200
	all := q.Limit == 0
	if q.Overrides = true; all {
		q.Limit = pageSize
	}
	return func(yield func(*wire.Override, error) bool) {
		for {
			lists, err := r.Index.Decisions(ctx, q)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, d := range lists[0] {
				override, err := r.inFull(ctx, d)
				if !yield(override, err) || err != nil {
					return
				}
				q.Before = d.Seq
			}
			if !all || len(lists[0]) < q.Limit {
				return
			}
		}
	}
}

// Decision returns the decision at one entry of the log, with the proposal as it stood then.
func (r *Reader) Decision(ctx context.Context, entry string) (*wire.Override, error) {
	seq, err := strconv.ParseUint(entry, 10, 64)
	if err != nil {
		return nil, problem.New(problem.NotFound, "A decision is named by its entry in the log, which is a number.")
	}
	if err := r.Bus.Sync(ctx); err != nil {
		return nil, err
	}
	if seq > 0 && seq <= r.Bus.Seq() {
		e, err := r.Bus.Event(ctx, seq)
		if err != nil {
			return nil, err
		}
		if d, ok := history.DecisionIn(e); ok {
			return r.inFull(ctx, d)
		}
	}
	return nil, problem.New(problem.NotFound, "Entry %d of the log is not a decision.", seq)
}

func (r *Reader) inFull(ctx context.Context, d history.Decision) (*wire.Override, error) {
	events, err := r.Index.Events(ctx, d.Proposal)
	if err != nil && !errors.Is(err, problem.NotFound) {
		return nil, err
	}
	events = slices.DeleteFunc(events, func(e *lifecycle.Event) bool { return e.Seq > d.Seq })
	p := lifecycle.Replay(events)
	if p == nil { // a made-up event must not take the whole report with it
		return &wire.Override{DecisionRecord: r.record(d), Title: "A decision on a proposal that the log does not have"}, nil
	}
	o := &wire.Override{DecisionRecord: r.record(d), Title: p.Route.Title, Agent: p.Requester.Agent, Mode: p.Route.Mode, Facts: p.Route.Facts}
	for _, e := range events {
		if edit, ok := e.Data.(*lifecycle.Edited); ok {
			o.Corrected = edit.Actions
		} else if version, ok := e.Version(); ok {
			o.Proposed, o.Corrected = version.Content, nil
		} else if routed, ok := e.Data.(*lifecycle.Routed); ok && o.Corrected == nil {
			o.Title, o.Facts = routed.Title, routed.Facts
		} else if made, ok := e.Decision(); ok {
			o.Comment = made.Comment
		}
	}
	return o, nil
}
