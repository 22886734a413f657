package bus

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// SetAside moves a result's body to the expiring store, and leaves its hash and size for the log. If the store
// fails, the result still has those.
func (b *Bus) SetAside(ctx context.Context, operation string, result *lifecycle.Result) error {
	body := result.Body
	result.Body, result.Hash, result.Size = nil, action.Sum(body), len(body)
	_, err := b.js.Publish(ctx, ResultSubject+operation, body)
	return err
}

// Results returns a proposal's results with the bodies that were set aside, as far as they have not expired.
func (b *Bus) Results(ctx context.Context, p *lifecycle.Proposal) ([]lifecycle.Result, error) {
	results := p.Execution.Results
	if !slices.ContainsFunc(results, func(r lifecycle.Result) bool { return r.Hash != "" }) {
		return results, nil
	}
	results = slices.Clone(results)
	for i, result := range results {
		if result.Hash == "" {
			continue
		}
		stored, err := b.results.GetLastMsgForSubject(ctx, ResultSubject+p.Operation(i))
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil, unavailable(err)
		}
		if err == nil && action.Sum(stored.Data) == result.Hash {
			results[i].Body = stored.Data
		}
	}
	return results, nil
}
