package executor

import (
	"context"

	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/target"
	"github.com/paraph/paraph/services/executor/internal/check"
)

func startTools(*host.Host, *target.Set) check.Hold {
	return func(context.Context, *rules.Kind) (string, error) { return "", nil }
}
