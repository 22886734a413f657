package executor

import (
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/target"
	"github.com/paraph/paraph/services/executor/internal/check"
	"github.com/paraph/paraph/services/executor/internal/watch"
)

// startTools publishes the tools of the MCP targets, and returns the check that holds a kind whose tool has changed.
func startTools(h *host.Host, writes *target.Set) check.Hold { return watch.Start(h, writes).Held }
