package auditlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/mod/sumdb/tlog"
)

// ErrNotYet reports an entry past the end of the log.
var ErrNotYet = errors.New("not in the audit log yet")

// A Reader reads the stored log. It is safe for concurrent use, and needs only the rights to ask for the stream's
// info and to get its messages. Events that it returns stay valid and must not be changed.
type Reader struct {
	store store

	mu     sync.Mutex
	end    mark               // the last block seen
	recent []opened           // newest first
	nodes  map[node]tlog.Hash // those at keptLevel and above that have been seen
}

// An opened block has its lines unpacked.
type opened struct {
	stored
	lines [][]byte
}

// NewReader returns a reader. It does no I/O.
func NewReader(js jetstream.JetStream) *Reader {
	return &Reader{store: store{js: js}, nodes: map[node]tlog.Hash{}}
}

func (r *Reader) head(ctx context.Context) (stored, error) {
	head, _, err := r.store.head(ctx)
	if err == nil && head.block != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		if head.seq > r.end.seq {
			r.end = head.mark()
		}
	}
	return head, err
}

// Size returns the number of entries. All of them are on disk.
func (r *Reader) Size(ctx context.Context) (uint64, error) {
	checkpoint, err := r.Checkpoint(ctx)
	return checkpoint.Size, err
}

// Checkpoint returns the latest checkpoint, which is zero while the log is empty.
func (r *Reader) Checkpoint(ctx context.Context) (Checkpoint, error) {
	head, err := r.head(ctx)
	if err != nil || head.block == nil {
		return Checkpoint{}, err
	}
	return head.checkpoint, nil
}

// Read calls fn for each entry from number from to the end that the log had when Read was called. The event is nil
// for a stray. An error from fn stops the reading and is returned.
func (r *Reader) Read(ctx context.Context, from uint64, fn func(n uint64, event []byte) error) error {
	head, err := r.head(ctx)
	if err != nil {
		return err
	}
	for b, err := range r.store.blocks(ctx, max(from, 1), head) {
		if err != nil {
			return err
		}
		lines, err := b.lines()
		if err != nil {
			return err
		}
		for n := max(from, b.first()); n <= b.last(); n++ {
			event, err := eventIn(n, lines[n-b.first()])
			if err != nil {
				return err
			}
			if err := fn(n, event); err != nil {
				return err
			}
		}
	}
	return nil
}

// Event returns the event in entry n, nil for a stray, or [ErrNotYet].
func (r *Reader) Event(ctx context.Context, n uint64) ([]byte, error) {
	b, err := r.open(ctx, n)
	if err != nil {
		return nil, err
	}
	return eventIn(n, b.lines[n-b.first()])
}

func eventIn(n uint64, line []byte) ([]byte, error) {
	entry, err := ParseEntry(line)
	if err != nil || entry.N != n {
		return nil, fault(n, n, "the stored line is not this entry")
	}
	return entry.Event, nil
}

// open returns the block that holds entry n, and keeps the last few for its neighbours.
func (r *Reader) open(ctx context.Context, n uint64) (opened, error) {
	const keep = 4
	r.mu.Lock()
	recent, end := r.recent, r.end
	r.mu.Unlock()
	for _, b := range recent {
		if b.first() <= n && n <= b.last() {
			return b, nil
		}
	}
	b, err := r.find(ctx, n, end)
	if err != nil {
		return opened{}, err
	}
	lines, err := b.lines()
	if err != nil {
		return opened{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recent = slices.Concat([]opened{{b, lines}}, r.recent[:min(len(r.recent), keep-1)])
	return r.recent[0], nil
}

func (r *Reader) find(ctx context.Context, n uint64, end mark) (stored, error) {
	if n == 0 {
		return stored{}, errors.New("entries are counted from 1")
	}
	if n <= end.last {
		return r.store.find(ctx, n, end)
	}
	head, err := r.head(ctx)
	switch {
	case err != nil:
		return stored{}, err
	case head.block == nil || n > head.last():
		return stored{}, fmt.Errorf("entry %d is %w", n, ErrNotYet)
	case n >= head.first():
		return head, nil
	}
	return r.store.find(ctx, n, head.mark())
}
