package broker

import (
	"context"
	"errors"
	"log/slog"

	"github.com/nats-io/nats.go"

	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// Connect connects a process that runs these services to an outside cluster, for good: the connection keeps trying
// whenever it is lost.
func Connect(_ context.Context, c *config.Config, _ []lifecycle.Service, _ *slog.Logger) (*nats.Conn, error) {
	if !c.NATS.AcceptLoss {
		return nil, errors.New("cannot tell whether the NATS servers sync each write: set nats.accept_loss to run on them anyway")
	}
	return nats.Connect(c.NATS.URL, nats.MaxReconnects(-1), nats.ReconnectBufSize(-1))
}
