package inbox

import (
	"context"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/signin"
	"github.com/paraph/paraph/pkg/web"
	"github.com/paraph/paraph/services/inbox/internal/desk"
	"github.com/paraph/paraph/services/inbox/internal/entrance"
	"github.com/paraph/paraph/services/inbox/internal/pages"
)

func startWeb(ctx context.Context, d *desk.Desk) error {
	site, err := web.New(d.Host, lifecycle.ByInbox, pages.Assets)
	if err != nil {
		return err
	}
	entrance.Register(d.Host, site)
	pages.Register(d, site)
	return signin.Reconcile(ctx, d.Host)
}
