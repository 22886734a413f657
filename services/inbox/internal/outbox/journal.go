package outbox

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/host"
)

const (
	streamName    = "PARAPH_CHANNELS"
	subjectPrefix = "paraph.channels."
	format        = "1"

	// A leader appends every heartbeat. Another replica takes over once it has seen no append for a lease.
	heartbeat = 2 * time.Second
	lease     = 10 * time.Second
	watch     = 500 * time.Millisecond
	// attemptTimeout bounds the wait for one answer from NATS.
	attemptTimeout = 2 * time.Second
)

// StreamConfig returns the settings of the stream that holds every channel's journal.
func StreamConfig(replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: streamName, Description: "What Slack, mail and webhooks have yet to be told",
		Subjects: []string{subjectPrefix + "*"}, Storage: jetstream.FileStorage, Replicas: replicas,
		Metadata: map[string]string{bus.FormatKey: format},
	}
}

// An entry is one append to a journal.
type entry struct {
	// Holder is the process that leads, or empty if any may. Nonce tells this append from every other.
	Holder string `json:"holder,omitempty"`
	Nonce  string `json:"nonce"`
	// Cursor is the last event that has been planned. With Fresh, what waited at that point has not been.
	Cursor uint64   `json:"cursor,omitzero"`
	Fresh  bool     `json:"fresh,omitzero"`
	Add    []Letter `json:"add,omitempty"`
	// Done maps a lane to the last event that it is finished with.
	Done  map[string]uint64 `json:"done,omitempty"`
	Memos map[string]memo   `json:"memos,omitempty"`
	// From ends a copy of the whole state, which began at this sequence of the journal.
	From uint64 `json:"from,omitzero"`

	seq uint64
}

// A memo is what a channel keeps about a lane. One without a value removes it.
type memo struct {
	Value jsontext.Value `json:"value,omitzero"`
	Until time.Time      `json:"until,omitzero"`
}

var errDeposed = errors.New("another replica has taken over")

// A journal is one channel's subject. It is not safe for concurrent use.
type journal struct {
	js              jetstream.JetStream
	stream          jetstream.Stream
	subject, holder string
	// last is the sequence that the next append must follow.
	last uint64
}

// open starts an empty journal at an event.
func (j *journal) open(ctx context.Context, cursor uint64) error {
	last, err := j.tip(ctx)
	if err != nil || last.seq > 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lease)
	defer cancel()
	j.holder = ""
	if err := j.append(ctx, &entry{Cursor: cursor, Fresh: true}); !errors.Is(err, errDeposed) {
		return err
	}
	return nil
}

// take waits for the lead, and reports whether it came before ctx ended. It compares no clocks between replicas.
func (j *journal) take(ctx context.Context, alone bool) bool {
	for changed := time.Now(); ; {
		last, err := j.tip(ctx)
		if err != nil || last.seq != j.last {
			changed = time.Now()
		}
		if err == nil {
			j.last = last.seq
			free := alone || last.Holder == "" || last.Holder == j.holder || time.Since(changed) > lease
			if free && j.append(ctx, &entry{}) == nil {
				return true
			}
		}
		if !host.Sleep(ctx, watch) {
			return false
		}
	}
}

// append returns once the entry is on disk, another replica has appended, or ctx has ended. Sending it again is safe,
// since the condition lets at most one copy in.
func (j *journal) append(ctx context.Context, e *entry) error {
	e.Holder, e.Nonce = j.holder, rand.Text()
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	for {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		ack, err := j.js.Publish(attempt, j.subject, data, jetstream.WithExpectLastSequencePerSubject(j.last))
		cancel()
		if err == nil {
			j.last = ack.Sequence
			return nil
		}
		if last, err := j.tip(ctx); err == nil && last.seq != j.last {
			if last.Nonce != e.Nonce {
				return errDeposed
			}
			j.last = last.seq
			return nil
		}
		if !host.Sleep(ctx, watch) {
			return err
		}
	}
}

// tip returns the last entry, whose seq is 0 if there is none.
func (j *journal) tip(ctx context.Context) (*entry, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	m, err := j.stream.GetLastMsgForSubject(ctx, j.subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return &entry{}, nil
	}
	return decode(m, err)
}

// decode reads a stray message as an entry that says nothing.
func decode(m *jetstream.RawStreamMsg, err error) (*entry, error) {
	if err != nil {
		return nil, err
	}
	e := &entry{}
	if json.Unmarshal(m.Data, e) != nil {
		e = &entry{}
	}
	e.seq = m.Sequence
	return e, nil
}

// read returns the entries from the last whole copy up to this process's last append.
func (j *journal) read(ctx context.Context) ([]*entry, error) {
	var entries []*entry
	for next := uint64(1); next <= j.last; {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		e, err := decode(j.stream.GetMsg(attempt, next, jetstream.WithGetMsgSubject(j.subject)))
		cancel()
		if err != nil {
			return nil, err
		}
		if e.From > 0 {
			entries = slices.DeleteFunc(entries, func(old *entry) bool { return old.seq < e.From })
		}
		entries, next = append(entries, e), e.seq+1
	}
	return entries, nil
}

// purge drops the entries before a sequence.
func (j *journal) purge(ctx context.Context, before uint64) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	return j.stream.Purge(ctx, jetstream.WithPurgeSubject(j.subject), jetstream.WithPurgeSequence(before))
}
