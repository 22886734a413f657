package outbox

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/paraph/paraph/pkg/host"
)

const (
	// grace is how long calls under way may take at shutdown, and lastWords how long recording them may.
	grace     = 10 * time.Second
	lastWords = 2 * time.Second
	// The journal is copied and cut after this many appends, or more if the state is large.
	leastAppends = 500
)

// A term is one stretch for which this process leads a channel.
type term struct {
	*outbox
	// leading ends the term. Calls may go on until sending ends, and appends until writing does.
	leading, sending, writing context.Context
	end                       context.CancelCauseFunc

	// mu guards the rest, and is held during an append.
	mu      sync.Mutex
	log     *journal
	state   *state
	appends int
	queue   queue
	// wake tells the dispatcher that something may be due.
	wake chan struct{}
}

// lead plans and sends until ctx ends or the lead is lost, and says why it stopped.
func (o *outbox) lead(ctx context.Context, j *journal) error {
	t := &term{outbox: o, log: j, wake: make(chan struct{}, 1)}
	t.leading, t.end = context.WithCancelCause(ctx)
	defer t.end(nil)
	var stopSending, stopWriting context.CancelFunc
	t.sending, stopSending = outlasting(t.leading, grace)
	defer stopSending()
	t.writing, stopWriting = outlasting(t.sending, lastWords)
	defer stopWriting()
	if err := t.load(); err != nil {
		return err
	}
	defer o.backlog.Set(0)
	var loops sync.WaitGroup
	if !o.Bus.Alone {
		loops.Go(t.beat)
	}
	loops.Go(func() { t.end(t.follow()) })
	t.dispatch()
	stopSending()
	loops.Wait()
	if cause := context.Cause(t.leading); !errors.Is(cause, errDeposed) {
		j.holder = ""
		_ = j.append(t.writing, &entry{Cursor: t.state.cursor, Fresh: t.state.fresh}) // or else the lease runs out
	}
	return context.Cause(t.leading)
}

// outlasting returns a context that ends some time after its parent.
func outlasting(parent context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	context.AfterFunc(parent, func() { time.AfterFunc(by, cancel) })
	return ctx, cancel
}

func (t *term) load() error {
	entries, err := t.log.read(t.leading)
	if err := cmp.Or(err, t.Bus.Sync(t.leading)); err != nil {
		return err
	}
	t.state, t.appends, t.queue = fold(entries), len(entries), newQueue()
	// The journal has been emptied, or the log has been restored to an earlier point.
	if now := t.Bus.Seq(); t.state.cursor == 0 || t.state.cursor > now {
		t.state.cutAt(0)
		t.state.cursor, t.state.fresh = now, true
		return t.compact()
	}
	return nil
}

// beat keeps the lead, also while the last calls end.
func (t *term) beat() {
	for host.Sleep(t.sending, heartbeat) && t.confirm() == nil { //nolint:revive // the condition does the work
	}
}

func (t *term) confirm() error {
	if t.Bus.Alone {
		return nil
	}
	return t.record(&entry{})
}

// record appends entries, and applies them once all are on disk. A failure ends the term.
func (t *term) record(entries ...*entry) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.write(entries...)
}

func (t *term) write(entries ...*entry) (err error) {
	defer func() {
		if err != nil {
			t.end(err)
		}
	}()
	for _, e := range entries {
		if err := t.log.append(t.writing, e); err != nil {
			return err
		}
	}
	for _, e := range entries {
		t.state.apply(e)
	}
	t.backlog.Set(float64(t.state.backlog))
	if t.appends += len(entries); t.appends > leastAppends+(t.state.backlog+len(t.state.memos))/20 {
		return t.compact()
	}
	return nil
}

// compact appends a copy of the state, and drops what came before.
func (t *term) compact() error {
	from, entries := t.log.last+1, t.state.entries(t.Bus.Now())
	entries[len(entries)-1].From = from
	for _, e := range entries {
		if err := t.log.append(t.writing, e); err != nil {
			return err
		}
	}
	t.appends = 0
	if err := t.log.purge(t.writing, from); err != nil {
		t.Log.Warn("cannot trim the journal", "channel", t.Name, "error", err)
	}
	return nil
}
