package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/paraph/paraph/pkg/auditlog"
	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/keys"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/services/oversight"
)

// besidesEvents returns what a service needs on top of reading the bus and publishing its own events.
func besidesEvents(_ *config.Config, s lifecycle.Service) rights {
	switch s {
	case lifecycle.ByPolicy:
		return rights{keys: []keys.Name{keys.Policy}}
	case lifecycle.ByInbox:
		return rights{keys: []keys.Name{keys.Inbox}}
	case lifecycle.ByExecutor:
		return rights{publish: []string{bus.ResultSubject + "*"}}
	case lifecycle.ByAudit:
		return rights{
			publish: []string{auditlog.Subject, "$O." + bus.SnapshotBucket + ".>", streamPurge + bus.Stream, streamPurge + snapshotStream},
			keys:    []keys.Name{keys.Audit},
		}
	case lifecycle.ByOversight:
		return rights{publish: bucket(oversight.Bucket(1).Bucket), keys: []keys.Name{keys.Pseudonym}}
	default:
		return rights{}
	}
}

// Provision creates the streams, buckets and consumers that are missing, as the admin user. It may be run again.
func Provision(ctx context.Context, js jetstream.JetStream, c *config.Config) error {
	if err := bus.Provision(ctx, js, c.NATS.Replicas); err != nil {
		return err
	}
	if _, err := js.CreateKeyValue(ctx, oversight.Bucket(c.NATS.Replicas)); err != nil && !errors.Is(err, jetstream.ErrBucketExists) {
		return fmt.Errorf("setting up oversight's bucket: %w", err)
	}
	return readFromLeaders(ctx, js)
}

// readFromLeaders turns off the direct gets that buckets come with, since no service may ask for them. Clients then
// ask the leader by themselves.
func readFromLeaders(ctx context.Context, js jetstream.JetStream) error {
	streams := js.ListStreams(ctx)
	for info := range streams.Info() {
		if settings := info.Config; settings.AllowDirect && settings.Name != bus.Stream {
			settings.AllowDirect = false
			if _, err := js.UpdateStream(ctx, settings); err != nil {
				return fmt.Errorf("setting up stream %s: %w", settings.Name, err)
			}
		}
	}
	return streams.Err()
}
