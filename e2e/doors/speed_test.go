package doors_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/client"
	"github.com/paraph/paraph/pkg/wire"
)

// median times each run of each step, taking turns so that noise hits all alike.
func median(b *testing.B, steps ...func()) (medians []float64) {
	took := make([][]time.Duration, len(steps))
	for b.Loop() {
		for i, step := range steps {
			began := time.Now()
			step()
			took[i] = append(took[i], time.Since(began))
		}
	}
	for _, times := range took {
		slices.Sort(times)
		medians = append(medians, times[len(times)/2].Seconds()*1000)
	}
	return medians
}

// BenchmarkAllowedCall compares a read through the gateway, with its events synced, to the same read made directly.
func BenchmarkAllowedCall(b *testing.B) {
	n := startNotes(b)
	s := apptest.Start(b, n.setup("0s"))
	direct, gated := dial(b, n.url, ""), dial(b, s.URL+"/mcp", apptest.Agent)
	probe, err := os.Create(filepath.Join(s.Dir, "probe"))
	s.Must(err)
	defer probe.Close()
	medians := median(b,
		func() { direct.call("read", `{"id":1}`).succeeds() },
		func() { gated.call("read_note", `{"id":1}`).succeeds() },
		func() {
			_, err := probe.WriteString("x")
			s.Must(cmp.Or(err, probe.Sync()))
		})
	b.ReportMetric(medians[0], "direct-ms")
	b.ReportMetric(medians[1]-medians[0], "added-ms")
	b.ReportMetric(medians[2], "sync-ms")
}

// BenchmarkPropose times one proposal through each door, until it is on disk and routed.
func BenchmarkPropose(b *testing.B) {
	doors := []struct {
		name string
		open func(*testing.B, *apptest.Server) func(id, args string)
	}{
		{"client", func(b *testing.B, s *apptest.Server) func(id, args string) {
			agent := s.Client(apptest.Agent)
			return func(id, args string) {
				_, err := agent.Propose(b.Context(), id, client.Request{Kind: "refund", Args: []byte(args)})
				s.Must(err)
			}
		}},
		{"mcp", func(b *testing.B, s *apptest.Server) func(id, args string) {
			return func(_, args string) {
				_, body := post(b, s, apptest.Agent, callOf("refund", args))
				contains(b, body, "Pending")
			}
		}},
		{"nats", func(b *testing.B, s *apptest.Server) func(id, args string) {
			agent := signIn(b, s, apptest.Agent)
			agent.answers = agent.follow(wire.AnswerSubject(apptest.Agent))
			return func(id, args string) {
				equal(b, "the problem", agent.submit(proposal(id, "refund", args)).Problem, nil)
			}
		}},
	}
	for _, door := range doors {
		for _, kilobytes := range []int{0, 400} {
			b.Run(fmt.Sprintf("%s/%dKB", door.name, kilobytes), func(b *testing.B) {
				setup := apptest.Setup{Policy: shopPolicy, People: people, Config: "doors: {mcp: {wait: 0s}}"}
				if door.name == "nats" {
					setup.Config = `doors: {nats: {listen: "127.0.0.1:0"}}`
				}
				propose, text, n := door.open(b, apptest.Start(b, setup)), strings.Repeat("x", kilobytes*1000), 0
				b.ReportMetric(median(b, func() {
					n++
					propose(fmt.Sprint(n), fmt.Sprintf(`{"order":"%d","text":"%s"}`, n, text))
				})[0], "median-ms")
			})
		}
	}
}
