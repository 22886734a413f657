package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

const (
	// budgetBytes bounds the bodies that one caller has in memory, so that a flood slows only its sender.
	budgetBytes = 16 << 20
	// leastCharge is what a request costs besides its body.
	leastCharge  = 8 << 10
	budgetWait   = 2 * time.Second
	firstReadCap = 64 << 10
)

type budgets struct{ byCaller sync.Map }

type budgetKey struct {
	kind identity.Kind
	id   string
}

// Reserve takes room for a body of this size from the caller's budget, until release is called.
func (r *Router) Reserve(ctx context.Context, c *identity.Caller, size int64) (release func(), err error) {
	key := budgetKey{c.Kind, c.ID}
	found, ok := r.budgets.byCaller.Load(key)
	if !ok {
		found, _ = r.budgets.byCaller.LoadOrStore(key, semaphore.NewWeighted(budgetBytes))
	}
	budget, size := found.(*semaphore.Weighted), min(size+leastCharge, budgetBytes)
	if !budget.TryAcquire(size) {
		ctx, cancel := context.WithTimeout(ctx, budgetWait)
		defer cancel()
		if budget.Acquire(ctx, size) != nil {
			p := problem.New(problem.OverLimit, "This caller has too many requests under way. Send fewer at once.")
			p.RetryAfter = time.Second
			return func() {}, p
		}
	}
	return func() { budget.Release(size) }, nil
}

func (r *Router) readBody(op *Op, call *Call, in any) (release func(), err error) {
	limit, size := cmp.Or(op.MaxBytes, action.MaxBytes), call.ContentLength
	if size > limit {
		return func() {}, tooLarge(limit)
	}
	if size < 0 {
		size = limit
	}
	if release, err = r.Reserve(call.Ctx, call.Caller, size); err != nil {
		return release, err
	}
	body := bytes.NewBuffer(make([]byte, 0, min(size, firstReadCap)+bytes.MinRead))
	_, err = body.ReadFrom(http.MaxBytesReader(call.Writer, call.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return release, tooLarge(limit)
	}
	if err != nil {
		return release, problem.New(problem.Malformed, "The body did not arrive whole and in time.")
	}
	if reader, ok := in.(BodyReader); ok {
		return release, reader.ReadBody(call.Header, body.Bytes())
	}
	return release, wire.Decode(body.Bytes(), in)
}

func tooLarge(limit int64) error {
	return problem.New(problem.TooLarge, "The body is larger than %d KiB. Send less, or a reference in place of bulk data.", limit>>10)
}
