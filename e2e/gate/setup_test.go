// Package gate_test follows proposals through the real server, from the HTTP door to the target.
package gate_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/app/apptest"
	lc "github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

const policy = `
roles:
  CLERK: {}
  LEAD: {includes: [CLERK]}
reasons:
  reject: [DATA_WRONG, OTHER]
  undo: [NOT_NEEDED, OTHER]
actions:
  pay:
    effect: &final {changes_system: true, leaves_company: true, reversible: false}
    approver: CLERK
    deadline: 1h
    at_deadline: expire
    run: {target: shop, post: "/pay/{id}"}
  pay_once:
    effect: *final
    approver: CLERK
    run: {target: shop, post: "/once/{id}", deduplicates: true}
  pay_checked:
    effect: *final
    approver: CLERK
    run: {target: shop, post: "/checked/{id}", lookup: {get: "/operations/{operation}"}}
  release:
    effect: *final
    approver: CLERK
    facts:
      credit: {target: shop, get: /credit, fields: [limit, exposure], volatile: [exposure]}
    rules:
      - {when: facts.credit.exposure > facts.credit.limit, approver: LEAD, because: OVER_LIMIT}
    run: {target: shop, post: "/release/{id}"}
  assign:
    effect: {changes_system: true, leaves_company: false, reversible: true}
    approver: CLERK
    undo_within: 1h
    run: {target: shop, post: "/assign/{id}"}
    undo: {kind: unassign, args: {id: "{id}"}}
  unassign:
    only_as_undo: true
    run: {target: shop, post: "/unassign/{id}"}
  read:
    mode: allow
    run: {target: shop, get: "/read/{id}"}
  remote:
    effect: *final
    approver: CLERK
    run: {target: other, post: "/remote/{id}"}
  local:
    effect: *final
    approver: CLERK
    run: {target: tools}
`

const targets = `
targets:
  shop: {http: {url: TARGET_URL}}
  other: {http: {url: TARGET_URL}, concurrency: 2}
  tools: {worker: {key_sha256: KEY_SHA256(worker)}}
`

// A gate is a server whose target a test can change while it runs.
type gate struct {
	*apptest.Server
	t       *testing.T
	handler atomic.Pointer[http.HandlerFunc]
}

func prepare(t *testing.T, config string) *gate {
	t.Parallel()
	g := &gate{t: t}
	g.answer(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ok":true}`) })
	g.Server = apptest.Prepare(t, apptest.Setup{
		Policy: policy, Config: config, People: map[string]string{"clerk": "CLERK", "lead": "LEAD"}, Agents: []string{"second"},
		Target: func(w http.ResponseWriter, r *http.Request) { (*g.handler.Load())(w, r) },
	})
	return g
}

func start(t *testing.T) *gate {
	g := prepare(t, targets)
	g.Restart()
	return g
}

func (g *gate) answer(handler http.HandlerFunc) { g.handler.Store(&handler) }

// serve answers GETs of a path with a body, and everything else with success.
func (g *gate) serve(path, body string) {
	g.answer(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == path {
			fmt.Fprint(w, body)
		} else {
			fmt.Fprint(w, `{"ok":true}`)
		}
	})
}

// hang has calls under a prefix wait until release, and signals each arrival.
func (g *gate) hang(prefix string) (arrived chan struct{}, release func()) {
	arrived, released := make(chan struct{}, 100), make(chan struct{})
	g.answer(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, prefix) {
			arrived <- struct{}{}
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
		fmt.Fprint(w, `{"ok":true}`)
	})
	return arrived, func() { close(released) }
}

func drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func (g *gate) run(kind action.Kind, id string) *wire.Proposal {
	g.t.Helper()
	return g.Approve("clerk", g.Propose(kind, `{"id":"`+id+`"}`))
}

// bundle proposes actions with the ids a, b, c and so on.
func (g *gate) bundle(kinds ...action.Kind) *wire.Proposal {
	g.t.Helper()
	var request wire.Request
	for i, kind := range kinds {
		request.Actions = append(request.Actions, action.Action{Kind: kind, Args: jsontext.Value(`{"id":"` + string(rune('a'+i)) + `"}`)})
	}
	p, err := g.Submit(apptest.Agent, request)
	g.Must(err)
	return p
}

func (g *gate) stop(scope lc.Scope) *wire.Stops {
	g.t.Helper()
	stops := &wire.Stops{}
	g.Must(g.Call(apptest.Admin, http.MethodPost, "/v1/switch/stop", wire.Switch{Scope: scope, Reason: "test"}, stops))
	return stops
}

func (g *gate) resume(scope lc.Scope) {
	g.t.Helper()
	g.Must(g.Call(apptest.Admin, http.MethodPost, "/v1/switch/resume", wire.Switch{Scope: scope}, nil))
}

// held returns a proposal that is approved and cannot start until everything is resumed.
func (g *gate) held(kind action.Kind, id string) *wire.Proposal {
	g.t.Helper()
	p := g.Propose(kind, `{"id":"`+id+`"}`)
	g.stop(lc.Scope{})
	return g.Approve("clerk", p)
}

// backInTheInbox waits until the executor has turned an approval back with this code.
func (g *gate) backInTheInbox(id lc.ID, code string) *wire.Packet {
	g.t.Helper()
	p := g.AwaitState(id, func(p *lc.Proposal) bool { return p.Status == lc.StatusPending && p.Notice != nil })
	if p.Notice.Code != code {
		g.t.Fatalf("notice %+v, want %s", p.Notice, code)
	}
	return g.Packet("lead", id)
}

// called fails unless the target got exactly these writes, in order.
func (g *gate) called(paths ...string) {
	g.t.Helper()
	var got []string
	for _, call := range g.Target.Calls() {
		got = append(got, call.Path)
	}
	if strings.Join(got, " ") != strings.Join(paths, " ") {
		g.t.Errorf("the target got %q, want %q", got, paths)
	}
}

func (g *gate) refused(code problem.Code) func(*wire.Proposal, error) {
	return func(_ *wire.Proposal, err error) {
		g.t.Helper()
		if !errors.Is(err, code) {
			g.t.Errorf("got %v, want %s", err, code)
		}
	}
}
