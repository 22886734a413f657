// Package webtest visits Paraph's pages in tests: with a plain HTTP client, or under the tag browser with Chromium.
package webtest

import (
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/paraph/paraph/pkg/web"
)

// A Client keeps cookies and follows redirects, as a browser without scripts would.
type Client struct {
	HTTP *http.Client
	// URL is the server's. Header is sent with every request.
	URL    string
	Header http.Header

	t testing.TB
}

// NewClient returns a stranger.
func NewClient(t testing.TB, serverURL string) *Client {
	jar, _ := cookiejar.New(nil) // it cannot fail without options
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return &Client{HTTP: &http.Client{Jar: jar, Transport: transport}, URL: serverURL, Header: http.Header{}, t: t}
}

// SignIn returns a client that has signed in with a key.
func SignIn(t testing.TB, serverURL, key string) *Client {
	t.Helper()
	c := NewClient(t, serverURL)
	c.Post(web.SignInPath, url.Values{"key": {key}}).Expect(http.StatusOK, "Sign out")
	return c
}

// Get fetches a path, or a whole URL.
func (c *Client) Get(path string) *Page {
	c.t.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// Post sends exactly this form.
func (c *Client) Post(path string, form url.Values) *Page {
	c.t.Helper()
	return c.Do(http.MethodPost, path, form)
}

// Do makes a request, and returns the page at which it ends.
func (c *Client) Do(method, path string, form url.Values) *Page {
	c.t.Helper()
	if strings.HasPrefix(path, "/") {
		path = c.URL + path
	}
	request := must(http.NewRequestWithContext(c.t.Context(), method, path, strings.NewReader(form.Encode())))
	request.Header, request.Host = c.Header.Clone(), c.Header.Get("Host")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.HTTP.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	source := string(must(io.ReadAll(response.Body)))
	return &Page{
		Status: response.StatusCode, Header: response.Header, URL: response.Request.URL, HTML: source,
		root: must(html.Parse(strings.NewReader(source))), client: c,
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A Page is an answer.
type Page struct {
	Status int
	Header http.Header
	URL    *url.URL
	HTML   string

	root   *html.Node
	client *Client
}

// Text returns the page's text, with single spaces.
func (p *Page) Text() string { return strings.Join(strings.Fields(textOf(p.root)), " ") }

func textOf(n *html.Node) string {
	var text strings.Builder
	for child := range n.Descendants() {
		if child.Type == html.TextNode {
			text.WriteString(child.Data)
		} else if child.DataAtom != atom.Bdi && child.DataAtom != atom.Mark && child.DataAtom != atom.Span {
			text.WriteByte(' ')
		}
	}
	return text.String()
}

// Expect fails the test unless the page has this status and each of the texts.
func (p *Page) Expect(status int, texts ...string) *Page {
	p.client.t.Helper()
	have := p.Text()
	if p.Status != status {
		p.client.t.Fatalf("%s has status %d, want %d: %.3000s", p.URL, p.Status, status, have)
	}
	for _, text := range texts {
		if !strings.Contains(have, text) {
			p.client.t.Fatalf("%s lacks %.200q: %.3000s", p.URL, text, have)
		}
	}
	return p
}

// Lacks fails the test if any of the texts is in the page, or in its source.
func (p *Page) Lacks(texts ...string) *Page {
	p.client.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.Text(), text) || strings.Contains(p.HTML, text) {
			p.client.t.Fatalf("%s has %q: %.3000s", p.URL, text, p.Text())
		}
	}
	return p
}

func attribute(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

// Attribute returns the value of the first attribute with this name, or "".
func (p *Page) Attribute(name string) string {
	for n := range p.root.Descendants() {
		if value, ok := attribute(n, name); ok {
			return value
		}
	}
	return ""
}

// Follow opens the first link that has this text.
func (p *Page) Follow(text string) *Page {
	p.client.t.Helper()
	for n := range p.root.Descendants() {
		if href, ok := attribute(n, "href"); ok && n.DataAtom == atom.A && strings.Contains(textOf(n), text) {
			return p.client.Get(must(p.URL.Parse(href)).String())
		}
	}
	p.client.t.Fatalf("%s has no link %q: %.3000s", p.URL, text, p.Text())
	return nil
}

// Submit sends the first form whose action ends in this way. changes replace its fields, by name or by label.
func (p *Page) Submit(action string, changes url.Values) *Page {
	p.client.t.Helper()
	for n := range p.root.Descendants() {
		if target, _ := attribute(n, "action"); n.DataAtom == atom.Form && strings.HasSuffix(target, action) {
			return p.client.Post(must(p.URL.Parse(target)).String(), filled(n, maps.Clone(changes)))
		}
	}
	p.client.t.Fatalf("%s has no form for %q: %.3000s", p.URL, action, p.Text())
	return nil
}

func filled(form *html.Node, changes url.Values) url.Values {
	values := url.Values{}
	for n := range form.Descendants() {
		name, named := attribute(n, "name")
		if kind, _ := attribute(n, "type"); !named || n.DataAtom == atom.Button || kind == "radio" {
			continue
		}
		label := strings.TrimSpace(textOf(n.Parent.FirstChild))
		if n.Parent.DataAtom == atom.Label && changes.Has(label) {
			changes[name] = changes[label]
			delete(changes, label)
		}
		values.Add(name, valueOf(n))
	}
	maps.Copy(values, changes)
	return values
}

func valueOf(field *html.Node) string {
	if field.DataAtom == atom.Textarea {
		return strings.ReplaceAll(textOf(field), "\n", "\r\n")
	}
	chosen := field
	for option := range field.ChildNodes() {
		if _, selected := attribute(option, "selected"); option.DataAtom == atom.Option && (selected || chosen == field) {
			chosen = option
		}
	}
	value, _ := attribute(chosen, "value")
	return value
}
