// Package casework keeps at most one open proposal for each subject, in step with what the rules want now.
//
// An event only says that a subject needs another look. What follows depends on the facts as they are then, so
// events may repeat and come in any order.
package casework

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/client"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/target"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/pkg/yamlfile"
	"github.com/paraph/paraph/services/triage/internal/queue"
	"github.com/paraph/paraph/services/triage/internal/rulebook"
)

// An Outcome is what an event led to.
type Outcome string

// The outcomes.
const (
	Ignored    Outcome = "ignored"
	Unchanged  Outcome = "unchanged"
	Proposed   Outcome = "proposed"
	Withdrawn  Outcome = "withdrawn"
	HandedOver Outcome = "handed_over"
	Failed     Outcome = "failed"
)

// A Desk works on business events. It is safe for concurrent use, also beside desks in other processes.
type Desk struct {
	Watches []*rulebook.Watch
	// Targets is open for reading, and Handlers has the user's own agents.
	Targets, Handlers *target.Set
	Records           jetstream.KeyValue
	// Agent must not retry by itself: only the refusal of a first attempt shows that no proposal was made.
	Agent *client.Client
	Pace  *rate.Limiter
	Count func(Outcome)

	// turns spares one process the races that the records' revisions would settle.
	turns [1 << 12]sync.Mutex
}

// Handle does what the event calls for. Doing it again is safe.
func (d *Desk) Handle(ctx context.Context, item queue.Item) error {
	e := rulebook.NewEvent(item.Sender, item.Event)
	followed := false
	var failures []error
	for _, w := range d.Watches {
		if w.Follows(e) {
			outcome, err := d.review(ctx, w, e, item.Key)
			if followed = true; err != nil {
				outcome, failures = Failed, append(failures, classify(err))
			}
			d.Count(outcome)
		}
	}
	if !followed {
		d.Count(Ignored)
	}
	return errors.Join(failures...)
}

// classify tells the queue whether trying again can help.
func classify(err error) error {
	_, misfit := errors.AsType[*yamlfile.Error](err)
	// Only the agents' API fails with a *url.Error.
	_, unreachable := errors.AsType[*url.Error](err)
	switch {
	case unreachable, errors.Is(err, errStore), errors.Is(err, problem.OverLimit), errors.Is(err, problem.Stopped),
		errors.Is(err, problem.Unavailable), errors.Is(err, problem.AlreadyDecided):
		return queue.Later(err)
	case misfit || refused(err):
		return queue.Hopeless(err)
	}
	return err
}

// refused reports whether err is an answer which says that nothing was done.
func refused(err error) bool {
	p, answered := errors.AsType[*problem.Problem](err)
	return answered && p.Code != problem.Unavailable && p.Code != problem.Internal
}

// A visit is one look at one subject.
type visit struct {
	*Desk
	*record
	subject string
	// last is how the latest proposal stood before the facts were read.
	last wire.Proposal
}

// review writes the subject's record even if nothing changed. A replica that read older facts then loses the race
// for the record, and looks again.
func (d *Desk) review(ctx context.Context, w *rulebook.Watch, e *rulebook.Event, eventKey string) (Outcome, error) {
	subject, err := w.SubjectOf(e)
	if err != nil {
		return "", err
	}
	key := lifecycle.KeyOf(w.Name, subject)
	turn := &d.turns[int(key[0])<<4|int(key[1]>>4)]
	turn.Lock()
	defer turn.Unlock()

	v := &visit{Desk: d, subject: subject}
	if err := v.recall(ctx, key); err != nil {
		return "", err
	}
	advice, err := v.advise(ctx, w, e)
	if err != nil {
		return "", err
	}
	if advice.Request != nil {
		return v.propose(ctx, advice.Request)
	}
	outcome, err := v.clear(ctx)
	if err == nil && advice.HandOver != nil {
		return HandedOver, v.handOver(ctx, advice, e, eventKey)
	}
	return outcome, err
}

// recall loads the record, and finds out what became of its proposal.
func (v *visit) recall(ctx context.Context, key lifecycle.Key) (err error) {
	if v.record, err = v.load(ctx, key); err != nil {
		return err
	}
	switch {
	case v.Intent != nil:
		// A limit may answer before the idempotency key is looked at, so it does not say that there is no proposal.
		if err = v.send(ctx); refused(err) && !errors.Is(err, problem.OverLimit) {
			v.Intent, err = nil, nil
		}
	case v.Proposal != "":
		var last *wire.Proposal
		if last, err = v.Agent.Get(ctx, v.Proposal); err == nil {
			v.last = *last
		} else if errors.Is(err, problem.NotFound) {
			err = nil
		}
	}
	return err
}

func (v *visit) advise(ctx context.Context, w *rulebook.Watch, e *rulebook.Event) (rulebook.Advice, error) {
	if w.Deletes(e) {
		v.Deleted = true
		return rulebook.Advice{}, nil
	}
	// Without word of a deletion, a 404 is more likely a wrong path than a subject that is gone.
	advice, err := w.Advise(ctx, e, v.Targets)
	if v.Deleted = v.Deleted && errors.Is(err, rulebook.ErrNoSubject); v.Deleted {
		err = nil
	}
	return advice, err
}

func actionOf(p *wire.Request) lifecycle.Key {
	return lifecycle.KeyOf(string(p.Kind), string(p.Args))
}

func (v *visit) propose(ctx context.Context, p *wire.Request) (Outcome, error) {
	if actionOf(p) == v.Action && v.stands() {
		return Unchanged, v.save(ctx, v.record)
	}
	if v.last.Status.Open() {
		if _, err := v.Agent.Withdraw(ctx, v.Proposal, "The facts have changed, and another proposal takes its place."); err != nil {
			return "", err
		}
	}
	v.Intent = &intent{Key: rand.Text(), Request: p}
	if err := v.save(ctx, v.record); err != nil {
		return "", err
	}
	err := v.send(ctx)
	if refused(err) {
		v.Intent = nil
	} else if err != nil {
		return "", err
	}
	return Proposed, errors.Join(err, v.save(ctx, v.record))
}

// stands reports whether the latest proposal is still the answer when the rules want the same action again.
func (v *visit) stands() bool {
	switch status := v.last.Status; {
	case status.Open(), status == lifecycle.StatusUndone:
		// Otherwise an undo, which brings the old facts back, would itself be undone.
		return true
	case status == lifecycle.StatusAccepted, status == lifecycle.StatusRejected:
		return !v.Cleared
	case status == lifecycle.StatusExecuted:
		// An automatic write that raises an event must not feed itself. With a person in between, the block is back.
		return !v.Cleared && v.last.Mode.Automatic()
	}
	return false
}

// send submits the intent. Its key makes a repeat return the proposal that the first attempt made.
func (v *visit) send(ctx context.Context) error {
	if err := v.Pace.Wait(ctx); err != nil {
		return err
	}
	p, err := v.Agent.Propose(ctx, v.Intent.Key, *v.Intent.Request)
	if err == nil {
		v.last, v.Proposal, v.Action, v.Intent, v.Cleared = *p, p.ID, actionOf(v.Intent.Request), nil, false
	}
	return err
}

// clear withdraws the open proposal, unless it is too late for that.
func (v *visit) clear(ctx context.Context) (Outcome, error) {
	outcome := Unchanged
	if v.last.Status.Open() {
		_, err := v.Agent.Withdraw(ctx, v.Proposal, "The facts have changed, and no longer call for this.")
		if err == nil {
			outcome = Withdrawn
		} else if !errors.Is(err, problem.AlreadyDecided) {
			return "", err
		}
	}
	v.Cleared = true
	return outcome, v.save(ctx, v.record)
}

// handOver posts the event and the facts to the user's own agent, at least once.
func (v *visit) handOver(ctx context.Context, advice rulebook.Advice, e *rulebook.Event, eventKey string) error {
	body, err := json.Marshal(struct {
		Subject string                    `json:"subject"`
		Event   jsontext.Value            `json:"event"`
		Facts   map[string]jsontext.Value `json:"facts"`
	}{v.subject, e.JSON, advice.Values.Facts}, json.Deterministic(true))
	if err != nil {
		return err
	}
	reply := v.Handlers.Do(ctx, target.Run{Call: *advice.HandOver}, action.Values{Args: body, Operation: eventKey}, "")
	if reply.Outcome != target.Done {
		return fmt.Errorf("handing over to %s: %s", advice.HandOver.Target, reply.Detail)
	}
	return nil
}
