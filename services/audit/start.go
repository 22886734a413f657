// Package audit is the audit service.
package audit

import (
	"context"

	"github.com/paraph/paraph/pkg/host"
)

// Start runs the service.
func Start(context.Context, *host.Host) error { return nil }
