package inbox

import (
	"context"

	"github.com/paraph/paraph/services/inbox/internal/desk"
)

func startWeb(context.Context, *desk.Desk) error { return nil }
