package blockedorders_test

import (
	"crypto/ed25519"
	"log/slog"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/paraph/paraph/internal/demo"
	"github.com/paraph/paraph/pkg/app"
	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/token"
	"github.com/paraph/paraph/pkg/wire"
)

// An insider has the example in its own process, and so its bus and its clock.
type insider struct {
	*example
	order map[string]*wire.Proposal
	ahead atomic.Int64
}

func inside(t *testing.T) *insider {
	t.Parallel()
	in := &insider{}
	d, err := demo.Start(t.Context(), demo.Options{App: app.Options{
		Log:   slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		Clock: func() time.Time { return time.Now().Add(time.Duration(in.ahead.Load())) },
	}})
	must(t, err)
	t.Cleanup(d.Close)
	in.example = &example{Demo: d, t: t, url: d.URL}
	in.order, err = d.Announce(t.Context())
	must(t, err)
	return in
}

func (in *insider) throw(verb string) {
	must(in.t, in.as(demo.Admin).Call(in.t.Context(), http.MethodPost, "/v1/switch/"+verb, wire.Switch{Reason: "a test"}, nil))
}

func (in *insider) approve(id lifecycle.ID) {
	p := in.Bus.Get(id)
	answer := wire.Answer{Digest: p.Digest, Revision: p.Revision}
	must(in.t, in.as(demo.HeadOfFinance).Call(in.t.Context(), http.MethodPost, "/v1/inbox/"+string(id)+"/approve", answer, nil))
}

// hold approves while everything is stopped, and returns the token, which nothing has used.
func (in *insider) hold(id lifecycle.ID) *lifecycle.Token {
	in.throw("stop")
	in.approve(id)
	return in.Bus.Get(id).Execution.Token
}

func (in *insider) await(id lifecycle.ID, status lifecycle.Status, refusals int) (p *lifecycle.Proposal) {
	in.t.Helper()
	apptest.Eventually(in.t, "the proposal is "+string(status), func() bool {
		var err error
		p, err = in.History.Proposal(in.t.Context(), id)
		return err == nil && p.Status == status && p.Refusals == refusals
	})
	return p
}

// presentAndSeeRefused puts an approval with this token straight on the bus.
func (in *insider) presentAndSeeRefused(id lifecycle.ID, sign lifecycle.Signer) {
	in.t.Helper()
	before := in.Bus.Get(id).Refusals
	must(in.t, in.Bus.Do(in.t.Context(), lifecycle.ByInbox, func(tx *lifecycle.Tx) error {
		p := tx.Proposal(id)
		presented, err := sign(lifecycle.Grant{
			Proposal: id, Digest: p.Digest, Revision: p.Revision, Seal: lifecycle.Seal(p.ContentHash, p.Route), Mode: p.Route.Mode,
			Approvers: []lifecycle.Approver{{Person: demo.HeadOfFinance, Role: p.Route.Seats[0]}}, Policy: p.Route.Version,
			Expires: tx.Now.Add(time.Minute).Unix(), Seq: tx.Seq() + 1,
		})
		if err == nil {
			tx.Emit(id, &lifecycle.Approved{Token: presented})
		}
		return err
	}))
	equal(in.t, in.await(id, lifecycle.StatusPending, before+1).Notice.Code, lifecycle.BadToken)
}

func copyOf(t *lifecycle.Token) lifecycle.Signer {
	return func(lifecycle.Grant) (*lifecycle.Token, error) { return t, nil }
}

func TestAnAmountThatIsTripledAfterApprovalIsRefused(t *testing.T) {
	in := inside(t)
	approved := in.hold(in.order["4711"].ID)
	order := in.ERP.Order("4711")
	order.Net = "123600.00"
	in.ERP.Put(order)
	in.throw("resume")
	in.await(in.order["4711"].ID, lifecycle.StatusDenied, 1)

	tripled, err := in.as(demo.Agent).Propose(t.Context(), "", wire.Request{
		Kind: "request_credit_release", Args: []byte(`{"order":"4711","amount":"123600.00","currency":"EUR"}`),
	})
	must(t, err)
	in.await(tripled.ID, lifecycle.StatusPending, 0)
	in.presentAndSeeRefused(tripled.ID, copyOf(approved))
	in.wrote(assigned)
}

func TestAForgedTokenAUsedOneAndAnotherProposalsAreRefused(t *testing.T) {
	in := inside(t)
	first, second := in.order["4711"].ID, in.order["4712"].ID
	_, stranger, _ := ed25519.GenerateKey(nil)
	forge, err := token.NewSigner(stranger)
	must(t, err)
	in.presentAndSeeRefused(second, forge)

	genuine := in.hold(first)
	in.throw("resume")
	in.await(first, lifecycle.StatusExecuted, 0)
	in.presentAndSeeRefused(second, copyOf(genuine))

	// The block comes back, so the very same action waits again, under the same digest.
	order := in.ERP.Order("4711")
	order.CreditStatus = "B"
	in.ERP.Put(order)
	again, err := in.as(demo.Agent).Propose(t.Context(), "", wire.Request{
		Kind: "request_credit_release", Args: []byte(`{"order":"4711","amount":"41200.00","currency":"EUR"}`),
	})
	must(t, err)
	equal(t, in.await(again.ID, lifecycle.StatusPending, 0).Digest, in.order["4711"].Digest)
	in.presentAndSeeRefused(again.ID, copyOf(genuine))
	in.wrote(assigned, released)
}

func TestAnApprovalThatExpiresUnusedGoesBackAndCanBeGivenAgain(t *testing.T) {
	in := inside(t)
	id := in.order["4711"].ID
	in.hold(id)
	in.ahead.Store(int64(11 * time.Minute))
	in.Bus.ClockJumped()
	in.throw("resume")
	equal(t, in.await(id, lifecycle.StatusPending, 1).Notice.Code, lifecycle.TokenExpired)
	in.wrote(assigned)

	in.approve(id)
	in.await(id, lifecycle.StatusExecuted, 1)
	in.wrote(assigned, released)
}
