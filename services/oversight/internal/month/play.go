package month

import (
	"fmt"
	"strings"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
	"github.com/paraph/paraph/services/oversight/internal/detect"
	"github.com/paraph/paraph/services/oversight/internal/figures"
	"github.com/paraph/paraph/services/oversight/internal/simulate"
)

const environment = "simulation"

var requester = action.Requester{Agent: figures.SimulatedPrefix + "agent"}

// An item is one simulated proposal and its decision.
type item struct {
	simulate.Decision
	id           lifecycle.ID
	kind         action.Kind
	role         lifecycle.Role
	person       string
	order, euros int
	waited       time.Duration
	reason       string
	trial        *lifecycle.Trial
}

// play runs each item through the lifecycle's own commands, as each service in turn and at the item's own times.
func play(tx *lifecycle.Tx, items []item) error {
	for _, it := range items {
		tx.Now = it.At.Add(-it.waited).Truncate(time.Microsecond)
		p, err := it.ask(tx)
		if err == nil {
			err = it.decide(tx, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (it *item) version() lifecycle.Version {
	const line = "This text is simulated, and stands for what an approver would have to read. "
	return lifecycle.NewVersion(environment, requester, lifecycle.Content{
		Actions: []action.Action{{Kind: it.kind, Args: fmt.Appendf(nil, `{"amount":%d,"order":"%d"}`, it.euros, it.order)}},
		Claims: lifecycle.Claims{
			Recommendation: "Go ahead (simulated advice).", Confidence: "high",
			Evidence: []lifecycle.Evidence{
				{Source: "simulated ticket", Text: fmt.Sprintf("The customer wrote in about order %d.", it.order)},
				{Source: "simulated records", Text: "The order exists and matches the request."},
				{Source: "filler", Text: strings.Repeat(line, max(1, it.Size/len(line)-3))},
			},
		},
	})
}

func (it *item) route(bool) lifecycle.Route {
	name := strings.ReplaceAll(strings.TrimPrefix(string(it.kind), figures.SimulatedPrefix), "_", " ")
	return lifecycle.Route{
		Mode: lifecycle.Recommend, Seats: []lifecycle.Role{it.role}, Subjects: []lifecycle.Subject{{Kind: it.kind}},
		Title:   fmt.Sprintf("Simulated %s for order %d", name, it.order),
		Amounts: []money.Amount{{Value: money.Int(int64(it.euros) * 100).Shift(-2), Currency: "EUR"}},
	}
}

func (it *item) ask(tx *lifecycle.Tx) (*lifecycle.Proposal, error) {
	version := it.version()
	if it.trial != nil {
		tx.Service = lifecycle.ByOversight
		return tx.Emit(it.id, &lifecycle.Planted{Version: version, Requester: requester, Route: it.route(true), Trial: *it.trial}), nil
	}
	tx.Service = lifecycle.ByProposal
	p := tx.Emit(it.id, &lifecycle.Proposed{Version: version, Requester: requester, Environment: environment})
	tx.Service = lifecycle.ByPolicy
	return tx.Route(p, &version.Content, it.route, nil)
}

func (it *item) decide(tx *lifecycle.Tx, p *lifecycle.Proposal) (err error) {
	r := &lifecycle.Reviewer{Person: lifecycle.Person{ID: it.person}, Roles: []lifecycle.Role{it.role}, Channel: lifecycle.ViaWeb}
	tx.Service, tx.Now = lifecycle.ByInbox, it.At.Add(-it.Review)
	switch it.Opening {
	case detect.Opened:
		tx.Open(p.ID, p.Revision, r, false)
	case detect.Unopened:
		r.Channel = lifecycle.ViaAPI
	case detect.Untold:
		r.Channel = lifecycle.ViaSlack
	}
	tx.Now = it.At
	if it.Edited {
		if p, err = it.edit(tx, p, r); err != nil {
			return err
		}
	}
	answer := lifecycle.Answer{Digest: p.Digest, Revision: p.Revision}
	if it.Yes {
		_, err = tx.Approve(p.ID, r, answer, nil)
	} else {
		answer.Reason = it.reason
		_, err = tx.Reject(p.ID, r, answer, nil)
	}
	return err
}

// edit halves the amount.
func (it *item) edit(tx *lifecycle.Tx, p *lifecycle.Proposal, r *lifecycle.Reviewer) (*lifecycle.Proposal, error) {
	original := it.version()
	it.euros /= 2
	next := it.version()
	p, err := tx.Edit(p.ID, r, lifecycle.Answer{Digest: p.Digest, Revision: p.Revision}, &original.Content, next)
	if err != nil {
		return nil, err
	}
	tx.Service = lifecycle.ByPolicy
	p, err = tx.Route(p, &next.Content, it.route, nil)
	tx.Service = lifecycle.ByInbox
	return p, err
}
