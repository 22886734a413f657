//go:build faults

package blockedorders_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/paraph/paraph/internal/demo"
)

func TestKillsDuringTriageLoseNoEventAndDoubleNoProposal(t *testing.T) {
	const rounds, perRound = 4, 150
	e := serve(t, nil)
	order := e.ERP.Order("4711")
	var batch []any
	for i := range rounds * perRound {
		order.Number = fmt.Sprint(100000 + i)
		e.ERP.Put(order)
		batch = append(batch, order.Event(), order.Event())
		if (i+1)%perRound == 0 {
			must(t, e.as(demo.Source).Call(t.Context(), http.MethodPost, "/v1/events", batch, nil))
			e.kill()
			e, batch = serveAgain(t, e.Demo), nil
		}
	}
	equal(t, e.drain().Total, 0)
	export := e.run(demo.Admin, "audit", "export")
	equal(t, strings.Count(export, `"type":"paraph.proposal.proposed.v1"`), rounds*perRound)
	for i := range rounds * perRound {
		equal(t, strings.Count(export, fmt.Sprintf(`"order":"%d"`, 100000+i)), 1)
	}
}
