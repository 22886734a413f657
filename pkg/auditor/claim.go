package auditor

import (
	"crypto/ed25519"
	"slices"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/token"
)

// A claim is a start's reliance on a token. Checking it is the costly part, and needs nothing else from the log.
type claim struct {
	start uint64
	key   *lifecycle.KeyAdded
	approval
}

// check returns what is wrong with the token, or "".
func (c *claim) check() string {
	got, _, err := token.Verify(c.token.JWS, func(id string) ed25519.PublicKey {
		if id != c.key.ID || len(c.key.Public) != ed25519.PublicKeySize {
			return nil
		}
		return c.key.Public
	})
	samePerson := func(a, b lifecycle.Approver) bool { return a.Person == b.Person && a.For == b.For }
	switch want := c.want; {
	case err != nil:
		return "its token's signature is not valid"
	case got.Proposal != want.Proposal:
		return "its token is another proposal's"
	case got.Digest != want.Digest:
		return "its token is for other arguments"
	case got.Seq != want.Seq:
		return "its token was made for another entry, so it is being used again"
	case got.Revision != want.Revision || got.Seal != want.Seal || got.Mode != want.Mode || got.Policy != want.Policy:
		return "its token is for other evidence, facts or policy than the log shows"
	case got.Expires < c.token.Expires.Unix():
		return "its token expires sooner than the log says"
	case !slices.EqualFunc(got.Approvers, c.yeses, samePerson):
		return "its token names other approvers than the log does"
	case !want.Mode.Automatic() && !c.fills(got.Approvers):
		return "the roles in its token do not fill those that policy asked for"
	}
	return ""
}

func (ap *approval) fills(approvers []lifecycle.Approver) bool {
	people := make([][]lifecycle.Role, len(approvers))
	for i, approver := range approvers {
		people[i] = []lifecycle.Role{approver.Role}
	}
	return len(lifecycle.Seat(ap.seats, ap.escalation, people)) == len(ap.seats)
}
