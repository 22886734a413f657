//go:build faults

package faults_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

// memoryCap bounds the most that the process ever has resident, in MiB. It gets no hint of it.
const memoryCap = 768

const everyDoor = `
agents:
  - {id: agent, may_propose: ["*"], key_sha256: KEY_SHA256(agent)}
  - {id: noisy, may_propose: ["*"], key_sha256: KEY_SHA256(noisy)}
sources: [{id: source, key_sha256: KEY_SHA256(source)}]
doors: {nats: {listen: %q}}
channels: {slack: {bot_token: x, signing_secret: x, team: T024BE7LD, people: {admin: U012AB3CD}, api_url: TARGET_URL}}
`

func TestAbuseOfEveryDoorIsRefusedUnderAMemoryCapWhileOthersAreServed(t *testing.T) {
	if !sandboxed(t, "paraph") {
		return
	}
	const natsDoor, stalled, atOnce = "127.0.0.1:4222", 40, 60 // every port of the sandbox is free
	r := newRun(t, "127.0.0.1", fmt.Sprintf(everyDoor, natsDoor))
	paraph := r.alone()
	paraph.start()
	paraph.awaitReady()
	address := strings.TrimPrefix(paraph.addresses.Load().API, "http://")

	var slow sync.WaitGroup
	for _, d := range doors {
		for i := range stalled {
			// A caller's stalled bodies use up its own budget, so these leave it some for the floods.
			conn := d.stall(t, address, i < 5 || d.caller == "stranger" && i%2 == 0)
			slow.Go(func() { wantHangUp(t, conn) })
		}
	}
	for range stalled {
		conn, err := net.Dial("tcp", natsDoor)
		r.files.Must(err)
		r.files.Must(conn.SetDeadline(time.Now().Add(apptest.Patience)))
		slow.Go(func() { wantHangUp(t, conn) })
	}
	r.meanwhile("oversized bodies", len(doors), func(i int) { doors[i].refusesOversized(t, address) })
	r.meanwhile("a flood of nested bodies", len(doors)*atOnce, func(i int) { doors[i%len(doors)].refusesNested(t, address) })
	r.floodWithProposals()
	r.meanwhile("a flood over NATS", 2, func(i int) {
		r.floodNATS(natsDoor, []string{noisy, "source"}[i], []string{wire.SubmitSubject + noisy, wire.EventSubject + "source"}[i])
	})
	slow.Wait()

	if peak := paraph.peakMemory(); peak > memoryCap {
		t.Errorf("%d MiB is over the cap of %d", peak, memoryCap)
	}
	r.verifyLog()
}

// peakMemory returns the most that the process has had resident, in MiB.
func (p *process) peakMemory() int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		p.t.Fatal(err)
	}
	peak, _ := strconv.Atoi(regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindStringSubmatch(string(status))[1])
	return peak >> 10
}

// meanwhile runs n abuses at once. Until they end, another agent's proposals must go through to execution.
func (r *run) meanwhile(what string, n int, abuse func(i int)) {
	var abuses sync.WaitGroup
	var ended atomic.Int64
	for i := range n {
		abuses.Go(func() {
			defer ended.Add(1)
			abuse(i)
		})
	}
	defer abuses.Wait()
	served := 0
	for ; served == 0 || ended.Load() < int64(n); served++ {
		it := r.gentle()
		r.play(it)
		r.settled(it)
	}
	r.t.Logf("%s: %d lifecycles of another agent went through meanwhile; at most %d MiB resident so far",
		what, served, r.serving[lifecycle.ByProposal][0].peakMemory())
}

// floodWithProposals sends valid requests until the agent's limits have turned many away.
func (r *run) floodWithProposals() {
	const enough = 500
	var sent, refused atomic.Int64
	r.meanwhile("a flood of proposals", callers, func(int) {
		for refused.Load() < enough && !r.t.Failed() {
			body := wire.Request{Kind: plain, Args: fmt.Appendf(nil, `{"n":-%d}`, sent.Add(1))}
			err := r.send(request{lifecycle.ByProposal, noisy, http.MethodPost, "/v1/proposals", nil, body}, &wire.Proposal{})
			if errors.Is(err, problem.OverLimit) {
				refused.Add(1)
			} else if err != nil || sent.Load() > 10_000 {
				r.t.Errorf("proposal %d of the flood got %v", sent.Load(), err)
			}
		}
	})
}

// floodNATS sends nested bodies without waiting, and then one past the largest size.
func (r *run) floodNATS(address, guest, subject string) {
	const flood = 400
	conn, err := nats.Connect(address, nats.UserInfo(guest, apptest.Key(guest)), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err != nil {
		r.t.Error(err)
		return
	}
	defer conn.Close()
	for range flood {
		if err := conn.Publish(subject, []byte(nested)); err != nil {
			r.t.Errorf("%s: %v", subject, err)
		}
	}
	apptest.Eventually(r.t, "a large message is answered", func() bool {
		answer, err := conn.Request(subject, make([]byte, 1<<20), attemptTime)
		if err == nil && !strings.Contains(string(answer.Data), `"code":`) {
			r.t.Errorf("%s took a megabyte: %s", subject, answer.Data)
		}
		return err == nil
	})
}
