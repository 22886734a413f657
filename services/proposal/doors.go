package proposal

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/services/proposal/internal/gateway"
	"github.com/paraph/paraph/services/proposal/internal/intake"
	"github.com/paraph/paraph/services/proposal/internal/natsdoor"
)

// ElectionSubject is where the service's replicas agree on which of them publishes the feeds.
const ElectionSubject = natsdoor.ElectionSubject

// Consumer has the settings of the consumer that each of the Stores needs.
var Consumer = natsdoor.Consumer

// Stores returns the settings of the service's own streams: a queue for each agent, if the NATS door is open.
func Stores(c *config.Config, replicas int) (streams []jetstream.StreamConfig) {
	if c.Doors.NATS != nil {
		for _, a := range c.Agents {
			streams = append(streams, natsdoor.Stream(a.ID, replicas))
		}
	}
	return streams
}

func startDoors(h *host.Host, in *intake.Intake) error {
	gateway.Register(h, in)
	return natsdoor.Start(context.Background(), h, in)
}
