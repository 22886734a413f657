package entrance

import (
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/paraph/paraph/pkg/problem"
)

const (
	freeFailures = 10
	failureEvery = 30 * time.Second
	mostClients  = 10_000
)

// A throttle slows down each address from which secrets are guessed.
type throttle struct {
	mu       sync.Mutex
	byClient map[netip.Prefix]*rate.Limiter
}

// judge counts the outcome of an attempt and returns it, unless the client has failed too often. Then it refuses a
// right guess too.
func (t *throttle) judge(client netip.Addr, now time.Time, outcome error) error {
	// One IPv6 subscriber has a whole /64.
	network, _ := client.Prefix(min(client.BitLen(), 64))
	t.mu.Lock()
	defer t.mu.Unlock()
	if allowance := t.byClient[network]; allowance != nil && allowance.TokensAt(now) < 1 {
		p := problem.New(problem.OverLimit, "Too many sign-ins have failed from your address. Wait half a minute, then try again.")
		p.RetryAfter = failureEvery
		return p
	}
	if outcome != nil {
		t.allowance(network).AllowN(now, 1)
	}
	return outcome
}

func (t *throttle) allowance(network netip.Prefix) *rate.Limiter {
	if allowance := t.byClient[network]; allowance != nil {
		return allowance
	}
	if t.byClient == nil {
		t.byClient = map[netip.Prefix]*rate.Limiter{}
	}
	for other := range t.byClient { // forgets an arbitrary one
		if len(t.byClient) < mostClients {
			break
		}
		delete(t.byClient, other)
	}
	t.byClient[network] = rate.NewLimiter(rate.Every(failureEvery), freeFailures)
	return t.byClient[network]
}
