// Package inbox is the service where people see what waits for them and decide. It signs their approvals.
package inbox

import (
	"context"
	"time"

	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/services/inbox/internal/desk"
	"github.com/paraph/paraph/services/inbox/internal/rest"
)

// Start opens the inbox on every channel and runs the review timers.
func Start(ctx context.Context, h *host.Host) error {
	sign, err := h.Signer(ctx, lifecycle.ByInbox)
	if err != nil {
		return err
	}
	d := desk.New(h, sign)
	rest.Register(d)
	h.Work(timers(h))
	if err := startWeb(ctx, d); err != nil {
		return err
	}
	return startChannels(ctx, d)
}

func timers(h *host.Host) bus.Job {
	const atOnce = 256
	return bus.Job{
		Name: "review timers",
		Due:  func(p *lifecycle.Proposal, c *lifecycle.Control) (time.Time, bool) { return p.NextTimer(c) },
		Lane: func(*lifecycle.Proposal) (string, int) { return "", atOnce },
		Do: func(ctx context.Context, p *lifecycle.Proposal) error {
			return h.Bus.Do(ctx, lifecycle.ByInbox, func(tx *lifecycle.Tx) error {
				tx.Tick(p.ID)
				return nil
			})
		},
	}
}
