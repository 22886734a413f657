// Package lease picks one of several replicas. It guards only against doubled figures: nothing that must be right
// depends on it.
package lease

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	bucket = "PARAPH_LEASE"
	key    = "oversight"

	// life is how long the server keeps a lease that is not renewed. The holder stops counting on it sooner.
	life    = 6 * time.Second
	trusted = 4 * time.Second
	renew   = time.Second
)

// Bucket returns the settings of the key-value bucket that holds the lease.
func Bucket(replicas int) jetstream.KeyValueConfig {
	return jetstream.KeyValueConfig{Bucket: bucket, TTL: life, Replicas: replicas}
}

// A Lease is held by at most one process at a time.
type Lease struct {
	kv      jetstream.KeyValue
	holder  []byte
	renewed atomic.Pointer[time.Time]
}

// Open finds the bucket. The lease is not held until Run takes it.
func Open(ctx context.Context, js jetstream.JetStream, holder string) (*Lease, error) {
	kv, err := js.KeyValue(ctx, bucket)
	if err != nil {
		return nil, fmt.Errorf("the bucket %s, which setting up the cluster creates: %w", bucket, err)
	}
	return &Lease{kv: kv, holder: []byte(holder)}, nil
}

// Held reports whether this process holds the lease now.
func (l *Lease) Held() bool {
	renewed := l.renewed.Load()
	return renewed != nil && time.Since(*renewed) < trusted
}

// Run takes the lease whenever it is free and keeps it until ctx ends, then hands it back.
func (l *Lease) Run(ctx context.Context) error {
	ticker := time.NewTicker(renew)
	defer ticker.Stop()
	for revision := uint64(0); ; {
		revision = l.try(ctx, revision)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			if l.renewed.Store(nil); revision > 0 {
				ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renew)
				defer cancel()
				_ = l.kv.Delete(ctx, key, jetstream.LastRevision(revision)) // if this fails, the lease runs out
			}
			return nil
		}
	}
}

// try renews the lease at a revision, or else takes it if it is free. It returns the revision to renew next.
func (l *Lease) try(ctx context.Context, revision uint64) uint64 {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renew)
	defer cancel()
	asked := time.Now()
	var (
		next uint64
		err  error
	)
	if revision > 0 {
		next, err = l.kv.Update(ctx, key, l.holder, revision)
	}
	if revision == 0 || err != nil {
		next, err = l.kv.Create(ctx, key, l.holder)
	}
	if err != nil {
		return revision
	}
	l.renewed.Store(&asked)
	return next
}
