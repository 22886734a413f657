// Package channels_test runs the real server against a real SMTP server, a Standard Webhooks receiver, and a stand-in
// for Slack.
package channels_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/app"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

const policy = `
roles:
  SUPPORT: {}
  LEAD: {includes: [SUPPORT]}
  FINANCE: {}
reasons: {reject: [DATA_WRONG, OTHER]}
actions:
  refund:
    title: Refund order {order}
    effect: &final {changes_system: true, leaves_company: true, reversible: false}
    approver: SUPPORT
    amount: {value: args.euros, currency: EUR}
    rules:
      - {above: 100 EUR, approver: LEAD, because: LARGE}
      - {above: 1000 EUR, approver: LEAD, retype: [amount], hide_advice: true, because: VERY_LARGE}
    run: {target: shop, post: "/refunds/{order}"}
  urgent:
    effect: *final
    approver: SUPPORT
    remind_every: 1h
    deadline: 90m
    at_deadline: escalate
    escalate_to: FINANCE
    run: {target: shop, post: /urgent}
  transfer:
    effect: *final
    approver: [SUPPORT, FINANCE]
    run: {target: shop, post: /transfers}
  pay:
    title: Pay {payee}
    args: {type: object, properties: {iban: {type: string}, payee: {type: string}, memo: {type: string}}}
    sensitive: [iban]
    effect: *final
    approver: SUPPORT
    facts: {account: {target: shop, get: "/accounts/{iban}"}}
    run: {target: shop, post: /payments}
  check:
    effect: *final
    approver: SUPPORT
    facts: {stock: {target: shop, get: "/stock/{size}"}}
    run: {target: shop, post: /checks}
  tag:
    effect: {changes_system: true, leaves_company: false, reversible: true}
    approver: SUPPORT
    undo: {kind: untag}
    run: {target: shop, post: /tags}
  untag:
    only_as_undo: true
    effect: {changes_system: true, leaves_company: false, reversible: true}
    approver: SUPPORT
    run: {target: shop, post: /untags}
  flaky:
    mode: act_and_report
    effect: {changes_system: true, leaves_company: false, reversible: false}
    approver: SUPPORT
    run: {target: shop, post: /hang-up}
  look:
    mode: allow
    run: {target: shop, get: /stock/1}
`

var people = map[string]string{"sam": "SUPPORT", "sue": "SUPPORT", "lea": "LEAD", "fin": "FINANCE"}

// shop repeats an account's number wherever a real system might, and loses the connection on one path.
func shop(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch path := r.URL.Path; path {
	case "/hang-up":
		panic(http.ErrAbortHandler)
	case "/payments":
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprintf(w, `{"error":"cannot pay","request":%s}`, body)
	case "/stock/large":
		fmt.Fprintf(w, `{"note":%q}`, strings.Repeat("x", 20_000))
	default:
		fmt.Fprintf(w, `{"read":%q}`, path)
	}
}

func setup(channels ...string) apptest.Setup {
	return apptest.Setup{Policy: policy, People: people, Target: shop, Config: "channels:\n" + strings.Join(channels, "\n")}
}

// A server keeps its log, which apptest does not.
type server struct {
	*apptest.Server
	t      *testing.T
	log    logBuffer
	offset atomic.Int64
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func start(t *testing.T, channels ...string) *server {
	t.Helper()
	s := &server{Server: apptest.Prepare(t, setup(channels...)), t: t}
	s.Restart()
	return s
}

// shutDown leaves checking the events against their schema to the end of the test.
func (s *server) shutDown() {
	if s.App != nil {
		s.Close()
		s.App = nil
	}
}

func (s *server) Restart() {
	s.t.Helper()
	s.shutDown()
	var err error
	s.App, err = app.Start(s.t.Context(), s.ConfigFile(), app.Options{
		Log:   slog.New(slog.NewTextHandler(io.MultiWriter(&s.log, s.t.Output()), &slog.HandlerOptions{Level: slog.LevelInfo})),
		Clock: func() time.Time { return time.Now().Add(time.Duration(s.offset.Load())) },
	})
	s.Must(err)
}

func (s *server) Advance(by time.Duration) {
	s.offset.Add(int64(by))
	s.Bus.ClockJumped()
}

// metric sums the series of a family that have all the label values.
func metric(s *apptest.Server, family string, labels ...string) (sum int) {
	families, err := s.Metrics.Gather()
	s.Must(err)
	for _, f := range families {
		for _, m := range f.GetMetric() {
			matches := 0
			for _, label := range m.GetLabel() {
				if slices.Contains(labels, label.GetValue()) {
					matches++
				}
			}
			if f.GetName() == family && matches == len(labels) {
				sum += int(m.GetGauge().GetValue() + m.GetCounter().GetValue())
			}
		}
	}
	return sum
}

func (s *server) awaitBacklog(n int) {
	s.t.Helper()
	apptest.Eventually(s.t, fmt.Sprint("the backlog is ", n), func() bool { return metric(s.Server, "paraph_channel_backlog") == n })
}

func (s *server) awaitOutcome(outcome string, n int) {
	s.t.Helper()
	apptest.Eventually(s.t, fmt.Sprint(n, " attempts are ", outcome), func() bool {
		return metric(s.Server, "paraph_channel_deliveries_total", outcome) >= n
	})
}

func (s *server) refund(order string, euros int) *wire.Proposal {
	s.t.Helper()
	return s.Propose("refund", fmt.Sprintf(`{"order":%q,"euros":%d}`, order, euros))
}

func (s *server) decide(person string, command wire.Command, p *wire.Proposal, answer wire.Answer) *wire.Proposal {
	s.t.Helper()
	after, err := s.Decide(person, command, p, answer)
	s.Must(err)
	return after
}

func (s *server) state(id lifecycle.ID) *lifecycle.Proposal {
	s.t.Helper()
	return s.AwaitState(id, func(*lifecycle.Proposal) bool { return true })
}

// drill plants a copy of a pending proposal as a drill, as the oversight service does.
func (s *server) drill(of lifecycle.ID) lifecycle.ID {
	p, id := s.state(of), lifecycle.NewID(time.Now())
	s.Must(s.Bus.Emit(s.t.Context(), lifecycle.ByOversight, id, &lifecycle.Planted{
		Version: lifecycle.NewVersion("test", p.Requester, *p.Content), Requester: p.Requester, Route: *p.Route,
		Trial: lifecycle.Trial{Kind: lifecycle.Drill, Of: of, Explanation: "The amount was ten times the order."},
	}))
	return id
}

// hold stops the shop, so that an approval stays unused until it is lifted.
func (s *server) hold(kind action.Kind) {
	s.Must(s.Call(apptest.Admin, http.MethodPost, "/v1/switch/stop", wire.Switch{Scope: lifecycle.Scope{Kind: kind}, Reason: "test"}, nil))
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantNotIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(strings.ToLower(text), strings.ToLower(part)) {
			t.Errorf("%q shows in:\n%.3000s", part, text)
		}
	}
}

func wantProblem(t *testing.T, err error, code problem.Code, part string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %s with %q", err, code, part)
	}
}

// A tray collects what a stand-in has received.
type tray[T any] struct {
	t     *testing.T
	mu    sync.Mutex
	items []T
}

func (r *tray[T]) add(item T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items = append(r.items, item)
}

func (r *tray[T]) all() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.items)
}

func (r *tray[T]) where(match func(T) bool) []T {
	return slices.DeleteFunc(r.all(), func(item T) bool { return !match(item) })
}

// await returns the last item that matches, once there is one.
func (r *tray[T]) await(what string, match func(T) bool) T {
	r.t.Helper()
	var found []T
	apptest.Eventually(r.t, what, func() bool {
		found = r.where(match)
		return len(found) > 0
	})
	return found[len(found)-1]
}
