package executor

import (
	"context"

	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/target"
)

func startTools(context.Context, *host.Host, *target.Set) error { return nil }
