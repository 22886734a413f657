package demo

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/paraph/paraph/internal/demo/erp"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

// Announce sends the ERP's event for each of the five orders, as SAP Event Mesh would. It returns the proposals by
// order number, once each waits for a person or has run.
func (d *Demo) Announce(ctx context.Context) (map[string]*wire.Proposal, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	mesh, proposals := d.Client(Source), map[string]*wire.Proposal{}
	for _, order := range erp.BlockedOrders() {
		if err := mesh.Call(ctx, http.MethodPost, "/v1/events", order.Event(), nil); err != nil {
			return nil, err
		}
		for proposals[order.Number] == nil {
			if !host.Sleep(ctx, 5*time.Millisecond) {
				return nil, fmt.Errorf("waiting for a proposal about order %s: %w", order.Number, ctx.Err())
			}
			proposals[order.Number] = d.atRest(order.Number)
		}
	}
	return proposals, nil
}

// atRest returns the live proposal about an order, unless it is still on its way.
func (d *Demo) atRest(order string) (found *wire.Proposal) {
	d.Bus.View(func(v lifecycle.View) {
		for p := range v.Proposals() {
			if len(p.Route.Subjects) == 1 && p.Route.Subjects[0].Name == order && (p.Status == lifecycle.StatusPending || !p.Status.Moving()) {
				found = wire.Summary(p, d.Config.PublicURL)
			}
		}
	})
	return found
}
