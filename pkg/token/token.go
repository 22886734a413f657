// Package token signs and verifies grants, as compact Ed25519 JWS with a key id.
package token

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"

	"github.com/paraph/paraph/pkg/keys"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// NewSigner returns a signer that uses the key.
func NewSigner(key ed25519.PrivateKey) (lifecycle.Signer, error) {
	id := keys.ID(key.Public().(ed25519.PublicKey))
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, new(jose.SignerOptions).WithHeader("kid", id))
	if err != nil {
		return nil, err
	}
	return func(grant lifecycle.Grant) (*lifecycle.Token, error) {
		grant.Nonce = rand.Text()
		claims, err := json.Marshal(grant)
		if err != nil {
			return nil, err
		}
		signed, err := signer.Sign(claims)
		if err != nil {
			return nil, err
		}
		jws, err := signed.CompactSerialize()
		return &lifecycle.Token{JWS: jws, Key: id, Expires: time.Unix(grant.Expires, 0).UTC()}, err
	}, nil
}

// ErrUnknownKey means that the token names a key which the caller does not trust.
var ErrUnknownKey = errors.New("the token's key is not trusted")

// Verify checks the signature, and nothing else. lookup returns the trusted key with an id, or nil.
func Verify(jws string, lookup func(id string) ed25519.PublicKey) (grant lifecycle.Grant, keyID string, err error) {
	signed, err := jose.ParseSignedCompact(jws, []jose.SignatureAlgorithm{jose.EdDSA})
	if err != nil {
		return grant, "", fmt.Errorf("the token is malformed: %w", err)
	}
	keyID = signed.Signatures[0].Protected.KeyID
	key := lookup(keyID)
	if len(key) != ed25519.PublicKeySize {
		return grant, keyID, ErrUnknownKey
	}
	claims, err := signed.Verify(key)
	if err != nil {
		return grant, keyID, errors.New("the token's signature is wrong")
	}
	return grant, keyID, json.Unmarshal(claims, &grant, json.RejectUnknownMembers(true))
}
