package target

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A client sends requests to one URL under one set of credentials.
type client struct {
	config    Config
	access    Access
	base      *url.URL
	header    http.Header
	secrets   secrets
	bearer    *bearer
	transport *http.Transport
}

func newClient(config Config, credentials *Credentials, dir string, access Access) (*client, error) {
	credentials = cmp.Or(credentials, &Credentials{})
	if err := credentials.checkValues(); err != nil {
		return nil, err
	}
	secure, err := loadTLS(config.CAFile, credentials.Certificate, dir)
	if err != nil {
		return nil, err
	}
	_, address := config.address()
	base, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	defaults := map[string]string{"Accept": "application/json", "User-Agent": "paraph"}
	c := &client{
		config: config, access: access, base: base, secrets: credentials.secrets(),
		header:    headerOf(defaults, config.Headers, credentials.Headers),
		transport: newTransport(secure, config.MaxCalls(), access),
	}
	if credentials.Basic != nil {
		c.header.Set("Authorization", "Basic "+credentials.Basic.encoded())
	}
	if credentials.OAuth != nil {
		c.bearer = newBearer(credentials.OAuth, c.transport)
	}
	return c, nil
}

// request builds a request for an escaped path and query below the target's URL.
func (c *client) request(method, path, query string, body []byte) *http.Request {
	address := *c.base
	address.RawPath = strings.TrimSuffix(c.base.EscapedPath(), "/") + path
	address.Path, _ = url.PathUnescape(address.RawPath)
	if query != "" {
		address.RawQuery = strings.TrimSuffix(query+"&"+c.base.RawQuery, "&")
	}
	request := &http.Request{Method: method, URL: &address, Header: make(http.Header, len(c.header)+4)}
	if len(body) > 0 {
		request.Header["Content-Type"] = []string{"application/json"}
		request.ContentLength = int64(len(body))
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
	}
	maps.Copy(request.Header, c.header)
	return request
}

// An answer is a reply with the headers that came with it.
type answer struct {
	Reply
	header http.Header
	// lost reports that there was a body, which could not be kept.
	lost bool
}

// send makes an exchange. A 401 to an OAuth token turns the request away unread, so it goes once more, with a new
// token. The answer has none of the client's secrets, nor of the further ones given.
func (c *client) send(ctx context.Context, request *http.Request, further ...string) answer {
	got := c.exchange(ctx, request, further)
	if got.Status == http.StatusUnauthorized && c.bearer != nil {
		return c.exchange(ctx, rewound(request), further)
	}
	return got
}

// rewound returns a copy of a request, with its body unread.
func rewound(original *http.Request) *http.Request {
	request := original.Clone(original.Context())
	if request.GetBody != nil {
		request.Body, _ = request.GetBody()
	}
	return request
}

// exchange follows no redirect. With Write access it lets the request out at most once.
func (c *client) exchange(ctx context.Context, request *http.Request, further []string) answer {
	secret, reject, err := c.authorize(ctx, request.Header)
	if len(further) > 0 {
		secret = secret.with(further...)
	}
	if err != nil {
		return answer{Reply: Reply{Outcome: NotSent, Detail: secret.hide(err.Error())}}
	}
	var try attempt
	if c.access == Write {
		ctx = try.watch(ctx)
		defer try.cancel(nil)
	}
	response, err := c.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return answer{Reply: failure(try.sent(), err, secret)}
	}
	defer response.Body.Close()
	got := c.read(response, secret)
	if got.Status == http.StatusUnauthorized && reject != nil {
		reject()
	}
	return got
}

// authorize adds the OAuth token, if the client uses one. Then reject makes the next request fetch another.
func (c *client) authorize(ctx context.Context, header http.Header) (all secrets, reject func(), err error) {
	if c.bearer == nil {
		return c.secrets, nil, nil
	}
	token, err := c.bearer.token(ctx)
	if err != nil {
		return c.secrets, nil, err
	}
	header.Set("Authorization", "Bearer "+token.AccessToken)
	return c.secrets.with(token.AccessToken), func() { c.bearer.drop(token) }, nil
}

func failure(sent bool, err error, secret secrets) Reply {
	reply := Reply{Outcome: NotSent, Detail: secret.hide(describe(err))}
	if sent {
		reply.Outcome = Uncertain
	}
	return reply
}

func describe(err error) string {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "the target did not answer in time"
	case errors.Is(err, io.EOF):
		return errDropped.Error()
	}
	return err.Error()
}

// read takes the outcome from the status alone: a body that is too large or breaks off does not undo a 2xx.
func (c *client) read(response *http.Response, secret secrets) answer {
	status, limit := response.StatusCode, c.config.MaxResponse()
	got := answer{Reply: Reply{Outcome: outcomeOf(status), Status: status}, header: response.Header}
	data, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if err == nil && len(data) <= limit {
		got.Body = secret.json(data)
	}
	var loss string
	if err != nil {
		loss = ", but its body broke off: " + secret.hide(describe(err))
	} else if max(len(data), len(got.Body)) > limit {
		got.Body, loss = nil, fmt.Sprintf(", but its body is over max_response_bytes (%d) and was not kept", limit)
	}
	if got.lost = loss != ""; got.lost || got.Outcome != Done {
		got.Detail = strings.TrimSpace(fmt.Sprintf("the target answered %d %s", status, http.StatusText(status))) + loss
		got.RetryAfter = retryAfter(response.Header.Get("Retry-After"), time.Now())
	}
	if status/100 == 3 {
		got.Detail += "; Paraph follows no redirect"
	}
	return got
}

// known returns the client's secrets, with the OAuth token that it holds now.
func (c *client) known() secrets {
	if c.bearer != nil {
		if token := c.bearer.current.Load(); token != nil {
			return c.secrets.with(token.AccessToken)
		}
	}
	return c.secrets
}
