package slackapp

import (
	"strings"
	"testing"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

func TestNoMessageSaysThatNothingRanAfterARestore(t *testing.T) {
	for _, status := range []lifecycle.Status{lifecycle.StatusRejected, lifecycle.StatusDenied, lifecycle.StatusExpired, lifecycle.StatusWithdrawn} {
		b := &wire.Brief{Proposal: wire.Proposal{Status: status}, Details: &wire.Details{MayHaveRun: true}}
		if said := new(app).standing(b); strings.Contains(said, "Nothing ran") || !strings.Contains(said, "may have run") {
			t.Errorf("%s: %s", status, said)
		}
	}
}
