// Package auditor checks what a log says, offline: that every call to a target had a valid approval before it.
// Package auditlog checks that the log is what was signed.
package auditor

import (
	"bytes"
	"cmp"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/paraph/paraph/pkg/auditlog"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// Counts say how much was checked.
type Counts struct {
	Proposals int `json:"proposals"`
	// Calls counts starts. Approved and Automatic count the tokens that they used: people's, and policy's.
	Calls     int `json:"calls"`
	Approved  int `json:"approved"`
	Automatic int `json:"automatic"`
	Strays    int `json:"strays"`
}

// A Finding is an entry that records something which should not have happened.
type Finding struct {
	Entry    uint64       `json:"entry"`
	Proposal lifecycle.ID `json:"proposal,omitempty"`
	Reason   string       `json:"reason"`
}

// MaxFindings bounds the findings that are kept.
const MaxFindings = 100

// An Opinion is the result of reading entries. They are in order if Unsound is zero.
type Opinion struct {
	Counts
	// Unsound counts the findings, of which Findings has the first.
	Unsound  int       `json:"unsound"`
	Findings []Finding `json:"findings,omitempty"`
}

// VerifyExport checks an export as [auditlog.Verify] does, and gives an opinion on its entries if they are authentic.
// Its memory follows the proposals that are open at one time. progress is called with each entry's number.
func VerifyExport(export io.Reader, trust auditlog.Trust, progress func(n uint64)) (auditlog.Verified, Opinion, error) {
	x := newExaminer()
	verified, err := auditlog.Verify(export, trust, func(e auditlog.Entry) error {
		progress(e.N)
		x.add(e)
		return nil
	})
	opinion := x.finish()
	if err != nil {
		return verified, Opinion{}, err
	}
	return verified, opinion, nil
}

// An examiner keeps the ledger in order, while other cores decode the entries ahead and check the tokens behind.
type examiner struct {
	ledger  *ledger
	workers errgroup.Group

	gathered []auditlog.Entry
	size     int
	decoding []chan []*lifecycle.Event

	mu      sync.Mutex
	opinion Opinion
}

const (
	batchBytes = 256 << 10
	maxWorkers = 16
)

func newExaminer() *examiner {
	x := &examiner{ledger: newLedger()}
	x.workers.SetLimit(workers())
	return x
}

func workers() int { return min(runtime.GOMAXPROCS(0)+1, maxWorkers) }

func (x *examiner) add(e auditlog.Entry) {
	if e.Event == nil {
		x.ledger.counts.Strays++
		return
	}
	e.Event = bytes.Clone(e.Event)
	x.gathered, x.size = append(x.gathered, e), x.size+len(e.Event)
	if x.size >= batchBytes {
		x.dispatch()
		x.post(workers())
	}
}

func (x *examiner) dispatch() {
	entries, decoded := x.gathered, make(chan []*lifecycle.Event, 1)
	x.gathered, x.size, x.decoding = make([]auditlog.Entry, 0, len(entries)), 0, append(x.decoding, decoded)
	x.workers.Go(func() error {
		events := make([]*lifecycle.Event, 0, len(entries))
		for _, entry := range entries {
			if e, err := bus.Decode(entry.N, entry.Event); err != nil {
				x.find(entry.N, "", "this Paraph cannot read the event: "+err.Error())
			} else {
				events = append(events, e)
			}
		}
		decoded <- events
		return nil
	})
}

// post enters decoded batches in the ledger until only so many are left ahead.
func (x *examiner) post(ahead int) {
	for ; len(x.decoding) > ahead; x.decoding = x.decoding[1:] {
		for _, e := range <-x.decoding[0] {
			x.find(e.Seq, e.Proposal, x.ledger.take(e))
		}
		claims := x.ledger.claims
		x.ledger.claims = nil
		x.workers.Go(func() error {
			for _, c := range claims {
				x.find(c.start, c.want.Proposal, c.check())
			}
			return nil
		})
	}
}

// find notes a finding, unless the reason is empty.
func (x *examiner) find(entry uint64, proposal lifecycle.ID, reason string) {
	if reason == "" {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	o := &x.opinion
	o.Unsound++
	o.Findings = append(o.Findings, Finding{entry, proposal, reason})
	slices.SortStableFunc(o.Findings, func(a, b Finding) int { return cmp.Compare(a.Entry, b.Entry) })
	o.Findings = o.Findings[:min(len(o.Findings), MaxFindings)]
}

func (x *examiner) finish() Opinion {
	x.dispatch()
	x.post(0)
	_ = x.workers.Wait() // none fails
	x.opinion.Counts = x.ledger.counts
	return x.opinion
}
