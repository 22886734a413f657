// Package host is what a process gives each of its services.
package host

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/keys"
)

// A Host is shared by the services of one process. A service's Start registers its routes and loops and returns;
// requests arrive only after every Start has.
type Host struct {
	// Config has its PublicURL filled in.
	Config *config.Config
	// URL is where this process itself listens.
	URL string
	Log *slog.Logger
	// Bus is running. Its Alone is set with the embedded server, where a service also creates its own streams.
	Bus *bus.Bus
	JS  jetstream.JetStream
	// History is nil in a process that runs only policy, triage, or an executor without workers.
	History *history.Index
	Keys    *keys.Store
	API     *api.Router
	Metrics *prometheus.Registry
	// Closing ends when the process begins to shut down. Long polls and event streams end with it.
	Closing context.Context

	// Loops run until requests have drained. Trailing loops, which record what the others did, run until those end.
	Loops, Trailing *Group

	policies policyCache
	refusals refusals
	mu       sync.Mutex
	checks   []func() error
}

// Go runs a loop until its context ends. An error from it ends the process.
func (h *Host) Go(name string, loop func(context.Context) error) { h.Loops.Go(name, loop) }

// Work runs a job as a loop.
func (h *Host) Work(job bus.Job) {
	h.Go(job.Name, func(ctx context.Context) error { return h.Bus.Work(ctx, job) })
}

// ReadyWhen adds a check to /readyz.
func (h *Host) ReadyWhen(check func() error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.checks = append(h.checks, check)
}

// Ready returns the first failing check.
func (h *Host) Ready() error {
	h.mu.Lock()
	checks := h.checks
	h.mu.Unlock()
	for _, check := range checks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// Poll returns a context for a long poll, which ends after wait, with ctx, or when the process begins to shut down.
func (h *Host) Poll(ctx context.Context, wait time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	stop := context.AfterFunc(h.Closing, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// AtClose has cleanup called once the loops have ended.
func (h *Host) AtClose(cleanup func()) {
	h.Trailing.Go("cleanup", func(ctx context.Context) error {
		<-ctx.Done()
		cleanup()
		return nil
	})
}
