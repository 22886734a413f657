// Package executor is the service that checks tokens and makes the calls. It alone holds write credentials, and it
// holds no key that signs.
package executor

import (
	"context"

	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/target"
	"github.com/paraph/paraph/services/executor/internal/check"
	"github.com/paraph/paraph/services/executor/internal/dispatch"
)

// Start begins to execute what is approved.
func Start(_ context.Context, h *host.Host) error {
	writes, err := target.Open(h.Config.Targets, h.Config.Dir, target.Write)
	if err != nil {
		return err
	}
	h.AtClose(writes.Close)
	reads, err := target.Open(h.Config.Targets, h.Config.Dir, target.Read)
	if err != nil {
		return err
	}
	h.AtClose(reads.Close)
	checker, err := check.New(h, reads, startTools(h, writes))
	if err != nil {
		return err
	}
	dispatch.Start(h, checker, writes)
	return nil
}
