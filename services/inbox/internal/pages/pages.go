// Package pages is the web inbox: a thin adapter over the desk, rendered on the server.
package pages

//go:generate go tool templ generate -log-level warn

import (
	"embed"
	"net/http"
	"strings"
	"time"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/web"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/inbox/internal/desk"
)

// Assets are the inbox's stylesheets and script.
//
//go:embed assets
var Assets embed.FS

// longPoll is how long a page's request for news waits. It is below the idle limits of common proxies.
const longPoll = 25 * time.Second

type pages struct{ *desk.Desk }

// Register serves the pages under /inbox.
func Register(d *desk.Desk, site *web.Site) {
	s := pages{d}
	site.HandleOpen("GET /{$}", func(v *web.Visit) error { return v.Redirect(string(web.Inbox)) })
	site.Handle("GET /inbox", s.queue)
	site.Handle("GET /inbox/{$}", s.queue)
	site.Handle("GET /inbox/next", s.next)
	site.Handle("GET /inbox/decided", s.decided)
	site.Handle("GET /inbox/substitutes", func(v *web.Visit) error { return s.substitutes(v, nil) })
	site.Handle("POST /inbox/substitutes", s.substitute)
	site.Handle("POST /inbox/substitutes/end", s.endSubstitution)
	site.Handle("GET /inbox/switch", func(v *web.Visit) error { return s.stopSwitch(v, nil, nil) }, lifecycle.Operator)
	site.Handle("POST /inbox/switch/stop", s.stop, lifecycle.Operator)
	site.Handle("POST /inbox/switch/resume", s.resume, lifecycle.Operator)
	site.Handle("GET /inbox/{id}", s.review)
	site.Handle("GET /inbox/{id}/live", s.watch)
	site.Handle("GET /inbox/{id}/edit", s.editForm)
	site.Handle("POST /inbox/{id}/edit", s.edit)
	site.Handle("POST /inbox/{id}/{command}", s.command)
}

func idOf(v *web.Visit) lifecycle.ID { return lifecycle.ID(strings.ToLower(v.PathValue("id"))) }

func pathOf(id lifecycle.ID) string { return wire.PageURL("", id) }

// opens reports whether a request puts a proposal before the person's eyes. A browser's guess at what they will open
// next is refused, so that it asks again if they do.
func opens(v *web.Visit) (bool, error) {
	if strings.HasPrefix(v.Header.Get("Sec-Purpose"), "prefetch") {
		return false, problem.New(problem.Unavailable, "This page is not loaded ahead of time. Open it again.")
	}
	return v.Method != http.MethodHead, nil
}

// failure returns the status and the words with which a form is shown again after err, which may be nil.
func failure(v *web.Visit, err error) (status int, text string) {
	if err == nil {
		return http.StatusOK, ""
	}
	p := v.Problem(err)
	return p.Status, p.Detail
}
