package target

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
)

const csrfHeader = "X-Csrf-Token"

// A session is a CSRF token and the cookies that it is bound to. Both are empty for a service that asks for none.
type session struct {
	token   string
	cookies []*http.Cookie
}

// sessions maps the path of a service to its *session.
type sessions struct{ sync.Map }

// doOData sends a write. SAP Gateway checks the CSRF token before the service sees the request, so the one answer
// that says the token was bad allows one more try.
func (t *webTarget) doOData(ctx context.Context, request *http.Request, run Run, values action.Values) Reply {
	if request.Method == http.MethodGet {
		return fromOData(t.writer.send(ctx, request)).Reply
	}
	_, template := run.request()
	service := serviceOf(template)
	var got answer
	for range 2 {
		current, why := t.session(ctx, service)
		if current == nil {
			return why
		}
		got = t.writer.send(ctx, current.apply(request), current.secrets()...)
		if got.Status != http.StatusForbidden || !strings.EqualFold(got.header.Get(csrfHeader), "Required") {
			break
		}
		t.sessions.CompareAndDelete(service, current)
	}
	if got = fromOData(got); got.Outcome == Done && run.Function != "" {
		return t.confirm(ctx, got, run.Lookup, values)
	}
	return got.Reply
}

// serviceOf returns the path of the service that a call addresses: all before the entity set or function.
func serviceOf(template string) string {
	if end := strings.IndexAny(template, "(?{"); end >= 0 {
		template = template[:end]
	}
	return escapeLiterals(template[:strings.LastIndex(template, "/")+1])
}

// session returns the service's session, or else why there is none.
func (t *webTarget) session(ctx context.Context, service string) (*session, Reply) {
	if known, ok := t.sessions.Load(service); ok {
		return known.(*session), Reply{}
	}
	request := t.writer.request(http.MethodGet, service, "", nil)
	request.Header.Set(csrfHeader, "Fetch")
	got := t.writer.send(ctx, request)
	fresh := &session{token: got.header.Get(csrfHeader), cookies: (&http.Response{Header: got.header}).Cookies()}
	// The token can come with an error, such as 404 for the service's root.
	if fresh.token == "" && (got.Outcome != Done && got.Outcome != Refused || got.Status == http.StatusUnauthorized) {
		return nil, Reply{Outcome: NotSent, Detail: "fetching a CSRF token: " + got.Detail, RetryAfter: got.RetryAfter}
	}
	t.sessions.Store(service, fresh)
	return fresh, Reply{}
}

// apply returns a copy of the request that carries the session.
func (s *session) apply(original *http.Request) *http.Request {
	request := rewound(original)
	if s.token != "" {
		request.Header.Set(csrfHeader, s.token)
	}
	for _, cookie := range s.cookies {
		request.AddCookie(cookie)
	}
	return request
}

func (s *session) secrets() []string {
	all := []string{s.token}
	for _, cookie := range s.cookies {
		if len(cookie.Value) >= distinctiveLength {
			all = append(all, cookie.Value)
		}
	}
	return all
}

// confirm judges a function import's 2xx, which may carry an error. Where there is a lookup, it has the last word
// on success.
func (t *webTarget) confirm(ctx context.Context, got answer, lookup *Lookup, values action.Values) Reply {
	reply := got.Reply
	failures, successes := messages(got.Body)
	switch {
	case len(failures) > 0:
		reply.Outcome, reply.Detail = Refused, "the function reported an error: "+strings.Join(failures, "; ")
		if successes > 0 {
			reply.Outcome = Uncertain
		}
	case lookup != nil:
		if _, found, err := t.find(ctx, lookup, values); err != nil {
			reply.Outcome, reply.Detail = Uncertain, "the function answered, but reading back failed: "+err.Error()
		} else if !found {
			reply.Outcome, reply.Detail = Uncertain, "the function reported no error, but reading back does not show the change"
		}
	case got.lost:
		reply.Outcome = Uncertain
	}
	return reply
}

// messages finds SAP's return messages, whatever they are wrapped in. Types E, A and X are errors, and S is success.
func messages(value jsontext.Value) (failures []string, successes int) {
	if kind, ok := action.Field(value, "MessageType"); ok {
		text, _ := action.Field(value, "Message")
		if slices.Contains([]string{"E", "A", "X"}, strings.ToUpper(action.Text(kind))) {
			return []string{action.Text(text)}, 0
		}
		return nil, count(strings.EqualFold(action.Text(kind), "S"))
	}
	for _, member := range action.Members(value) {
		more, n := messages(member)
		failures, successes = append(failures, more...), successes+n
	}
	return failures, successes
}
