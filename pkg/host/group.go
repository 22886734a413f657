package host

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A Group is a set of loops that stop together.
type Group struct {
	ctx     context.Context
	cancel  context.CancelFunc
	fail    func(error)
	running sync.WaitGroup
}

// NewGroup returns a group that reports the failure of a loop to fail.
func NewGroup(fail func(error)) *Group {
	ctx, cancel := context.WithCancel(context.Background())
	return &Group{ctx: ctx, cancel: cancel, fail: fail}
}

// Go runs a loop until Stop. What it returns after that is ignored.
func (g *Group) Go(name string, loop func(context.Context) error) {
	g.running.Go(func() {
		if err := loop(g.ctx); err != nil && g.ctx.Err() == nil {
			g.fail(fmt.Errorf("%s: %w", name, err))
		}
	})
}

// Stop ends the loops' context and waits for them.
func (g *Group) Stop() {
	g.cancel()
	g.running.Wait()
}

// Every returns a loop that calls tick at an interval, and logs each error that differs from the one before.
func (h *Host) Every(interval time.Duration, what string, tick func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		last := ""
		for Sleep(ctx, interval) {
			if err := tick(ctx); err == nil {
				last = ""
			} else if err.Error() != last && ctx.Err() == nil {
				last = err.Error()
				h.Log.Error("cannot "+what, "error", err)
			}
		}
		return nil
	}
}

// Sleep waits, and reports whether ctx is still alive.
func Sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
