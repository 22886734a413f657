//go:build faults

package faults_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/auditlog"
	"github.com/paraph/paraph/pkg/client"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

const (
	callers = 32
	// attemptTime is how long a caller waits for a process that may be paused.
	attemptTime = 3 * time.Second
)

var connections = client.New("", "").HTTP

// A request is one call to Paraph's API.
type request struct {
	to           lifecycle.Service
	as           string
	method, path string
	header       http.Header
	body         any
}

func (p *process) client(caller string) (*client.Client, error) {
	a := p.addresses.Load()
	if a == nil {
		return nil, fmt.Errorf("%s is not running", p.name)
	}
	c := client.New(a.API, apptest.Key(caller))
	c.HTTP = connections
	return c, nil
}

func (p *process) send(q request, out any) error {
	c, err := p.client(q.as)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), attemptTime)
	defer cancel()
	response, err := c.Send(ctx, q.method, q.path, q.header, q.body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.UnmarshalRead(response.Body, out)
}

// send tries replicas at random until one gives an answer that a repeat would not change.
func (r *run) send(q request, out any) error {
	for giveUp := time.Now().Add(2 * apptest.Patience); ; time.Sleep(50 * time.Millisecond) {
		replicas := r.serving[q.to]
		err := replicas[rand.IntN(len(replicas))].send(q, out)
		refusal, answered := errors.AsType[*problem.Problem](err)
		if err == nil || answered && refusal.Code != problem.Unavailable || time.Now().After(giveUp) || r.t.Context().Err() != nil {
			return err
		}
	}
}

func (r *run) get(id lifecycle.ID, query string) (p wire.Proposal, err error) {
	return p, r.send(request{to: lifecycle.ByProposal, as: apptest.Agent, method: http.MethodGet, path: "/v1/proposals/" + string(id) + query}, &p)
}

// load proposes and decides, at a pace unless that is 0, until there are limit items or ctx ends. It returns a
// function that waits for the last answers.
func (r *run) load(ctx context.Context, limit, pace int) (wait func()) {
	ctx, stop := context.WithCancel(ctx)
	turns := rate.NewLimiter(rate.Inf, 1)
	if pace > 0 {
		turns.SetLimit(rate.Limit(pace))
	}
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for turns.Wait(ctx) == nil {
				it := r.draw(limit)
				if it == nil {
					return
				}
				r.play(it)
			}
		})
	}
	r.t.Cleanup(func() {
		stop()
		all.Wait()
	})
	return all.Wait
}

func (it *item) proposal() request {
	var body wire.Request
	for _, s := range it.steps {
		body.Actions = append(body.Actions, action.Action{Kind: s.kind, Args: []byte(it.args())})
	}
	key := http.Header{"Idempotency-Key": {fmt.Sprint("item-", it.n)}}
	return request{lifecycle.ByProposal, apptest.Agent, http.MethodPost, "/v1/proposals", key, body}
}

// play proposes an item and gives its command. When it returns, Paraph has acknowledged both.
func (r *run) play(it *item) {
	var p wire.Proposal
	err := r.send(it.proposal(), &p)
	r.locked(func() { it.id = p.ID })
	for err == nil && p.Status == lifecycle.StatusProposed {
		time.Sleep(100 * time.Millisecond)
		p, err = r.get(it.id, "")
	}
	if err == nil && it.command != "" {
		err = r.decide(it, p)
	}
	if err != nil && r.t.Context().Err() == nil {
		r.t.Errorf("item %d, proposal %q: %v", it.n, it.id, err)
	}
}

func (r *run) decide(it *item, p wire.Proposal) error {
	answer := wire.Answer{Digest: p.Digest, Revision: p.Revision}
	if it.command == wire.Reject {
		answer.Reason, answer.Comment = "OTHER", "Not this one."
	}
	q := request{lifecycle.ByInbox, approver, http.MethodPost, "/v1/inbox/" + string(p.ID) + "/" + string(it.command), nil, answer}
	if it.command == withdraw {
		q.to, q.as, q.path, q.body = lifecycle.ByProposal, apptest.Agent, "/v1/proposals/"+string(p.ID)+"/withdraw", wire.Withdrawal{}
	}
	r.locked(func() { it.allowed = it.command == wire.Approve })
	// Nobody else decides, so a conflict means that an earlier try got through.
	if err := r.send(q, &p); !errors.Is(err, problem.AlreadyDecided) {
		return err
	}
	return nil
}

// witness keeps the checkpoint that a process gives out now, if it gives one. The final log must extend them all.
func (r *run) witness(p *process) {
	var answer wire.Checkpoint
	if p.send(request{as: apptest.Admin, method: http.MethodGet, path: "/v1/audit/checkpoint"}, &answer) != nil {
		return
	}
	checkpoint, err := auditlog.ParseCheckpoint(answer.Note)
	if err != nil {
		r.t.Error(err)
	}
	r.locked(func() { r.checkpoints = append(r.checkpoints, checkpoint) })
}
