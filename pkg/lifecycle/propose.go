package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/problem"
)

// KeyLife is how long an idempotency key holds.
const KeyLife = 7*day + time.Hour

// residentContent is the size up to which content stays in memory.
const residentContent = 4 << 10

// A Version is a proposal's content with the hashes that name it.
type Version struct {
	Content
	Digest action.Digest `json:"digest"`
	// Hash covers the claims as well as the actions.
	Hash action.Digest `json:"hash"`
}

// NewVersion hashes content whose arguments are canonical.
func NewVersion(environment string, requester action.Requester, content Content) Version {
	return Version{Content: content, Digest: action.DigestOf(environment, requester, content.Actions), Hash: action.SumJSON(&content)}
}

func (v *Version) version() *Version { return v }

// revise makes v the proposal's next revision.
func (v *Version) revise(p *Proposal, e *Event) {
	p.Kinds, p.Digest, p.ContentHash = action.Kinds(v.Actions), v.Digest, v.Hash
	p.Content, p.ContentSeq, p.ContentSize = &v.Content, e.Seq, v.size()
	if p.ContentSize > residentContent {
		p.Content = nil
	}
	p.Revision++
	p.Notice, p.Review.Views, p.Review.Votes = nil, nil, nil
}

// asked returns the digest of the agent's own last version.
func (p *Proposal) asked() action.Digest { return cmp.Or(p.Original, p.Digest) }

// Proposed is an agent's request.
type Proposed struct {
	data
	Version
	Requester   action.Requester `json:"requester"`
	Environment string           `json:"environment"`
	// Door is how the request came in, such as http, nats or mcp.
	Door string `json:"door,omitempty"`
	// Key is the hash of the agent and its idempotency key, if it sent one.
	Key Key `json:"key,omitzero"`
	// Replay is how long after execution the same request gets this proposal again.
	Replay Duration `json:"replay,omitzero"`
}

func (d *Proposed) apply(p *Proposal, e *Event) {
	d.revise(p, e)
	p.Requester, p.Replay = d.Requester, d.Replay
}

func (d *Proposed) set(s *State, e *Event) {
	if d.Key != (Key{}) {
		s.repeats.put(d.Key, repeat{e.Proposal, d.request(), e.Time.Add(KeyLife).Unix()})
	}
}

// request names the whole request, to tell a retry from another use of its idempotency key.
func (d *Proposed) request() Key { return KeyOf(string(d.Digest), string(d.Hash)) }

// Joined records that a request with a new idempotency key was answered with an existing proposal.
type Joined struct {
	data
	Key     Key `json:"key"`
	Request Key `json:"request"`
}

func (d *Joined) set(s *State, e *Event) {
	s.repeats.put(d.Key, repeat{e.Proposal, d.Request, e.Time.Add(KeyLife).Unix()})
}

// A Submission is a request with what the proposal service knows about it.
type Submission struct {
	Proposed
	// ID is used if the request makes a new proposal.
	ID ID
	// Targets are the targets of its kinds, for the stop switch.
	Targets []string
	// Read is set if policy lets its kinds run unreported, unless a rule says otherwise.
	Read bool
	// Afresh marks a deliberate repeat, which does not get a finished proposal again.
	Afresh  bool
	MaxOpen int
	// Held, if not nil, refuses the request unless it repeats one.
	Held error
}

// Propose makes a proposal, unless the request repeats one. It returns the id, and whether the proposal is new.
func (tx *Tx) Propose(s *Submission) (id ID, created bool, err error) {
	if earlier, ok := tx.repeatOf(s.Key); ok {
		if earlier.Request != s.request() {
			return "", false, problem.New(problem.KeyReused,
				"This idempotency key was used for proposal %s, with another body. Use a new key for a new request.", earlier.ID)
		}
		return earlier.ID, false, nil
	}
	if id := tx.joins(s); id != "" {
		if s.Key != (Key{}) {
			tx.Emit(id, &Joined{Key: s.Key, Request: s.request()})
		}
		return id, false, nil
	}
	if err := cmp.Or(tx.Control().admits(s.Requester.Agent, action.Kinds(s.Actions), s.Targets), s.Held); err != nil {
		return "", false, err
	}
	if tx.state.open.latest(s.Requester.Agent) >= s.MaxOpen {
		return "", false, problem.New(problem.OverLimit,
			"This agent has %d open proposals, which is its limit. Wait for decisions, or withdraw some.", s.MaxOpen)
	}
	tx.Emit(s.ID, &s.Proposed)
	return s.ID, true, nil
}

// joins returns the proposal that answers a repeated action, if there is one.
func (tx *Tx) joins(s *Submission) ID {
	if p := tx.Proposal(tx.state.joinable.latest(s.Digest)); p != nil {
		if read := p.Route.Mode == Allow || p.Route.Mode == "" && s.Read; !read {
			return p.ID
		}
	}
	if s.Replay > 0 && !s.Afresh {
		finished, _ := tx.repeatOf(finishedKey(s.Digest))
		return finished.ID
	}
	return ""
}

// Revised is an agent's answer to a return.
type Revised struct {
	data
	Version
}

func (d *Revised) apply(p *Proposal, e *Event) {
	d.revise(p, e)
	p.Original, p.Review.EditedBy, p.Review.Changes = "", "", nil
}

// Revise answers a return with the next revision. A retry of the same revision changes nothing.
func (tx *Tx) Revise(id ID, next Version) (*Proposal, error) {
	if p := tx.Proposal(id); p != nil && p.Review.Returns > 0 && p.Status != StatusReturned && p.ContentHash == next.Hash {
		return p, nil
	}
	p, err := tx.in(id, StatusReturned)
	if err != nil {
		return nil, err
	}
	if next.Hash == p.ContentHash {
		return nil, problem.New(problem.Invalid, "This revision is the one that was returned. Make the correction, or withdraw it.")
	}
	if err := tx.replaceable(p, next); err != nil {
		return nil, err
	}
	return tx.Emit(id, &Revised{Version: next}), nil
}

// replaceable says why next cannot be a revision of p.
func (tx *Tx) replaceable(p *Proposal, next Version) error {
	if !slices.Equal(p.Kinds, action.Kinds(next.Actions)) {
		return problem.New(problem.Invalid, "A revision must keep the kinds %q. Another kind needs its own proposal.", p.Kinds)
	}
	if twin := tx.state.joinable.latest(next.Digest); twin != "" && twin != p.ID {
		return problem.New(problem.Conflict, "Proposal %s is open and asks for exactly this. Use that one.", twin)
	}
	return nil
}

// Withdrawn is the proposer taking back what has not started.
type Withdrawn struct {
	data
	Reason string `json:"reason,omitempty"`
}

func (d *Withdrawn) apply(p *Proposal, _ *Event) {
	p.Notice, p.Execution.Token = &Notice{Code: WasWithdrawn, Detail: d.Reason}, nil
}

// Withdraw ends a proposal that has not started.
func (tx *Tx) Withdraw(id ID, reason string) (*Proposal, error) {
	if _, err := tx.in(id, StatusProposed, StatusPending, StatusReturned, StatusApproved); err != nil {
		return nil, err
	}
	return tx.Emit(id, &Withdrawn{Reason: reason}), nil
}
