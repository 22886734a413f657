package lifecycle

import (
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/problem"
)

// A Grant is what a token says.
type Grant struct {
	Proposal ID            `json:"sub"`
	Digest   action.Digest `json:"digest"`
	Revision int           `json:"revision"`
	// Seal is the hash of the revision's content: actions, claims, facts and required roles.
	Seal      action.Digest `json:"seal"`
	Mode      Mode          `json:"mode"`
	Approvers []Approver    `json:"approvers,omitempty"`
	// Policy is the version of the kinds' policy.
	Policy string `json:"policy"`
	// Expires is in seconds since 1970.
	Expires int64 `json:"exp"`
	// Seq is the sequence of the event that carries the token. A copy in any other event is void.
	Seq   uint64 `json:"seq"`
	Nonce string `json:"jti"`
}

// An Approver is one yes in a grant.
type Approver struct {
	Person string `json:"person"`
	// For is the absent person whose role a substitute used.
	For  string `json:"for,omitempty"`
	Role Role   `json:"role"`
}

// A Token is a signed grant. Key and Expires repeat what the JWS says, for those who need not verify it.
type Token struct {
	JWS     string    `json:"jws"`
	Key     string    `json:"key"`
	Expires time.Time `json:"expires"`
}

// A Signer adds a nonce to a grant and signs it.
type Signer func(Grant) (*Token, error)

// Seal hashes what was decided on: the content with this hash, under this route.
func Seal(content action.Digest, route *Route) action.Digest {
	return action.SumJSON(struct {
		Content action.Digest `json:"content"`
		Facts   []Fact        `json:"facts"`
		Seats   []Role        `json:"seats"`
	}{content, route.Facts, route.Seats})
}

// grant signs a token for the very next event.
func (tx *Tx) grant(p *Proposal, route *Route, revision int, approvers []Approver, sign Signer) (*Token, error) {
	token, err := sign(Grant{
		Proposal: p.ID, Digest: p.Digest, Revision: revision, Seal: Seal(p.ContentHash, route), Mode: route.Mode,
		Approvers: approvers, Policy: route.Version, Seq: tx.Seq() + 1,
		Expires: tx.Now.Add(time.Duration(route.Terms.Valid) + time.Second - 1).Unix(),
	})
	if err != nil {
		return nil, err
	}
	if !tx.Control().Trusts(token.Key) {
		return nil, problem.New(problem.Unavailable, "The signing key %s is revoked or not yet in the log. An operator must rotate it.", token.Key)
	}
	return token, nil
}
