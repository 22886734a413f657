package host

import (
	"context"
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/visible"
)

// A caller must not be able to fill a log that is never deleted, so a flood of refusals is counted, not recorded.
const (
	refusalBurst     = 200
	refusalsASecond  = 10
	strangersASecond = 0.1
	strangerBurst    = 20
	maxRefusalDetail = 500
)

type refusals struct {
	mu       sync.Mutex
	byCaller map[string]*allowance
}

type allowance struct {
	limiter *rate.Limiter
	skipped int
}

// admit says whether to record a caller's refusal, and how many were skipped before it.
func (r *refusals) admit(caller string) (skipped int, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.byCaller[caller]
	if a == nil {
		a = &allowance{limiter: rate.NewLimiter(refusalsASecond, refusalBurst)}
		if caller == "" {
			a.limiter = rate.NewLimiter(strangersASecond, strangerBurst)
		}
		if r.byCaller == nil {
			r.byCaller = map[string]*allowance{}
		}
		r.byCaller[caller] = a
	}
	if !a.limiter.Allow() {
		a.skipped++
		return 0, false
	}
	skipped, a.skipped = a.skipped, 0
	return skipped, true
}

// Refused records that a request was turned down with err, and returns err. A failure of Paraph's own is not recorded.
func (h *Host) Refused(ctx context.Context, r api.Refusal, err error) error {
	if err == nil {
		return nil
	}
	p := problem.From(err)
	if p.Status >= http.StatusInternalServerError && p.Code != problem.Stopped {
		return err
	}
	skipped, ok := h.refusals.admit(r.By)
	if !ok {
		return err
	}
	if !r.Proposal.Valid() {
		r.Proposal = ""
	}
	refused := &lifecycle.AttemptRefused{By: r.By, Attempt: r.Attempt, Code: p.Code, Detail: visible.Cut(p.Detail, maxRefusalDetail), Skipped: skipped}
	if failure := h.Bus.Emit(context.WithoutCancel(ctx), r.Service, r.Proposal, refused); failure != nil {
		h.Log.ErrorContext(ctx, "cannot record a refusal", "attempt", r.Attempt, "error", failure)
	}
	return err
}
