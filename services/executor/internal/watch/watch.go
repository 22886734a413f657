// Package watch keeps the log up to date with the tools of the MCP targets.
package watch

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/target"
	"github.com/paraph/paraph/pkg/upstream"
)

const (
	// interval is the time between two looks at a server while nothing is written to it.
	interval = 10 * time.Second
	// tick is how soon a new policy is noticed.
	tick = 100 * time.Millisecond
)

// A Watcher looks at the tools of each MCP target.
type Watcher struct {
	*host.Host
	writes  *target.Set
	servers map[string]*server
}

type server struct {
	name    string
	looking sync.Mutex
	last    atomic.Pointer[look]
}

// A look is one reading of a server's tools, for the kinds of one policy.
type look struct {
	began  time.Time
	policy *rules.Policy
	err    error
}

// Start begins to watch.
func Start(h *host.Host, writes *target.Set) *Watcher {
	w := &Watcher{Host: h, writes: writes, servers: map[string]*server{}}
	for name, t := range h.Config.Targets {
		if t.MCP == nil {
			continue
		}
		s := &server{name: name}
		w.servers[name] = s
		h.Go("tools of "+name, h.Every(tick, "list the tools of "+name, func(ctx context.Context) error {
			return w.refresh(ctx, s, interval)
		}))
	}
	return w
}

// Held says why nothing of this kind may run, or returns "". Before a write it asks the server again, and fails if
// it cannot. A read goes by the last regular look, which keeps it cheap.
func (w *Watcher) Held(ctx context.Context, kind *rules.Kind) (why string, err error) {
	s := w.servers[kind.Run.Target]
	if s == nil {
		return "", nil
	}
	if kind.Read {
		_ = w.refresh(ctx, s, 2*interval) // if the server is away, the call itself says so
	} else if err := w.refresh(ctx, s, 0); err != nil {
		return "", fmt.Errorf("listing the tools of %s: %w", s.name, err)
	}
	w.Bus.View(func(v lifecycle.View) { why = upstream.Held(v, kind, w.Bus.Now()) })
	return why, nil
}

// refresh returns the outcome of a look that began less than age ago. Callers who wait together share one.
func (w *Watcher) refresh(ctx context.Context, s *server, age time.Duration) error {
	policy, err := w.Policy()
	if err != nil {
		return err
	}
	since := w.Bus.Now().Add(-age)
	serves := func(l *look) bool { return l != nil && l.policy == policy && l.began.After(since) }
	if l := s.last.Load(); serves(l) {
		return l.err
	}
	s.looking.Lock()
	defer s.looking.Unlock()
	l := s.last.Load()
	if !serves(l) {
		l = &look{began: w.Bus.Now(), policy: policy}
		l.err = w.publish(ctx, s.name, policy)
		s.last.Store(l)
	}
	return l.err
}

func (w *Watcher) publish(ctx context.Context, name string, policy *rules.Policy) error {
	kinds := slices.DeleteFunc(policy.Kinds(), func(k *rules.Kind) bool { return k.Run.Target != name })
	if len(kinds) == 0 {
		return nil
	}
	tools, err := w.writes.Tools(ctx, name)
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		var offer upstream.Offer
		if i := slices.IndexFunc(tools, func(t target.Tool) bool { return t.Name == kind.Run.Tool }); i >= 0 {
			if offer, err = upstream.NewOffer(tools[i]); err != nil {
				return err
			}
		}
		if err := w.record(ctx, kind, offer); err != nil {
			return err
		}
	}
	return nil
}

func (w *Watcher) record(ctx context.Context, kind *rules.Kind, offer upstream.Offer) error {
	var published bool
	w.Bus.View(func(v lifecycle.View) { published = offer.Published(v, kind, w.Bus.Now()) })
	if published {
		return nil
	}
	var held string
	err := w.Bus.Do(ctx, lifecycle.ByExecutor, func(tx *lifecycle.Tx) error {
		err := offer.Publish(tx, kind)
		held = upstream.Held(tx.View, kind, tx.Now)
		return err
	})
	if err == nil && held != "" {
		w.Log.WarnContext(ctx, "a kind is held", "kind", kind.Name, "cause", held)
	}
	return err
}
