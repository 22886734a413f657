// Package web is what the inbox's and oversight's pages share: the layout, the assets, the security headers, the
// session check, and components that show other people's text as text.
package web

import (
	"context"
	"crypto/subtle"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
)

// SignInPath is where a stranger is sent. Its parameter "next" has the page that they asked for.
const SignInPath = "/sign-in"

// The largest forms. A person's may carry edited arguments, which a form's encoding makes several times as long.
const (
	strangersForm = 16 << 10
	personsForm   = 4 << 20
)

const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// A Site serves one service's pages.
type Site struct {
	h       *host.Host
	service lifecycle.Service
	assets  *assets
	origins *http.CrossOriginProtection
}

// New returns a service's site, and serves the assets under /<service>/assets/. own has the service's further
// assets, in any folder, or is nil. Every page loads the stylesheets and scripts among them.
func New(h *host.Host, service lifecycle.Service, own fs.FS) (*Site, error) {
	assets, err := loadAssets("/"+string(service)+"/assets/", own)
	if err != nil {
		return nil, err
	}
	for _, a := range assets.files {
		h.API.Handle("GET "+a.path, a)
	}
	s := &Site{h: h, service: service, assets: assets, origins: http.NewCrossOriginProtection()}
	return s, s.origins.AddTrustedOrigin(h.Config.PublicURL)
}

// A Handler answers a visit. An error that it returns becomes an error page.
type Handler func(*Visit) error

// Handle serves a page to people who are signed in and, if roles are given, hold one of them. A POST reaches the
// handler with its form parsed, and only if the form has the CSRF component.
func (s *Site) Handle(pattern string, handler Handler, roles ...lifecycle.Role) {
	s.HandleOpen(pattern, func(v *Visit) error {
		if v.Person == nil {
			return v.toSignIn()
		}
		err := api.Admit(v.Person, identity.Person, roles...)
		if err == nil && v.Method == http.MethodPost && subtle.ConstantTimeCompare([]byte(v.PostForm.Get(csrfField)), []byte(v.csrf())) != 1 {
			err = problem.New(problem.Forbidden, "This form is from an earlier sign-in, so nothing was changed. Open the page again.")
		}
		if err != nil {
			return s.h.Refused(v.Context(), api.Refusal{Service: s.service, By: v.Person.ID, Attempt: pattern}, err)
		}
		return handler(v)
	})
}

// HandleOpen serves a page to strangers too, for whom Visit.Person is nil. It refuses a POST from another site.
func (s *Site) HandleOpen(pattern string, handler Handler) {
	s.h.API.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		s.protect(w.Header())
		v := &Visit{Writer: w, site: s}
		v.Request = r.WithContext(context.WithValue(r.Context(), visitKey{}, v))
		err := v.admit()
		if err == nil {
			err = handler(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

func (s *Site) protect(header http.Header) {
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	if s.https() {
		header.Set("Strict-Transport-Security", "max-age=31536000")
	}
}

func (s *Site) https() bool { return strings.HasPrefix(s.h.Config.PublicURL, "https://") }

func (v *Visit) admit() (err error) {
	if !v.private() {
		return problem.New(problem.Forbidden, "Paraph shows its pages only over HTTPS. "+
			"The operator must set tls, or list the proxy under sign_in.trusted_proxies and have it send X-Forwarded-Proto.")
	}
	if v.site.origins.Check(v.Request) != nil {
		return problem.New(problem.Forbidden, "This form was sent from another site, so nothing was changed.")
	}
	if v.Person, err = v.signedIn(); err != nil || v.Method != http.MethodPost {
		return err
	}
	limit := int64(personsForm)
	if v.Person == nil {
		limit = strangersForm
	}
	v.Body = http.MaxBytesReader(v.Writer, v.Body, limit)
	err = v.ParseForm()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return problem.New(problem.TooLarge, "The form is larger than %d KiB, so nothing was changed.", limit>>10)
	}
	if err != nil {
		return problem.New(problem.Malformed, "The form did not arrive whole, so nothing was changed.")
	}
	return nil
}

// toSignIn sends a stranger to sign in, and from there back: after a POST, to the page that had the form.
func (v *Visit) toSignIn() error {
	query := url.Values{"next": {v.URL.RequestURI()}}
	if v.Method == http.MethodPost {
		query = url.Values{"lapsed": {"true"}}
		if from, err := url.Parse(v.Referer()); err == nil && from.Path != "" {
			query.Set("next", from.RequestURI())
		}
	}
	return v.Redirect(SignInPath + "?" + query.Encode())
}
