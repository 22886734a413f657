package web

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// LinkPath is the path of a sign-in link, up to its secret.
const LinkPath = SignInPath + "/link/"

// links holds the id of a person under the hash of each link's secret.
var links = lifecycle.Note[string]{By: lifecycle.ByInbox, Topic: "sign-in-link"}

// SignInLink returns an address at which anyone can sign in as a person, as often as they like, until life is over.
// Opening it only shows a button. The process must run the inbox.
func SignInLink(ctx context.Context, h *host.Host, person string, life time.Duration) (string, error) {
	secret := rand.Text()
	return h.Config.PublicURL + LinkPath + secret, h.Bus.Do(ctx, lifecycle.ByInbox, func(tx *lifecycle.Tx) error {
		return links.Put(tx, "", derive("link", secret), person, tx.Now.Add(life))
	})
}

// LinkHolder returns the person for whom a link's secret stands, or nil.
func LinkHolder(h *host.Host, secret string) (person *identity.Caller) {
	now := h.Bus.Now()
	h.Bus.View(func(v lifecycle.View) {
		if id, ok := links.Get(v, derive("link", secret), now); ok {
			person = h.Config.Callers.Person(v, id, now)
		}
	})
	return person
}
