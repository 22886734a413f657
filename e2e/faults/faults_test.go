//go:build faults

// Package faults_test drives real processes under load while they are killed, paused and cut off. The seed fixes the
// proposals, the target's misbehaviour and the order of the faults, though not the moment at which each lands.
package faults_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the run")
	proposals = flag.Int("proposals", 1000, "proposals against the single process")
	kills     = flag.Int("kills", 10, "kills of the single process")
	faults    = flag.Int("faults", 3, "faults of the cluster; every 7 have one of each kind")
	pace      = flag.Int("pace", 10, "proposals a second against the cluster")
	within    = flag.Duration("within", apptest.Patience, "the longest that the cluster may be out of service")
)

const policy = `
roles: {SUPPORT: {}}
reasons: {reject: [OTHER], undo: [OTHER]}
defaults: {approval_lasts: 2h}
actions:
  plain:
    mode: act_with_approval
    approver: SUPPORT
    run: {target: shop, post: "/plain/{n}"}
  deduplicated:
    mode: act_with_approval
    approver: SUPPORT
    run: {target: shop, post: "/deduplicated/{n}", deduplicates: true}
  looked_up:
    mode: act_with_approval
    approver: SUPPORT
    run: {target: shop, post: "/looked_up/{n}", lookup: {get: "/operations/{operation}"}}
  automatic:
    mode: act_and_report
    approver: SUPPORT
    run: {target: shop, post: "/automatic/{n}"}
`

const (
	approver = "sam"
	// callTimeout is the target's timeout, which a hang outlasts.
	callTimeout = time.Second
)

// A run is one installation, the load on it and the target that it calls.
type run struct {
	*ledger
	t     *testing.T
	files *apptest.Server
	// serving has the processes that answer for each service.
	serving map[lifecycle.Service][]*process
}

// newRun writes paraph.yaml, with the further settings, and policy.yaml. The target listens on an address of this host.
func newRun(t *testing.T, address, settings string) *run {
	r := &run{t: t, ledger: &ledger{t: t}, serving: map[lifecycle.Service][]*process{}}
	target := fmt.Sprintf("targets: {shop: {http: {url: %q}, timeout: %s}, worker: {worker: {key_sha256: KEY_SHA256(worker)}}}\n",
		r.serveTarget(address), callTimeout)
	r.files = apptest.Prepare(t, apptest.Setup{Policy: policy, People: map[string]string{approver: "SUPPORT"}, Config: target + settings})
	return r
}

// alone returns the one process that runs every service, not yet started.
func (r *run) alone(wrapper ...string) *process {
	p := newParaph(r.t, "paraph", wrapper, r.files.ConfigFile())
	for _, s := range lifecycle.Services {
		r.serving[s] = []*process{p}
	}
	return p
}

func random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(*seed, stream)) }

func TestKillingTheProcessLosesNothingAndRepeatsNoCall(t *testing.T) {
	t.Parallel()
	r, chance := newRun(t, "127.0.0.1", ""), random(0)
	paraph := r.alone()
	paraph.start()
	moments := make([]int, *kills)
	for i := range moments {
		moments[i] = chance.IntN(*proposals)
	}
	slices.Sort(moments)

	loaded, early := r.load(context.Background(), *proposals, 0), 0
	for _, moment := range moments {
		apptest.Eventually(t, "the load has moved on", func() bool { return r.count() >= moment })
		paraph.awaitReady()
		r.witness(paraph)
		time.Sleep(time.Duration(chance.Int64N(int64(20 * time.Millisecond))))
		paraph.kill()
		paraph.start()
		if chance.IntN(5) == 0 {
			time.Sleep(time.Duration(chance.Int64N(int64(300 * time.Millisecond))))
			paraph.kill()
			paraph.start()
			early++
		}
	}
	loaded()
	t.Logf("%d kills under load, and %d more within 300 ms of a start", len(moments), early)
	r.judge()
}
