package lifecycle

import (
	"time"

	"github.com/paraph/paraph/pkg/problem"
)

// Refused is the executor's no to an approval. The proposal goes back to policy, and to a person if
// its token could not be trusted.
type Refused struct {
	data
	Notice
}

func (d *Refused) apply(p *Proposal, _ *Event) {
	p.void(d.Notice)
	p.Refusals++
	p.Asked = p.Asked || d.Code == BadToken || d.Code == KeyWasRevoked
}

// Started is recorded before each call. Until Deadline the call belongs to Owner.
type Started struct {
	data
	Action    int       `json:"action"`
	Attempt   int       `json:"attempt"`
	Operation string    `json:"operation"`
	Target    string    `json:"target"`
	Owner     string    `json:"owner"`
	Deadline  time.Time `json:"deadline"`
	// Worker is set if a worker took the call, which then outlives its owner.
	Worker bool `json:"worker,omitzero"`
	// Repeat is set if an earlier attempt may have taken effect. The outcome stays unknown meanwhile.
	Repeat bool `json:"repeat,omitzero"`
}

func (d *Started) leadsTo() Status {
	if d.Repeat {
		return StatusUnknown
	}
	return StatusExecuting
}

func (d *Started) apply(p *Proposal, _ *Event) {
	p.Execution.Call, p.Execution.Attempts, p.Execution.RetryAt = d, d.Attempt, time.Time{}
	p.Execution.Repeated = d.Repeat
}

// unchanged returns the proposal if no event of its history has come since it was seen.
func (tx *Tx) unchanged(seen *Proposal) (*Proposal, error) {
	p := tx.Proposal(seen.ID)
	if p == nil {
		return nil, ErrClosed
	}
	if p.LastEvent != seen.LastEvent {
		return nil, problem.New(problem.Stale, "Proposal %s has moved on and is %s.", p.ID, p.Status)
	}
	return p, nil
}

// Start records the next call of a proposal that the executor has checked under the given control. It fails if the
// proposal or the control changed since: no start can follow a stop, policy change or key revocation unchecked.
// The caller starts an unknown proposal only where the target deduplicates.
func (tx *Tx) Start(seen *Proposal, checked *Control, timeout time.Duration, worker bool) (*Proposal, error) {
	p, err := tx.unchanged(seen)
	if err != nil {
		return nil, err
	}
	if stop := tx.Control().Stopping(p); stop != nil {
		return nil, stop.refusal()
	}
	x := p.Execution
	ready := p.Status == StatusApproved || p.Status == StatusExecuting || p.Status == StatusUnknown
	if !ready || x.Call != nil || x.Token == nil || !tx.Now.Before(x.Token.Expires) || tx.Control().Seq != checked.Seq {
		return nil, problem.New(problem.Stale, "Proposal %s must be checked again before it starts.", p.ID)
	}
	return tx.Emit(p.ID, &Started{
		Action: p.Next(), Attempt: x.Attempts + 1, Operation: p.Operation(p.Next()), Target: p.NextTarget(),
		Owner: tx.Writer, Deadline: tx.Now.Add(timeout), Worker: worker, Repeat: p.Status == StatusUnknown,
	}), nil
}

// Refuse records that a check failed. An approval goes back to policy, and a bundle that has begun ends as partial.
func (tx *Tx) Refuse(seen *Proposal, why Notice) (*Proposal, error) {
	p, err := tx.unchanged(seen)
	switch {
	case err != nil:
		return nil, err
	case p.Status == StatusApproved:
		return tx.Emit(p.ID, &Refused{Notice: why}), nil
	case p.Status == StatusExecuting && p.Execution.Call == nil:
		return tx.Emit(p.ID, &Failed{Result: Result{Action: p.Next(), Detail: "Not started. " + why.Detail}}), nil
	}
	return nil, p.TooLate(tx.Service)
}

// Deferred says that a call changed nothing and will be tried again.
type Deferred struct {
	data
	Action  int       `json:"action"`
	Detail  string    `json:"detail"`
	RetryAt time.Time `json:"retry_at"`
}

func (d *Deferred) leadsTo() Status {
	if d.Action == 0 {
		return StatusApproved
	}
	return StatusExecuting
}

func (d *Deferred) apply(p *Proposal, _ *Event) {
	p.Execution.Call, p.Execution.Detail, p.Execution.RetryAt = nil, d.Detail, d.RetryAt
}

// Unknown says that a call may have taken effect. RetryAt is the earliest time to repeat it or look it up.
type Unknown struct {
	data
	Action  int       `json:"action"`
	Detail  string    `json:"detail"`
	RetryAt time.Time `json:"retry_at,omitzero"`
}

func (d *Unknown) apply(p *Proposal, _ *Event) {
	p.Execution.Call, p.Execution.Detail, p.Execution.RetryAt = nil, d.Detail, d.RetryAt
}

// Interrupt ends a call that has no result. If the call is sure to have changed nothing, and so is every earlier
// attempt, it is deferred; otherwise the outcome is unknown. A call that has been given up already is left so.
func (tx *Tx) Interrupt(id ID, call *Started, harmless bool, detail string, retryAt time.Time) {
	p := tx.Proposal(id)
	if p == nil || !p.running(call) {
		return
	}
	if harmless && !call.Repeat {
		tx.Emit(id, &Deferred{Action: call.Action, Detail: detail, RetryAt: retryAt})
	} else {
		tx.Emit(id, &Unknown{Action: call.Action, Detail: detail, RetryAt: retryAt})
	}
}

func (p *Proposal) running(call *Started) bool {
	now := p.Execution.Call
	return now != nil && now.Action == call.Action && now.Attempt == call.Attempt && now.Deadline.Equal(call.Deadline)
}
