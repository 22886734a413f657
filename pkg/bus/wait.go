package bus

import (
	"context"
	"slices"
	"sync"

	"github.com/paraph/paraph/pkg/lifecycle"
)

type waiter struct {
	until  func(*lifecycle.Proposal) bool
	result chan *lifecycle.Proposal
}

type waiters struct {
	mu   sync.Mutex
	byID map[lifecycle.ID][]*waiter
}

func (all *waiters) add(id lifecycle.ID, w *waiter) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID == nil {
		all.byID = map[lifecycle.ID][]*waiter{}
	}
	all.byID[id] = append(all.byID[id], w)
}

func (all *waiters) remove(id lifecycle.ID, w *waiter) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID[id] = slices.DeleteFunc(all.byID[id], func(other *waiter) bool { return other == w }); len(all.byID[id]) == 0 {
		delete(all.byID, id)
	}
}

func (all *waiters) notify(changes []lifecycle.Change) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, change := range changes {
		if change.After == nil {
			continue
		}
		for _, w := range all.byID[change.After.ID] {
			if len(w.result) == 0 && (w.until(change.After) || !change.After.Live(change.Event.Time)) {
				w.result <- change.After
			}
		}
	}
}

// Wait returns the proposal once until holds for it or it is no longer live, or as it stands when ctx ends.
// It returns nil if only the history knows the proposal. until runs on the commit path.
func (b *Bus) Wait(ctx context.Context, id lifecycle.ID, until func(*lifecycle.Proposal) bool) *lifecycle.Proposal {
	w := &waiter{until: until, result: make(chan *lifecycle.Proposal, 1)}
	b.waiters.add(id, w)
	defer b.waiters.remove(id, w)
	if p := b.Get(id); p == nil || until(p) || !p.Live(b.Now()) {
		return p
	}
	select {
	case p := <-w.result:
		return p
	case <-ctx.Done():
		return b.Get(id)
	}
}
