// Package entrance has the pages on which people sign in and out.
package entrance

//go:generate go tool templ generate -log-level warn

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/signin"
	"github.com/paraph/paraph/pkg/web"
)

var (
	errKey  = problem.New(problem.Unauthenticated, "That is not the key of a person whom Paraph knows. Check it, and try again.")
	errLink = problem.New(problem.Unauthenticated, "This link has expired, or was not copied whole.")
)

type entrance struct {
	*host.Host
	// provider is nil where people sign in with keys.
	provider *signin.Provider
	failures throttle
}

// Register serves /sign-in and /sign-out.
func Register(h *host.Host, site *web.Site) {
	e := &entrance{Host: h}
	site.HandleOpen("GET "+web.SignInPath, e.show)
	site.HandleOpen("GET "+web.LinkPath+"{secret}", e.showLink)
	site.HandleOpen("POST "+web.LinkPath+"{secret}", e.byLink)
	site.Handle("POST /sign-out", func(v *web.Visit) error {
		if err := v.SignOut(); err != nil {
			return err
		}
		return v.Redirect(web.SignInPath + "?out=true")
	})
	if h.Config.SignIn.OIDC == nil {
		site.HandleOpen("POST "+web.SignInPath, e.byKey)
		return
	}
	e.provider = signin.New(h, true)
	site.HandleOpen("GET "+beginPath, e.begin)
	site.HandleOpen("GET "+callbackPath, e.finish)
}

// A door is what the sign-in page shows.
type door struct {
	next, note, failure string
	// provider names the provider, and begin is the address that leads to it.
	provider, begin string
}

func (e *entrance) render(v *web.Visit, d door, status int) error {
	if o := e.Config.SignIn.OIDC; o != nil {
		d.provider = cmp.Or(o.Name, "your company account")
		// The provider comes back to the public address, so the flow's cookie must be set there.
		d.begin = e.Config.PublicURL + beginPath + "?" + url.Values{"next": {d.next}}.Encode()
	}
	return v.Render(web.Page{Title: "Sign in", Status: status}, signInPage(d))
}

func (e *entrance) show(v *web.Visit) error {
	query := v.URL.Query()
	d := door{next: ownPage(query.Get("next"))}
	switch {
	case v.Person != nil:
		return v.Redirect(d.next)
	case query.Has("lapsed"):
		d.note = "Your session had ended, so nothing was changed. Sign in, and try again."
	case query.Has("out"):
		d.note = "You are signed out."
	}
	return e.render(v, d, http.StatusOK)
}

// ownPage returns next if it is one of the pages for people who are signed in, and otherwise the inbox.
func ownPage(next string) string {
	u, err := url.Parse(next)
	if err != nil || u.Scheme != "" || u.Host != "" || u.Path != path.Clean(u.Path) ||
		!strings.HasPrefix(next, string(web.Inbox)) && !strings.HasPrefix(next, string(web.Oversight)) {
		return string(web.Inbox)
	}
	return u.RequestURI()
}

func (e *entrance) byKey(v *web.Visit) error {
	// A key that is copied from a file may bring a line break or a byte-order mark along.
	key := strings.TrimSpace(strings.TrimPrefix(v.PostForm.Get("key"), "\uFEFF"))
	person, err := e.Config.Callers.Authenticate(v.Context(), key)
	if err != nil || person.Kind != identity.Person {
		err = errKey
	}
	return e.enter(v, person, "key", v.PostForm.Get("next"), e.failures.judge(v.Client(), e.Bus.Now(), err))
}

func (e *entrance) linkHolder(v *web.Visit) (*identity.Caller, error) {
	if err := e.Bus.Sync(v.Context()); err != nil {
		return nil, err
	}
	var err error
	person := web.LinkHolder(e.Host, v.PathValue("secret"))
	if person == nil {
		err = errLink
	}
	return person, e.failures.judge(v.Client(), e.Bus.Now(), err)
}

func (e *entrance) showLink(v *web.Visit) error {
	person, err := e.linkHolder(v)
	if err != nil {
		return e.refuse(v, "", err)
	}
	return v.Render(web.Page{Title: "Sign in"}, linkPage(person))
}

func (e *entrance) byLink(v *web.Visit) error {
	person, err := e.linkHolder(v)
	return e.enter(v, person, "link", "", err)
}

// enter signs a person in, unless checking their credentials ended in err.
func (e *entrance) enter(v *web.Visit, person *identity.Caller, method, next string, err error) error {
	if err == nil {
		err = v.SignIn(person.ID, method)
	}
	if err != nil {
		return e.refuse(v, next, err)
	}
	return v.Redirect(ownPage(next))
}

func (e *entrance) refuse(v *web.Visit, next string, err error) error {
	p := v.Problem(e.Refused(v.Context(), api.Refusal{Service: lifecycle.ByInbox, Attempt: "sign_in"}, err))
	// 401 would promise an HTTP authentication scheme, which a form is not.
	return e.render(v, door{next: ownPage(next), failure: p.Detail}, max(p.Status, http.StatusForbidden))
}
