package inbox

import (
	"context"

	"github.com/paraph/paraph/services/inbox/internal/desk"
)

func startChannels(context.Context, *desk.Desk) error { return nil }
