// Package oversight shows whether approvers are really looking: metrics, reports, a detector, second reviews and
// drills. It reads the history index, and never changes who may approve.
package oversight

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/keys"
	"github.com/paraph/paraph/services/oversight/internal/figures"
	"github.com/paraph/paraph/services/oversight/internal/lease"
	"github.com/paraph/paraph/services/oversight/internal/metrics"
	"github.com/paraph/paraph/services/oversight/internal/month"
	"github.com/paraph/paraph/services/oversight/internal/pages"
	"github.com/paraph/paraph/services/oversight/internal/rest"
	"github.com/paraph/paraph/services/oversight/internal/trials"
)

// Start runs the service.
func Start(ctx context.Context, h *host.Host) (err error) {
	settings := h.Config.Oversight
	reader := &figures.Reader{Index: h.History, Bus: h.Bus, Policy: h.Policy}
	if !settings.Names {
		if reader.Names.Key, err = h.Keys.Secret(keys.Pseudonym); err != nil {
			return err
		}
	}
	leads, err := elect(ctx, h)
	if err != nil {
		return err
	}
	rest.Register(h, reader)
	trials.Start(h)
	if err := pages.Register(h, reader); err != nil {
		return err
	}
	return h.Metrics.Register(&metrics.Collector{
		Reader: reader, Leads: leads, WindowDays: settings.WindowDays, MaxApprovers: settings.MaxApprovers, Log: h.Log,
	})
}

// Bucket returns the key-value bucket in which replicas agree on which of them exports the metrics. Only an outside
// cluster needs it.
func Bucket(replicas int) jetstream.KeyValueConfig { return lease.Bucket(replicas) }

// elect returns a function that reports whether this process leads.
func elect(ctx context.Context, h *host.Host) (func() bool, error) {
	if h.Bus.Alone {
		return func() bool { return true }, nil
	}
	l, err := lease.Open(ctx, h.JS, h.Bus.Writer())
	if err != nil {
		return nil, err
	}
	h.Go("oversight lease", l.Run)
	return l.Held, nil
}

// SimulateMonth writes a month of made-up approvers, careful and careless, into the log. The log keeps it for good,
// so it is for the demo alone. Every name in it begins with "simulated_", and reports that include it say so.
func SimulateMonth(ctx context.Context, b *bus.Bus) error { return month.Write(ctx, b, month.Demo) }
