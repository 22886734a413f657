package auditlog

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// attemptTimeout is short because a request that is sent during an election is never answered.
	attemptTimeout = 2 * time.Second
	giveUpAfter    = 15 * time.Second
)

// ask makes a request to JetStream, and makes it again while the failure is one that soon passes.
func ask[T any](ctx context.Context, request func(context.Context) (T, error)) (T, error) {
	began := time.Now()
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		answer, err := request(attempt)
		cancel()
		if !passing(err) || time.Since(began) > giveUpAfter {
			return answer, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return answer, err
		}
	}
}

func passing(err error) bool {
	const noLeader, rivalInFlight = 10008, 10164
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode == noLeader || api.ErrorCode == rivalInFlight
	}
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrNoResponders) ||
		errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, nats.ErrReconnectBufExceeded)
}
