package outbox

import "time"

// A turn is a lane's place in the queue. Turns are not recorded, so a new leader tries everything at once.
type turn struct {
	lane     string
	due      time.Time
	seq      uint64
	failures int
	// at is the place in the heap, or -1 while the lane is being sent.
	at int
}

// A queue is a heap of turns, by time and then by event.
type queue struct {
	turns []*turn
	// busy has the lanes that are queued or being sent.
	busy    map[string]*turn
	resting map[string]time.Time
	sending int
	paused  time.Time
	// complaint is the last failure that was logged.
	complaint string
}

func newQueue() queue { return queue{busy: map[string]*turn{}, resting: map[string]time.Time{}} }

func (q *queue) Len() int { return len(q.turns) }

func (q *queue) Swap(i, j int) {
	q.turns[i], q.turns[j] = q.turns[j], q.turns[i]
	q.turns[i].at, q.turns[j].at = i, j
}

func (q *queue) Push(x any) {
	x.(*turn).at = len(q.turns)
	q.turns = append(q.turns, x.(*turn))
}

func (q *queue) Less(i, j int) bool {
	a, b := q.turns[i], q.turns[j]
	return a.due.Before(b.due) || a.due.Equal(b.due) && a.seq < b.seq
}

func (q *queue) Pop() any {
	last := q.turns[len(q.turns)-1]
	q.turns, last.at = q.turns[:len(q.turns)-1], -1
	return last
}
