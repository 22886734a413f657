//go:build faults

package faults_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/auditlog"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// The kinds of the policy.
const (
	plain        action.Kind = "plain"
	deduplicated action.Kind = "deduplicated"
	lookedUp     action.Kind = "looked_up"
	automatic    action.Kind = "automatic"
)

// withdraw stands for the agent's own command among those of people.
const withdraw wire.Command = "withdraw"

// A ledger is what the callers and the target saw for themselves. Paraph's account is judged against it.
type ledger struct {
	t *testing.T

	mu    sync.Mutex
	items []*item
	// done has the operations that took effect.
	done        map[string]bool
	misdeeds    map[misdeed]int
	checkpoints []auditlog.Checkpoint
}

// An item is one request of the load. Its number is the argument of each of its actions.
type item struct {
	n     int
	steps []*step
	// command is what is done with it once it waits, if anything.
	command wire.Command
	// gentle spares it the target's misbehaviour.
	gentle bool

	// id is set once Paraph has acknowledged the proposal, and allowed just before anything that lets it run is sent.
	id      lifecycle.ID
	allowed bool
}

// A step is one action of an item.
type step struct {
	kind action.Kind
	// refused is set if the target always says no.
	refused bool

	operation string
	calls     int
	// turnedAway is set if the target's last answer is one that fails the action.
	turnedAway bool
	// commitsLate is set if a call hangs that will take effect.
	commitsLate bool
}

func (l *ledger) locked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

func (l *ledger) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.items)
}

// draw adds an item as the seed has it, unless there are limit already.
func (l *ledger) draw(limit int) *item {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.items) >= limit {
		return nil
	}
	it, chance := &item{n: len(l.items), command: wire.Approve}, random(1<<32+uint64(len(l.items)))
	shapes := [][]action.Kind{{plain}, {deduplicated}, {lookedUp}, {automatic}, {deduplicated, plain, lookedUp}}
	for _, kind := range shapes[chance.IntN(len(shapes))] {
		it.steps = append(it.steps, &step{kind: kind, refused: chance.IntN(50) == 0})
	}
	if others := []wire.Command{wire.Reject, withdraw, ""}; it.steps[0].kind == automatic {
		it.command, it.allowed = "", true
	} else if i := chance.IntN(25); i < len(others) {
		it.command = others[i]
	}
	l.items = append(l.items, it)
	return it
}

// gentle adds an item that is approved, and that the target simply carries out.
func (l *ledger) gentle() *item {
	l.mu.Lock()
	defer l.mu.Unlock()
	it := &item{n: len(l.items), steps: []*step{{kind: plain}}, command: wire.Approve, gentle: true}
	l.items = append(l.items, it)
	return it
}

func (it *item) args() string { return `{"n":` + strconv.Itoa(it.n) + `}` }
