// Package policy_test tries the policy language and the review lifecycle on the real server.
package policy_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

// A server is a running Paraph whose target answers from a table.
type server struct {
	*apptest.Server
	t testing.TB
	// answers has a body or an http.HandlerFunc for each "METHOD /path". Any other read is not found, and any other
	// call succeeds.
	answers sync.Map
}

func start(t testing.TB, setup apptest.Setup) *server {
	t.Helper()
	s := &server{t: t}
	setup.Target = func(w http.ResponseWriter, r *http.Request) {
		switch answer, _ := s.answers.Load(r.Method + " " + r.URL.Path); answer := answer.(type) {
		case string:
			_, _ = io.WriteString(w, answer)
		case http.HandlerFunc:
			answer(w, r)
		default:
			if r.Method == http.MethodGet {
				http.NotFound(w, r)
			} else {
				_, _ = io.WriteString(w, `{"id":"R1"}`)
			}
		}
	}
	s.Server = apptest.Start(t, setup)
	return s
}

func read(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// example returns an example's own files, with the test's ports, keys and target, and with its agent as apptest.Agent.
// changes are pairs of old and new text for its config.
func example(t testing.TB, name string, changes ...string) apptest.Setup {
	t.Helper()
	config := read(t, "../../examples", name, "paraph.yaml")
	changes = append(changes, "127.0.0.1:8480", "127.0.0.1:0", "http://127.0.0.1:9000", "TARGET_URL")
	for _, match := range regexp.MustCompile(`id: (\S+)`).FindAllStringSubmatch(config, -1) {
		id := match[1]
		if strings.HasSuffix(id, "-agent") {
			id = apptest.Agent
		}
		changes = append(changes, match[0]+"\n", "id: "+id+"\n", identity.Hash("example-"+match[1]).String(), "KEY_SHA256("+id+")")
	}
	if config = strings.NewReplacer(changes...).Replace(config); strings.Count(config, "://") != 0 {
		t.Fatalf("the example has a target that the test does not replace:\n%s", config)
	}
	return apptest.Setup{Config: config, Policy: read(t, "../../examples", name, "policy.yaml")}
}

func (s *server) serve(path, body string) { s.answers.Store("GET "+path, body) }

// bundle reads actions written as `kind {"args":1}`.
func bundle(written ...string) (actions []action.Action) {
	for _, one := range written {
		kind, args, _ := strings.Cut(one, " ")
		actions = append(actions, action.Action{Kind: action.Kind(kind), Args: jsontext.Value(args)})
	}
	return actions
}

func (s *server) send(request wire.Request) *wire.Proposal {
	s.t.Helper()
	p, err := s.Submit(apptest.Agent, request)
	s.Must(err)
	return p
}

func (s *server) propose(written ...string) *wire.Proposal {
	s.t.Helper()
	return s.send(wire.Request{Actions: bundle(written...)})
}

// routed checks a proposal's route, written as "mode [roles] [codes]".
func (s *server) routed(p *wire.Proposal, want string) *wire.Proposal {
	s.t.Helper()
	var codes []string
	for _, reason := range p.Because {
		codes = append(codes, reason.Code)
	}
	roles := p.Roles
	if p.Mode == lifecycle.Deny {
		roles = nil
	}
	if got := fmt.Sprint(p.Mode, " ", roles, " ", codes); got != want {
		s.t.Fatalf("%s is routed as %s %v, want %s", p.Title, got, p.Because, want)
	}
	return p
}

func (s *server) do(person string, command wire.Command, p *wire.Proposal, answer wire.Answer) *wire.Proposal {
	s.t.Helper()
	after, err := s.Decide(person, command, p, answer)
	s.Must(err)
	return after
}

func (s *server) refuses(code problem.Code, person string, command wire.Command, p *wire.Proposal, answer wire.Answer) {
	s.t.Helper()
	if _, err := s.Decide(person, command, p, answer); !errors.Is(err, code) {
		s.t.Fatalf("%s by %s: got %v, want %s", command, person, err, code)
	}
}

func (s *server) is(p *wire.Proposal, want lifecycle.Status) *wire.Proposal {
	s.t.Helper()
	if p.Status != want {
		s.t.Fatalf("%s is %s, want %s: %+v", p.Title, p.Status, want, p)
	}
	return p
}

func (s *server) runs(p *wire.Proposal) *wire.Proposal {
	s.t.Helper()
	return s.Await(p.ID, lifecycle.StatusExecuted)
}

// comesBack waits until the proposal waits for a person at a later revision.
func (s *server) comesBack(p *wire.Proposal) *wire.Proposal {
	s.t.Helper()
	s.AwaitState(p.ID, func(now *lifecycle.Proposal) bool {
		return now.Status == lifecycle.StatusPending && now.Revision > p.Revision
	})
	return s.Await(p.ID, lifecycle.StatusPending)
}

// called checks every call that the target has had, each written as "/path body".
func (s *server) called(want ...string) {
	s.t.Helper()
	var got []string
	for _, call := range s.Target.Calls() {
		got = append(got, call.Path+" "+call.Body)
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		s.t.Fatalf("the target got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// holdFact makes the next read of a fact wait, and returns a function that lets it go on with an answer. It keeps the
// executor at its checks, between an approval and the call.
func (s *server) holdFact(path string) (answer func(body string)) {
	released := make(chan struct{})
	var body string
	s.answers.Store("GET "+path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
			_, _ = io.WriteString(w, body)
		case <-r.Context().Done():
		}
	}))
	return func(with string) {
		body = with
		close(released)
	}
}

func editTo(args string) wire.Answer { return wire.Answer{Args: jsontext.Value(args)} }

var (
	yes = wire.Answer{}
	no  = wire.Answer{Reason: "OTHER", Comment: "Not this time."}
)
