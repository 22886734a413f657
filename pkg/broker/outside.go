package broker

import (
	"context"
	"errors"
	"log/slog"

	"github.com/nats-io/nats.go"
)

// Outside says how to reach a NATS cluster that Paraph does not run itself.
type Outside struct {
	// URL lists the servers, separated by commas. Without it Paraph embeds a server.
	URL string `json:"url"`
	// AcceptLoss runs on servers that are not known to sync each write before they acknowledge it.
	AcceptLoss bool `json:"accept_loss"`
}

// Connect connects for good: the connection keeps trying whenever it is lost. dir resolves relative paths.
func (o Outside) Connect(_ context.Context, _ string, _ *slog.Logger) (*nats.Conn, error) {
	if !o.AcceptLoss {
		return nil, errors.New("cannot tell whether the NATS servers sync each write: set nats.accept_loss to run on them anyway")
	}
	return nats.Connect(o.URL, nats.MaxReconnects(-1), nats.ReconnectBufSize(-1))
}
