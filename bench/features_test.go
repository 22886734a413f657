// Package bench times whole lifecycles through HTTP and the command line. The other interfaces have their benchmarks
// beside their tests, and ./run runs them all.
package bench_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/paraph/paraph/bench/load"
	"github.com/paraph/paraph/e2e/binary"
	"github.com/paraph/paraph/internal/cluster/clustertest"
	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

var setup = apptest.Setup{Policy: load.Policy, People: map[string]string{"manager": "MANAGER"}}

var orders atomic.Int64

func refund(note string) action.Action {
	return action.Action{Kind: "refund", Args: fmt.Appendf(nil, `{"order":"R%d","amount_cents":18400,"note":%q}`, orders.Add(1), note)}
}

var shapes = []struct {
	name             string
	actions, noteLen int
}{{"small", 1, 500}, {"40KB", 1, 40 << 10}, {"400KB", 1, 400 << 10}, {"5 actions", 5, 100}, {"50 actions", 50, 100}}

func request(actions, noteLen int) (r wire.Request) {
	for range actions {
		r.Actions = append(r.Actions, refund(strings.Repeat("n", noteLen)))
	}
	return r
}

// lifecycleOn proposes at one server, approves at another, and waits for the result.
func lifecycleOn(agents, people *apptest.Server, r wire.Request) error {
	p := &wire.Proposal{}
	if err := agents.Call(apptest.Agent, http.MethodPost, "/v1/proposals", r, p); err != nil {
		return err
	}
	if _, err := people.Decide("manager", wire.Approve, p, wire.Answer{}); err != nil {
		return err
	}
	if err := agents.Call(apptest.Agent, http.MethodGet, "/v1/proposals/"+string(p.ID)+"?wait=1m", nil, p); err != nil || p.Status == lifecycle.StatusExecuted {
		return err
	}
	return fmt.Errorf("proposal %s is %s", p.ID, p.Status)
}

func BenchmarkHTTP(b *testing.B) {
	for _, place := range []struct {
		name  string
		start func(*testing.B) (agents, people *apptest.Server)
	}{
		{"embedded", func(b *testing.B) (*apptest.Server, *apptest.Server) {
			s := apptest.Start(b, setup)
			return s, s
		}},
		{"cluster", func(b *testing.B) (*apptest.Server, *apptest.Server) {
			c := clustertest.Start(b, setup).Provision()
			for _, service := range []lifecycle.Service{lifecycle.ByPolicy, lifecycle.ByExecutor, lifecycle.ByAudit} {
				c.Run(service)
			}
			return c.Run(lifecycle.ByProposal), c.Run(lifecycle.ByInbox)
		}},
	} {
		b.Run(place.name, func(b *testing.B) {
			agents, people := place.start(b)
			run := func(name string, clients, actions, noteLen int) {
				b.Run(name, func(b *testing.B) {
					var group errgroup.Group
					group.SetLimit(clients)
					for range b.N {
						group.Go(func() error { return lifecycleOn(agents, people, request(actions, noteLen)) })
					}
					if err := group.Wait(); err != nil {
						b.Fatal(err)
					}
				})
			}
			for _, shape := range shapes {
				run(shape.name, 1, shape.actions, shape.noteLen)
			}
			run("small, 256 clients", 256, 1, 500)
		})
	}
}

// BenchmarkCLI times the three commands of a lifecycle, each a new process.
func BenchmarkCLI(b *testing.B) {
	s, path := apptest.Start(b, setup), binary.Path(b)
	paraph := func(b *testing.B, caller string, in []byte, args ...string) (p wire.Proposal) {
		command := exec.Command(path, append(args, "--json")...)
		command.Env, command.Stdin = append(os.Environ(), "PARAPH_URL="+s.URL, "PARAPH_KEY="+apptest.Key(caller)), strings.NewReader(string(in))
		out, err := command.Output()
		if err != nil || json.Unmarshal(out, &p) != nil {
			b.Fatalf("%v: %v: %s", args, err, out)
		}
		return p
	}
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			for b.Loop() {
				body, _ := json.Marshal(request(shape.actions, shape.noteLen))
				p := paraph(b, apptest.Agent, body, "propose", "-")
				paraph(b, "manager", nil, "approve", string(p.ID), "--digest", string(p.Digest), "--revision", "1")
				if p = paraph(b, apptest.Agent, nil, "status", string(p.ID), "--wait", "1m"); p.Status != lifecycle.StatusExecuted {
					b.Fatal(p.Status)
				}
			}
		})
	}
}
