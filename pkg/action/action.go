// Package action defines the exact thing that an agent proposes: its canonical form and its digest.
package action

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Limits on one proposal.
const (
	MaxBytes   = 512 << 10
	MaxDepth   = 64
	MaxActions = 50
)

// A Kind names a row of the policy.
type Kind string

// An Action is a kind with its arguments. Args is a JSON object in canonical form, and is never decoded into floats.
// The fields stand in canonical order, as in every struct that is hashed.
type Action struct {
	Args jsontext.Value `json:"args"`
	Kind Kind           `json:"kind"`
}

// A Requester is the agent that proposes, and the person for whom it acts, if any.
type Requester struct {
	Agent      string `json:"agent"`
	OnBehalfOf string `json:"on_behalf_of,omitempty"`
}

// A Digest is "sha256:" and a hash in hexadecimal.
type Digest string

// Sum returns the digest of some bytes.
func Sum(data []byte) Digest {
	sum := sha256.Sum256(data)
	return named(sum[:])
}

func named(sum []byte) Digest {
	return Digest(hex.AppendEncode(append(make([]byte, 0, 80), "sha256:"...), sum))
}

// SumJSON returns the digest of v's JSON form. It panics if v has none, so v must hold only checked text.
func SumJSON(v any) Digest {
	hash := sha256.New()
	if err := json.MarshalWrite(hash, v, json.Deterministic(true)); err != nil {
		panic(fmt.Errorf("action: hashing %T: %w", v, err))
	}
	return named(hash.Sum(nil))
}

// DigestOf names exactly these actions, asked for by this requester in this environment.
func DigestOf(environment string, requester Requester, actions []Action) Digest {
	return SumJSON(struct {
		Actions     []Action  `json:"actions"`
		Environment string    `json:"environment"`
		Requester   Requester `json:"requester"`
	}{actions, environment, requester})
}

// Kinds returns the kind of each action, in order.
func Kinds(actions []Action) []Kind {
	kinds := make([]Kind, len(actions))
	for i, a := range actions {
		kinds[i] = a.Kind
	}
	return kinds
}
