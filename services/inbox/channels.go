package inbox

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/paraph/paraph/services/inbox/internal/desk"
	"github.com/paraph/paraph/services/inbox/internal/mailer"
	"github.com/paraph/paraph/services/inbox/internal/news"
	"github.com/paraph/paraph/services/inbox/internal/outbox"
	"github.com/paraph/paraph/services/inbox/internal/slackapp"
	"github.com/paraph/paraph/services/inbox/internal/tasks"
	"github.com/paraph/paraph/services/inbox/internal/webhook"
)

// Stores returns the streams that the inbox needs on an outside cluster.
func Stores(replicas int) []jetstream.StreamConfig {
	return []jetstream.StreamConfig{outbox.StreamConfig(replicas)}
}

// startChannels starts nothing, and reads no event, unless a channel is configured.
func startChannels(ctx context.Context, d *desk.Desk) error {
	room, config := news.Room{Desk: d}, d.Config.Channels
	tasks.Register(room)
	var channels []outbox.Channel
	if config.Slack != nil {
		channels = append(channels, slackapp.Start(room, config.Slack))
	}
	if config.Mail != nil {
		channel, err := mailer.New(room, config.Mail)
		if err != nil {
			return err
		}
		channels = append(channels, channel)
	}
	for _, hook := range config.Webhooks {
		channel, err := webhook.New(room, hook)
		if err != nil {
			return err
		}
		channels = append(channels, channel)
	}
	if channels == nil {
		return nil
	}
	return outbox.Start(ctx, d.Host, channels)
}
