package cluster_test

import (
	"net/http"
	"testing"

	"github.com/paraph/paraph/internal/cluster/clustertest"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/web/webtest"
)

func TestASessionHoldsAndEndsInEveryProcess(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, setup).Provision()
	c.Run(lifecycle.ByPolicy)
	first, second, oversight := c.Run(lifecycle.ByInbox), c.Run(lifecycle.ByInbox), c.Run(lifecycle.ByOversight)

	// Cookies do not tell ports apart, so one client stands for a browser behind an ingress.
	admin := webtest.SignIn(t, first.URL, apptest.Key(apptest.Admin))
	admin.Get(oversight.URL+"/oversight").Expect(http.StatusOK, "Sign out")
	inbox := admin.Get(second.URL+"/inbox").Expect(http.StatusOK, "Sign out")
	cookies := admin.HTTP.Jar.Cookies(inbox.URL)
	inbox.Submit("/sign-out", nil)

	admin.HTTP.Jar.SetCookies(inbox.URL, cookies)
	admin.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	admin.Get(first.URL + "/inbox").Expect(http.StatusSeeOther)
	admin.Get(oversight.URL + "/oversight").Expect(http.StatusSeeOther)
}
