package client_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/client"
	"github.com/paraph/paraph/pkg/client/clienttest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
)

func TestAWorkerReportsOnlyWhatItKnows(t *testing.T) {
	t.Parallel()
	s := clienttest.Start(t, policy, nil)
	var calls atomic.Int64
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- client.New(flaky(t, s.URL()), apptest.Key("worker-ops")).Work(ctx, func(_ context.Context, w *client.Work) (any, error) {
			calls.Add(1)
			switch string(w.Args) {
			case `{"host":"gone"}`:
				return nil, client.NothingChanged(errors.New("no such host"))
			case `{"host":"slow"}`:
				return nil, errors.New("timed out \xff")
			case `{"host":"odd"}`:
				panic("a bug")
			case `{"host":"wordy"}`:
				return strings.Repeat("x", 1<<20), nil
			}
			return map[string]int{"pid": 42}, nil
		})
	}()
	cases := map[string]struct {
		status lifecycle.Status
		words  string
	}{
		"web": {lifecycle.StatusExecuted, `{"pid":42}`}, "gone": {lifecycle.StatusFailed, "no such host"}, "slow": {lifecycle.StatusUnknown, "timed out"},
		"odd": {lifecycle.StatusUnknown, "panicked: a bug"}, "wordy": {lifecycle.StatusExecuted, ""},
	}
	for host, want := range cases {
		p, err := s.Agent().Do(t.Context(), "", request("restart", map[string]string{"host": host}))
		if p == nil || p.Status != want.status || !strings.Contains(p.Detail+string(p.Result), want.words) {
			t.Errorf("%s: %+v, %v", host, p, err)
		}
	}
	stop()
	if err := <-ended; err != nil || calls.Load() != int64(len(cases)) {
		t.Fatalf("%d calls, and then %v", calls.Load(), err)
	}
}

func TestAWorkerThatIsStoppedFinishesItsCall(t *testing.T) {
	t.Parallel()
	s := clienttest.Start(t, policy, nil)
	id := must(s.Agent().Propose(t.Context(), "", request("restart", struct{}{}))).ID
	ctx, stop := context.WithCancel(t.Context())
	err := s.Worker("ops").Work(ctx, func(ctx context.Context, _ *client.Work) (any, error) {
		stop()
		return "done", ctx.Err()
	})
	if p := must(s.Agent().Get(t.Context(), id)); err != nil || p.Status != lifecycle.StatusExecuted {
		t.Fatalf("it is %s: %v", p.Status, err)
	}
	if err := s.Agent().Work(t.Context(), nil); !errors.Is(err, problem.Forbidden) {
		t.Fatalf("with an agent's key: %v", err)
	}
}
