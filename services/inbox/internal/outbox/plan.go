package outbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/lifecycle"
)

const (
	// linger lets the steps of one decision, up to its result, share a plan.
	linger = 100 * time.Millisecond
	// At fullBacklog letters, planning waits: the log keeps the rest.
	fullBacklog = 50_000
	// quietEvents is how many events without a letter may be read again after a crash.
	quietEvents = 5000
)

// follow turns events into letters.
func (t *term) follow() error {
	t.mu.Lock()
	cursor, fresh := t.state.cursor, t.state.fresh
	for lane := range t.state.letters {
		if !fresh {
			t.schedule(lane)
		}
	}
	t.backlog.Set(float64(t.state.backlog))
	t.mu.Unlock()
	if fresh {
		events, err := t.waitingAt(cursor)
		if err == nil {
			err = t.plan(events, cursor, true)
		}
		if err != nil {
			return err
		}
	}
	saved := cursor
	return t.Bus.Follow(t.leading, bus.Follower{From: cursor + 1, Linger: linger, Take: func(records []bus.Record) error {
		events := make([]*lifecycle.Event, len(records))
		for i, r := range records {
			events[i] = r.Event
		}
		cursor := records[len(records)-1].Seq
		save := cursor-saved >= quietEvents
		if save {
			saved = cursor
		}
		return t.plan(events, cursor, save)
	}})
}

// plan queues the letters for some events. It records the new cursor if there are any, or if save is set.
func (t *term) plan(events []*lifecycle.Event, cursor uint64, save bool) error {
	for t.full() && host.Sleep(t.leading, watch) { //nolint:revive // the condition does the work
	}
	if err := t.leading.Err(); err != nil {
		return err
	}
	letters, err := t.Plan(t.leading, events)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if letters = t.state.wanted(letters); len(letters) == 0 && !save {
		t.state.cursor = cursor
		return nil
	}
	for i, now := 0, t.Bus.Now(); i < len(letters); i++ {
		letters[i].Queued = now
	}
	entries := adding(letters)
	if entries == nil {
		entries = []*entry{{}}
	}
	entries[len(entries)-1].Cursor = cursor
	if err := t.write(entries...); err != nil {
		return err
	}
	for _, l := range letters {
		t.schedule(l.Lane)
	}
	return nil
}

func (t *term) full() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state.backlog >= fullBacklog && !t.state.fresh
}

// waitingAt returns, for each proposal that waits for a person, the event up to cursor with which that began.
func (t *term) waitingAt(cursor uint64) ([]*lifecycle.Event, error) {
	var waiting []*lifecycle.Proposal
	t.Bus.View(func(v lifecycle.View) {
		for p := range v.Proposals() {
			if p.Status == lifecycle.StatusPending || p.Status == lifecycle.StatusUnknown {
				waiting = append(waiting, p)
			}
		}
	})
	var events []*lifecycle.Event
	for _, p := range waiting {
		history, err := t.Bus.Events(t.leading, p.Seqs)
		if err != nil {
			return nil, err
		}
		if e := lastMove(history); e.Seq <= cursor {
			events = append(events, e)
		}
	}
	slices.SortFunc(events, func(a, b *lifecycle.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	return events, nil
}

// lastMove returns the last event that gave a proposal another status.
func lastMove(history []*lifecycle.Event) *lifecycle.Event {
	move := history[0]
	for _, e := range history {
		if status := e.Status(); status != "" && status != move.Status() {
			move = e
		}
	}
	return move
}
