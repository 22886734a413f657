// Package oversight is the oversight service.
package oversight

import (
	"context"

	"github.com/paraph/paraph/pkg/host"
)

// Start runs the service.
func Start(context.Context, *host.Host) error { return nil }
