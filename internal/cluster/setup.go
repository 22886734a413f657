package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/paraph/paraph/pkg/broker"
	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/keys"
)

// Setup connects with the admin's keys folder and provisions. It waits a minute for servers that are still starting.
func Setup(ctx context.Context, c *config.Config, log *slog.Logger) error {
	if _, err := (&keys.Store{Dir: c.Keys}).Secret(broker.Key); err != nil {
		return fmt.Errorf("run paraph cluster init first, or name its folder: %w", err)
	}
	for giveUp, said := time.Now().Add(time.Minute), ""; ; {
		err := setupOnce(ctx, c, log)
		if !starting(err) || time.Now().After(giveUp) || !host.Sleep(ctx, 250*time.Millisecond) {
			return err
		}
		if err.Error() != said {
			said = err.Error()
			log.Info("waiting for the servers", "cause", err)
		}
	}
}

func setupOnce(ctx context.Context, c *config.Config, log *slog.Logger) error {
	conn, err := broker.Connect(ctx, c, nil, log)
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	// Until the servers have a leader, nobody answers.
	asking, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := js.AccountInfo(asking); err != nil {
		return err
	}
	return Provision(ctx, js, c)
}

// starting reports whether the error is one that servers give until they have found each other.
func starting(err error) bool {
	const noPeers, unavailable, offline = 10005, 10008, 10118
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return slices.Contains([]jetstream.ErrorCode{noPeers, unavailable, offline, jetstream.JSErrCodeJetStreamNotEnabled}, api.ErrorCode)
	}
	_, unreachable := errors.AsType[*net.OpError](err)
	return unreachable || errors.Is(err, nats.ErrNoServers) || errors.Is(err, nats.ErrNoResponders) || errors.Is(err, context.DeadlineExceeded)
}
