package web

import (
	"bytes"
	"context"
	"math"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/problem"
)

// A Visit is one request for a page.
type Visit struct {
	*http.Request
	Writer http.ResponseWriter
	// Person is who is signed in, with the roles that they have now.
	Person *identity.Caller

	site *Site
}

type visitKey struct{}

// visitOf returns the visit that a component is rendered for.
func visitOf(ctx context.Context) *Visit { return ctx.Value(visitKey{}).(*Visit) }

// A Section is an entry of the navigation, named by its path.
type Section string

// The sections.
const (
	Inbox       Section = "/inbox"
	Decided     Section = "/inbox/decided"
	Substitutes Section = "/inbox/substitutes"
	Switch      Section = "/inbox/switch"
	Oversight   Section = "/oversight"
)

// Address returns a path with parameters, given as names and values in turn. The last value of a name counts, and an
// empty one leaves it out.
func Address[P ~string](path P, parameters ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(parameters, 2) {
		if query.Set(pair[0], pair[1]); pair[1] == "" {
			query.Del(pair[0])
		}
	}
	return (&url.URL{Path: string(path), RawQuery: query.Encode()}).String()
}

// A Page says how to frame some content.
type Page struct {
	Title   string
	Section Section
	// Status is 200 unless set.
	Status int
}

// Render answers with content inside the layout. Nothing is sent unless all of it renders.
func (v *Visit) Render(page Page, content templ.Component) error {
	var html bytes.Buffer
	if err := layout(v, page, content).Render(v.Context(), &html); err != nil {
		return err
	}
	v.Writer.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.Writer.Header().Set("Content-Length", strconv.Itoa(html.Len()))
	v.Writer.WriteHeader(max(page.Status, http.StatusOK))
	_, _ = html.WriteTo(v.Writer) // a browser that has gone needs no answer
	return nil
}

// Redirect sends the browser to another address. It returns nil, to end a Handler with.
func (v *Visit) Redirect(to string) error {
	http.Redirect(v.Writer, v.Request, to, http.StatusSeeOther)
	return nil
}

// Problem returns what may be shown of err, and logs any cause that may not.
func (v *Visit) Problem(err error) *problem.Problem {
	p := problem.From(err)
	if p.Status >= http.StatusInternalServerError && err.Error() != p.Detail && v.Context().Err() == nil {
		v.site.h.Log.ErrorContext(v.Context(), "page failed", "route", v.Pattern, "error", err)
	}
	if p.RetryAfter > 0 {
		v.Writer.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(p.RetryAfter.Seconds()))))
	}
	return p
}

func (v *Visit) fail(err error) {
	p := v.Problem(err)
	title := "That did not work"
	switch p.Code {
	case problem.NotFound:
		title = "There is nothing here"
	case problem.Forbidden:
		title = "This is not open to you"
	default:
	}
	if v.Render(Page{Title: title, Status: p.Status}, errorPage(title, p.Detail)) != nil {
		http.Error(v.Writer, p.Detail, p.Status)
	}
}

// private reports whether the browser's connection is encrypted, or never leaves its machine.
func (v *Visit) private() bool {
	proto, _, _ := strings.Cut(v.Header.Get("X-Forwarded-Proto"), ",")
	return v.TLS != nil || config.OnThisMachine((&url.URL{Host: v.Host}).Hostname()) || v.isProxy(v.peer()) && strings.EqualFold(proto, "https")
}

func (v *Visit) peer() netip.Addr {
	peer, _ := netip.ParseAddrPort(v.RemoteAddr)
	return peer.Addr().Unmap()
}

func (v *Visit) isProxy(address netip.Addr) bool {
	return slices.ContainsFunc(v.site.h.Config.SignIn.TrustedProxies, func(n config.Network) bool { return n.Contains(address) })
}

// Client returns the browser's address: the nearest one on the way that is not a trusted proxy's.
func (v *Visit) Client() netip.Addr {
	client := v.peer()
	for _, hop := range slices.Backward(strings.Split(strings.Join(v.Header.Values("X-Forwarded-For"), ","), ",")) {
		if host, _, err := net.SplitHostPort(strings.TrimSpace(hop)); err == nil {
			hop = host // some proxies add the port
		}
		address, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !v.isProxy(client) {
			break
		}
		client = address.Unmap()
	}
	return client
}
