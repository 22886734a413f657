package lifecycle_test

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	lc "github.com/paraph/paraph/pkg/lifecycle"
)

type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// A world runs commands on a state, with a clock of its own and a signer whose tokens are the grants in plain JSON.
type world struct {
	tester
	state  *lc.State
	now    time.Time
	events []*lc.Event
}

func newWorld(t tester) *world {
	w := &world{tester: t, state: lc.NewState(), now: time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)}
	w.must(func(tx *lc.Tx) error {
		tx.Emit("", &lc.KeyAdded{ID: "key", Signs: lc.ByInbox})
		return nil
	})
	return w
}

func sign(grant lc.Grant) (*lc.Token, error) {
	claims, err := json.Marshal(grant)
	return &lc.Token{JWS: string(claims), Key: "key", Expires: time.Unix(grant.Expires, 0).UTC()}, err
}

func (w *world) do(command func(*lc.Tx) error) error {
	w.Helper()
	events, err := w.state.Run(lc.Origin{Service: lc.ByInbox, Writer: "w", Now: w.now}, command)
	for _, change := range w.state.Commit() {
		if err != nil {
			w.Fatalf("a command failed after emitting: %v", err)
		}
		if _, late := change.Event.Data.(*lc.Late); change.Event.Type().InHistory() && change.After == nil && !late {
			w.Fatalf("a command emitted %s, which is not legal there", change.Event.Type().Name)
		}
	}
	w.events = append(w.events, events...)
	return err
}

func (w *world) must(command func(*lc.Tx) error) {
	w.Helper()
	if err := w.do(command); err != nil {
		w.Fatalf("%v", err)
	}
}

func (w *world) get(id lc.ID) *lc.Proposal { return w.state.Committed().Proposal(id) }

// replayed returns a proposal, live or closed.
func (w *world) replayed(id lc.ID) *lc.Proposal {
	var own []*lc.Event
	for _, e := range w.events {
		if e.Proposal == id {
			own = append(own, e)
		}
	}
	return lc.Replay(own)
}

func content(amount, actions int) lc.Content {
	var c lc.Content
	for range actions {
		c.Actions = append(c.Actions, action.Action{Kind: "refund", Args: jsontext.Value(fmt.Sprintf(`{"amount":%d}`, amount))})
	}
	return c
}

var agent = action.Requester{Agent: "agent"}

func (w *world) submission(requester action.Requester, c lc.Content) *lc.Submission {
	return &lc.Submission{Proposed: lc.Proposed{Version: lc.NewVersion("test", requester, c), Requester: requester}, ID: lc.NewID(w.now), MaxOpen: 100}
}

func route(tx *lc.Tx, p *lc.Proposal, r lc.Route) error {
	_, err := tx.Route(p, p.Content, func(asked bool) lc.Route {
		if asked && r.Mode.Automatic() {
			r.Mode = lc.ActWithApproval
		}
		r.Terms.Valid = lc.Duration(10 * time.Minute)
		r.Targets = nil
		for range p.Kinds {
			r.Targets = append(r.Targets, "shop")
		}
		return r
	}, sign)
	return err
}

// routed proposes a refund and routes it.
func (w *world) routed(requester action.Requester, amount int, r lc.Route) lc.ID {
	w.Helper()
	s := w.submission(requester, content(amount, 1))
	w.must(func(tx *lc.Tx) error {
		_, _, err := tx.Propose(s)
		return err
	})
	w.must(func(tx *lc.Tx) error { return route(tx, tx.Proposal(s.ID), r) })
	return s.ID
}

func reviewer(id string, roles ...lc.Role) *lc.Reviewer {
	return &lc.Reviewer{Person: lc.Person{ID: id}, Roles: roles, Channel: lc.ViaAPI}
}

func seen(p *lc.Proposal) lc.Answer { return lc.Answer{Digest: p.Digest, Revision: p.Revision} }

func (w *world) approve(id lc.ID, r *lc.Reviewer) error {
	w.Helper()
	return w.do(func(tx *lc.Tx) error {
		_, err := tx.Approve(id, r, seen(tx.Proposal(id)), sign)
		return err
	})
}

func needs(seats ...lc.Role) lc.Route { return lc.Route{Mode: lc.ActWithApproval, Seats: seats} }
