package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/services/audit"
	"github.com/paraph/paraph/services/executor"
	"github.com/paraph/paraph/services/inbox"
	"github.com/paraph/paraph/services/oversight"
	"github.com/paraph/paraph/services/policy"
	"github.com/paraph/paraph/services/proposal"
	"github.com/paraph/paraph/services/triage"
)

// starts has the services in the order in which they start. Policy is early, since the others read what it activates.
var starts = []struct {
	service lifecycle.Service
	start   func(context.Context, *host.Host) error
}{
	{lifecycle.ByAudit, audit.Start},
	{lifecycle.ByPolicy, policy.Start},
	{lifecycle.ByInbox, inbox.Start},
	{lifecycle.ByExecutor, executor.Start},
	{lifecycle.ByProposal, proposal.Start},
	{lifecycle.ByOversight, oversight.Start},
	{lifecycle.ByTriage, triage.Start},
}

func (a *App) startServices(ctx context.Context) error {
	for _, s := range starts {
		if slices.Contains(a.services, s.service) {
			if err := s.start(ctx, a.Host); err != nil {
				return fmt.Errorf("starting the %s service: %w", s.service, err)
			}
		}
	}
	return nil
}
