//go:build faults

package faults_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

func TestAFullDiskGives503LosesNothingAndRecovers(t *testing.T) {
	if !sandboxed(t, "paraph") {
		return
	}
	const megabytes, between, pace = 64, 100, 200
	dir := t.TempDir()
	mountMemory(t, dir, megabytes)
	r := newRun(t, "127.0.0.1", fmt.Sprintf("data: %q", dir))
	paraph, ballast := r.alone(), filepath.Join(dir, "ballast")
	paraph.start()
	loading, stop := context.WithCancel(t.Context())
	defer stop()
	loaded := r.load(loading, math.MaxInt, pace)
	moveOn := func() {
		paraph.awaitReady()
		goal := r.count() + between
		apptest.Eventually(t, "proposals are taken", func() bool { return r.count() >= goal })
		r.witness(paraph)
	}
	for _, killed := range []bool{false, true, false} {
		moveOn()
		if err := os.WriteFile(ballast, make([]byte, megabytes<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk: %v", err)
		}
		tried := r.awaitRefusal(paraph)
		apptest.Eventually(t, "the process reports not ready", func() bool { return !paraph.ready() })
		if killed {
			paraph.kill()
		}
		r.files.Must(os.Remove(ballast))
		if killed {
			paraph.start()
		}
		for _, it := range tried {
			r.play(it)
		}
	}
	moveOn()
	stop()
	loaded()
	paraph.kill()
	paraph.start()
	r.judge()
}

// awaitRefusal proposes until the last page of the disk is used up and the answer is 503. It returns what it tried.
func (r *run) awaitRefusal(paraph *process) (tried []*item) {
	apptest.Eventually(r.t, "a proposal gets 503", func() bool {
		tried = append(tried, r.gentle())
		refusal, refused := errors.AsType[*problem.Problem](paraph.send(tried[len(tried)-1].proposal(), &wire.Proposal{}))
		if refused && refusal.Status != http.StatusServiceUnavailable {
			r.t.Fatalf("a full disk gave %d: %v", refusal.Status, refusal)
		}
		return refused
	})
	return tried
}
