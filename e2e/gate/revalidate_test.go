package gate_test

import (
	"crypto/ed25519"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/pkg/keys"
	lc "github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/token"
	"github.com/paraph/paraph/pkg/wire"
)

func TestAnApprovalThatIsNoLongerTrueGoesBackToTheInbox(t *testing.T) {
	rewrite := func(g *gate, from, to string) {
		config, err := os.ReadFile(g.ConfigFile())
		g.Must(err)
		g.Write("paraph.yaml", strings.Replace(string(config), from, to, 1))
		g.Restart()
	}
	for name, c := range map[string]struct {
		change     func(*gate)
		code, says string
		revision   int
	}{
		"a pinned fact moved": {
			func(g *gate) { g.serve("/credit", `{"limit":200,"exposure":50}`) }, lc.FactsChanged, "credit.limit went from 100 to 200", 2,
		},
		"a volatile fact made the outcome stricter": {
			func(g *gate) { g.serve("/credit", `{"limit":100,"exposure":101}`) }, lc.Stricter, "OVER_LIMIT", 2,
		},
		"its policy changed": {
			func(g *gate) { g.SetPolicy(strings.Replace(policy, "/release/", "/v2/release/", 1)) }, lc.PolicyChanged, "changed", 2,
		},
		"its target moved": {
			func(g *gate) {
				rewrite(g, "shop: {http: {url: "+g.Target.URL+"}", "shop: {headers: {X-Client: b}, http: {url: "+g.Target.URL+"}")
			},
			lc.PolicyChanged, "target", 2,
		},
		"the approver lost the role": {func(g *gate) { rewrite(g, "roles: [CLERK]", "roles: []") }, lc.RoleLost, "CLERK", 1},
		"it expired":                 {func(g *gate) { g.Advance(11 * time.Minute) }, lc.TokenExpired, "expired", 1},
	} {
		t.Run(name, func(t *testing.T) {
			g := start(t)
			g.serve("/credit", `{"limit":100,"exposure":50}`)
			p := g.held("release", "1")
			c.change(g)
			g.resume(lc.Scope{})
			packet := g.backInTheInbox(p.ID, c.code)
			if g.called(); !strings.Contains(packet.Notice.Detail, c.says) || packet.Revision != c.revision {
				t.Errorf("revision %d, notice %q", packet.Revision, packet.Notice.Detail)
			}
			if c.revision > 1 {
				g.refused(problem.Stale)(g.Decide("lead", wire.Approve, p, wire.Answer{}))
			}
			g.Await(g.Approve("lead", &packet.Proposal).ID, lc.StatusExecuted)
			g.VerifyLog()
		})
	}
}

func TestAnUnrelatedChangeVoidsNothing(t *testing.T) {
	g := start(t)
	g.serve("/credit", `{"limit":100,"exposure":50}`)
	p := g.held("release", "1")
	g.SetPolicy("# a comment\n" + strings.Replace(policy, "/pay/", "/v2/pay/", 1))
	g.serve("/credit", `{"limit":100,"exposure":60,"unread":1}`)
	g.resume(lc.Scope{})
	g.Await(p.ID, lc.StatusExecuted)
	g.called("/release/1")
}

func TestAMadeUpApprovalRunsNothing(t *testing.T) {
	grantFor := func(tx *lc.Tx, p *lc.Proposal) lc.Grant {
		return lc.Grant{
			Proposal: p.ID, Digest: p.Digest, Revision: p.Revision, Seal: lc.Seal(p.ContentHash, p.Route), Mode: p.Route.Mode,
			Approvers: []lc.Approver{{Person: "clerk", Role: "CLERK"}}, Policy: p.Route.Version, Expires: tx.Now.Unix() + 600, Seq: tx.Seq() + 1,
		}
	}
	signed := func(name keys.Name, alter func(*lc.Grant)) func(*gate, *lc.Tx, *lc.Proposal, *lc.Token) *lc.Token {
		return func(g *gate, tx *lc.Tx, p *lc.Proposal, _ *lc.Token) *lc.Token {
			key, err := g.Keys.Private(name)
			if err != nil {
				key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
				public := key.Public().(ed25519.PublicKey)
				tx.Emit("", &lc.KeyAdded{ID: keys.ID(public), Signs: lc.ByInbox, Public: public})
			}
			grant := grantFor(tx, p)
			alter(&grant)
			sign, _ := token.NewSigner(key)
			made, _ := sign(grant)
			return made
		}
	}
	for name, forge := range map[string]func(g *gate, tx *lc.Tx, p *lc.Proposal, used *lc.Token) *lc.Token{
		"no token":                            func(*gate, *lc.Tx, *lc.Proposal, *lc.Token) *lc.Token { return nil },
		"another proposal's token":            func(_ *gate, _ *lc.Tx, _ *lc.Proposal, used *lc.Token) *lc.Token { return used },
		"a key that only the bus vouches for": signed("stranger", func(*lc.Grant) {}),
		"the key of automatic modes":          signed(keys.Policy, func(*lc.Grant) {}),
		"that key, claiming such a mode":      signed(keys.Policy, func(g *lc.Grant) { g.Mode = lc.Allow }),
		"another digest":                      signed(keys.Inbox, func(g *lc.Grant) { g.Digest = "sha256:00" }),
		"a token of another event":            signed(keys.Inbox, func(g *lc.Grant) { g.Seq-- }),
		"no approver":                         signed(keys.Inbox, func(g *lc.Grant) { g.Approvers = nil }),
	} {
		t.Run(name, func(t *testing.T) {
			g := start(t)
			g.Forged = true
			used := g.AwaitState(g.run("pay", "genuine").ID, func(p *lc.Proposal) bool { return p.Status == lc.StatusExecuted }).Execution.Token
			id := g.Propose("pay", `{"id":"forged"}`).ID
			g.Must(g.Bus.Do(t.Context(), lc.ByInbox, func(tx *lc.Tx) error {
				tx.Emit(id, &lc.Approved{Token: forge(g, tx, tx.Proposal(id), used)})
				return nil
			}))
			g.backInTheInbox(id, lc.BadToken)
			g.called("/pay/genuine")
		})
	}
}

func TestKeysRotateWithOverlapAndARevokedOneVoidsItsApprovals(t *testing.T) {
	g := start(t)
	rotate := func() {
		id, err := g.Keys.Rotate(keys.Inbox)
		g.Must(err)
		apptest.Eventually(t, "the new key is in the log", func() bool { return g.Bus.Control().Trusts(id) })
	}
	kept := g.held("pay", "kept")
	rotate()
	_, err := g.Keys.Rotate(keys.Audit)
	g.Must(err)
	g.resume(lc.Scope{})
	g.Await(kept.ID, lc.StatusExecuted)

	voided := g.held("pay", "voided")
	key := g.Bus.Get(voided.ID).Execution.Token.Key
	g.refused(problem.Forbidden)(nil, g.Call("lead", http.MethodPost, "/v1/keys/"+key+"/revoke", wire.Revocation{Reason: "leaked"}, nil))
	g.Must(g.Call(apptest.Admin, http.MethodPost, "/v1/keys/"+key+"/revoke", wire.Revocation{Reason: "leaked"}, nil))
	again := g.backInTheInbox(voided.ID, lc.KeyWasRevoked)
	g.refused(problem.Unavailable)(g.Decide("clerk", wire.Approve, &again.Proposal, wire.Answer{}))
	rotate()
	g.Restart()
	g.resume(lc.Scope{})
	g.called("/pay/kept")
	g.Await(g.Approve("clerk", &again.Proposal).ID, lc.StatusExecuted)
	g.VerifyLog()
}

func TestCredentialsAppearNowhere(t *testing.T) {
	const secret = "s3cret-of-the-shop"
	g := prepare(t, strings.Replace(targets, "shop: {", "shop: {credentials: {headers: {X-Key: "+secret+"}}, ", 1))
	g.Restart()
	g.answer(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "bad key "+r.Header.Get("X-Key"), http.StatusForbidden)
	})
	p := g.Await(g.run("pay", "1").ID, lc.StatusFailed)
	if !strings.Contains(string(p.Results[0].Body), "bad key ") {
		t.Errorf("the target's answer is lost: %+v", p.Results)
	}
	for _, r := range g.Records() {
		if strings.Contains(string(r.Raw), secret) || strings.Contains(string(r.Raw), apptest.Key("")) {
			t.Errorf("the log has %s", r.Raw)
		}
	}
}

func TestAMadeUpPolicyGetsNoAutomaticToken(t *testing.T) {
	g := start(t)
	made := *g.Bus.Control().Policy
	made.Source = strings.Replace(made.Source, "    deadline: 1h\n    at_deadline: expire\n", "    mode: act_and_report\n", 1)
	g.Must(g.Bus.Emit(t.Context(), lc.ByPolicy, "", &made))
	p := g.post(`{"kind":"pay","args":{"id":"1"}}`)
	if p.http != http.StatusAccepted || p.Status != lc.StatusProposed {
		t.Errorf("got %d %s", p.http, p.body)
	}
	g.Restart()
	g.Await(p.ID, lc.StatusPending)
	g.called()
}
