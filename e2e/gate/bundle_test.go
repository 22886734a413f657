package gate_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	lc "github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

func (g *gate) failAt(path string, failure http.HandlerFunc) {
	g.answer(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == path {
			failure(w, r)
		} else {
			fmt.Fprint(w, `"`+r.URL.Path+`"`)
		}
	})
}

func TestABundleRunsInOrderWithAResultForEachAction(t *testing.T) {
	g := start(t)
	g.failAt("", nil)
	p := g.Await(g.Approve("clerk", g.bundle("pay", "remote", "assign")).ID, lc.StatusExecuted)
	if g.called("/pay/a", "/remote/b", "/assign/c"); string(p.Result) != `["/pay/a","/remote/b","/assign/c"]` {
		t.Errorf("result %s", p.Result)
	}
	g.VerifyLog()
}

func TestAFailureStopsTheRestOfABundle(t *testing.T) {
	g := start(t)
	g.failAt("/pay/b", status(http.StatusUnprocessableEntity))
	p := g.Await(g.Approve("clerk", g.bundle("pay", "pay", "pay")).ID, lc.StatusPartial)
	if r := p.Results; len(r) != 2 || !r[0].Done || r[1].Done || r[1].Status != http.StatusUnprocessableEntity {
		t.Errorf("results %+v", r)
	}
	if g.called("/pay/a", "/pay/b"); len(g.Inbox("clerk")) != 1 {
		t.Error("nobody is told")
	}
}

func TestABundleResumesAtTheRightAction(t *testing.T) {
	g := start(t)
	g.failAt("/pay/b", drop)
	p := g.Await(g.Approve("clerk", g.bundle("pay", "pay", "pay")).ID, lc.StatusUnknown)
	g.Restart()
	_, err := g.Decide("clerk", wire.Settle, p, wire.Answer{Outcome: wire.Done, Action: 1, Comment: "checked"})
	g.Must(err)
	g.Await(p.ID, lc.StatusExecuted)
	g.called("/pay/a", "/pay/b", "/pay/c")
}

func TestEachActionOfABundleIsCheckedJustBeforeItsCall(t *testing.T) {
	for says, change := range map[string]func(*gate){
		"expired":                       func(g *gate) { g.Advance(11 * time.Minute) },
		"credit.limit went from 1 to 2": func(g *gate) { g.serve("/credit", `{"limit":2,"exposure":0}`) },
	} {
		t.Run(says, func(t *testing.T) {
			g := start(t)
			g.serve("/credit", `{"limit":1,"exposure":0}`)
			p := g.bundle("local", "release")
			g.Approve("clerk", p)
			var work wire.Work
			g.Must(g.Call("worker", http.MethodPost, "/v1/work?wait=1m", nil, &work))
			change(g)
			g.Must(g.Call("worker", http.MethodPost, "/v1/work/"+work.Operation, wire.WorkReport{Attempt: 1, Outcome: wire.Done}, nil))
			if p = g.Await(p.ID, lc.StatusPartial); !strings.Contains(p.Detail, says) {
				t.Errorf("detail %q", p.Detail)
			}
			g.called()
		})
	}
}
