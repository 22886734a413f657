// Package proposal is the service that takes agents' requests and tells them what became of them.
package proposal

import (
	"context"

	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/services/proposal/internal/intake"
	"github.com/paraph/paraph/services/proposal/internal/rest"
)

// Start opens the agents' doors.
func Start(_ context.Context, h *host.Host) error {
	in := intake.New(h)
	rest.Register(h, in)
	return startDoors(h, in)
}
