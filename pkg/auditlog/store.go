package auditlog

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
)

// A stored block knows its place in the audit stream.
type stored struct {
	*block
	seq uint64
}

// A mark remembers which entries one message holds.
type mark struct{ seq, first, last uint64 }

func (s stored) mark() mark { return mark{s.seq, s.first(), s.last()} }

// A store finds blocks with message gets alone. Anyone who may name a reply subject can land a message in the stream,
// so one that lacks the writer's subject or header is passed over.
type store struct {
	js jetstream.JetStream

	mu     sync.Mutex
	stream jetstream.Stream
	marks  []mark // ascending
}

// blockHeader is on every message that the writer publishes.
const blockHeader = jetstream.ExpectedLastSubjSeqHeader

func (s *store) open(ctx context.Context) (jetstream.Stream, error) {
	s.mu.Lock()
	stream := s.stream
	s.mu.Unlock()
	if stream != nil {
		return stream, nil
	}
	stream, err := ask(ctx, func(ctx context.Context) (jetstream.Stream, error) { return s.js.Stream(ctx, Stream) })
	if err != nil {
		return nil, fmt.Errorf("opening the audit stream: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stream = stream
	return stream, nil
}

// get returns message seq, with a nil block if the message is not one.
func (s *store) get(ctx context.Context, seq uint64) (stored, error) {
	stream, err := s.open(ctx)
	if err != nil {
		return stored{}, err
	}
	msg, err := ask(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) { return stream.GetMsg(ctx, seq) })
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return stored{}, fmt.Errorf("%w: message %d is gone", ErrDamaged, seq)
	} else if err != nil {
		return stored{}, fmt.Errorf("reading message %d of the audit stream: %w", seq, err)
	}
	return parseMessage(msg)
}

func parseMessage(msg *jetstream.RawStreamMsg) (stored, error) {
	if msg.Subject != Subject || msg.Header.Get(blockHeader) == "" {
		return stored{seq: msg.Sequence}, nil
	}
	b, err := parseBlock(msg.Data)
	if err != nil {
		return stored{}, fmt.Errorf("%w: message %d: %w", ErrDamaged, msg.Sequence, err)
	}
	return stored{b, msg.Sequence}, nil
}

// head returns the last block, which is nil in an empty log, and the sequence of the last message on its subject.
func (s *store) head(ctx context.Context) (head stored, lastSeq uint64, err error) {
	stream, err := s.open(ctx)
	if err != nil {
		return stored{}, 0, err
	}
	msg, err := ask(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return stream.GetLastMsgForSubject(ctx, Subject)
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return stored{}, 0, nil
	} else if err != nil {
		return stored{}, 0, fmt.Errorf("reading the end of the audit stream: %w", err)
	}
	if head, err = parseMessage(msg); err == nil && head.block == nil {
		head, err = s.atOrBefore(ctx, head.seq-1, 0)
	}
	return head, msg.Sequence, err
}

// atOrBefore returns the last block in the messages after floor up to seq, or a nil block.
func (s *store) atOrBefore(ctx context.Context, seq, floor uint64) (stored, error) {
	for ; seq > floor; seq-- {
		if b, err := s.get(ctx, seq); err != nil || b.block != nil {
			return b, err
		}
	}
	return stored{}, nil
}

// find returns the block that holds entry n, given a block that does not come before it. It guesses from the nearest
// marks, and halves the range on every third try so that uneven blocks cannot make it slow.
func (s *store) find(ctx context.Context, n uint64, end mark) (stored, error) {
	low, high := s.around(n, end)
	for try := 1; low.seq < high.seq; try++ {
		seq := high.seq
		if gap := high.seq - low.seq - 1; n < high.first && gap > 0 {
			share := float64(n-low.last-1) / float64(high.first-low.last-1)
			if try%3 == 0 {
				share = 0.5
			}
			seq = low.seq + 1 + min(uint64(share*float64(gap)), gap-1)
		} else if n < high.first {
			break
		}
		b, err := s.atOrBefore(ctx, seq, low.seq)
		switch {
		case err != nil:
			return stored{}, err
		case b.block == nil:
			low.seq = seq
			continue
		case b.last() < n:
			low = mark{seq, b.first(), b.last()}
		case b.first() > n:
			high = b.mark()
		default:
			s.remember(b.mark())
			return b, nil
		}
		s.remember(b.mark())
	}
	return stored{}, fault(n, n, "no stored block holds it")
}

// around returns the last mark that ends before entry n, and the first that does not.
func (s *store) around(n uint64, end mark) (low, high mark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := sort.Search(len(s.marks), func(i int) bool { return s.marks[i].last >= n })
	if i > 0 {
		low = s.marks[i-1]
	}
	if i < len(s.marks) {
		return low, s.marks[i]
	}
	return low, end
}

// remember keeps a mark unless one is already near it.
func (s *store) remember(m mark) {
	const near = 16
	s.mu.Lock()
	defer s.mu.Unlock()
	i := sort.Search(len(s.marks), func(i int) bool { return s.marks[i].seq+near > m.seq })
	if i == len(s.marks) || s.marks[i].seq >= m.seq+near {
		s.marks = slices.Insert(s.marks, i, m)
	}
}

// blocks yields the blocks from the one that holds entry n up to head, and fetches a few ahead.
func (s *store) blocks(ctx context.Context, n uint64, head stored) iter.Seq2[stored, error] {
	return func(yield func(stored, error) bool) {
		if head.block == nil || n > head.last() {
			return
		}
		b, err := head, error(nil)
		if n < head.first() {
			b, err = s.find(ctx, n, head.mark())
		}
		if !yield(b, err) || err != nil {
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		for fetch := range s.prefetch(ctx, b.seq+1, head.seq) {
			next, err := fetch()
			if err == nil && next.block == nil {
				continue
			}
			if err == nil && next.before.size != b.last() {
				err = fault(b.last()+1, b.last()+1, "the next stored block starts at entry %d instead", next.first())
			}
			if b = next; !yield(b, err) || err != nil {
				return
			}
			s.remember(b.mark())
		}
	}
}

// prefetch yields a function for each message from first to last, which waits for a get that is already under way.
func (s *store) prefetch(ctx context.Context, first, last uint64) iter.Seq[func() (stored, error)] {
	const ahead = 8
	return func(yield func(func() (stored, error)) bool) {
		var queue []func() (stored, error)
		for seq := first; seq <= last || len(queue) > 0; queue = queue[1:] {
			for ; seq <= last && len(queue) < ahead; seq++ {
				at := seq
				fetch := sync.OnceValues(func() (stored, error) { return s.get(ctx, at) })
				go fetch() //nolint:errcheck // The caller gets the result from its own call.
				queue = append(queue, fetch)
			}
			if !yield(queue[0]) {
				return
			}
		}
	}
}
