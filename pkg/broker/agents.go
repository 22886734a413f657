package broker

import (
	"github.com/nats-io/nats-server/v2/server"

	"github.com/paraph/paraph/pkg/config"
)

// Doors returns what Embed must adjust so that agents can reach the embedded server, or nil if the config opens no port.
func Doors(*config.Config) func(*server.Options) error { return nil }
