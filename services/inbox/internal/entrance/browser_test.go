//go:build browser

package entrance_test

import (
	"testing"

	"github.com/paraph/paraph/pkg/web/webtest"
)

func TestBrowserSignsInThroughTheProviderAndApproves(t *testing.T) {
	c := found(t)
	p, _ := refund(c.Server)
	c.provider.QueueUser(user("jane@example.com", "support"))
	webtest.NewTab(t).Open(p.URL).Inspect("provider").Go("Continue with Acme").Sees("jane@example.com").Go("Approve").Sees("Done.")
}
