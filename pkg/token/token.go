// Package token signs and verifies grants, as compact Ed25519 JWS with a key id.
package token

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"

	"github.com/paraph/paraph/pkg/keys"
	"github.com/paraph/paraph/pkg/lifecycle"
)

// claims are a grant as a JWT's payload. Its time is checked by the executor, on the executor's clock.
type claims struct {
	jwt.Claims
	grant lifecycle.Grant
}

func (c *claims) MarshalJSON() ([]byte, error) { return json.Marshal(&c.grant) }

func (c *claims) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &c.grant, json.RejectUnknownMembers(true))
}

// NewSigner returns a signer that uses the key.
func NewSigner(key ed25519.PrivateKey) (lifecycle.Signer, error) {
	if len(key) != ed25519.PrivateKeySize {
		return nil, jwt.ErrInvalidKey
	}
	id := keys.ID(key.Public().(ed25519.PublicKey))
	header := map[string]any{"alg": jwt.SigningMethodEdDSA.Alg(), "kid": id}
	return func(grant lifecycle.Grant) (*lifecycle.Token, error) {
		grant.Nonce = rand.Text()
		jws, err := (&jwt.Token{Header: header, Method: jwt.SigningMethodEdDSA, Claims: &claims{grant: grant}}).SignedString(key)
		return &lifecycle.Token{JWS: jws, Key: id, Expires: time.Unix(grant.Expires, 0).UTC()}, err
	}, nil
}

// ErrUnknownKey means that the token names a key which the caller does not trust.
var ErrUnknownKey = errors.New("the token's key is not trusted")

var parser = jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithStrictDecoding(), jwt.WithoutClaimsValidation())

// Verify checks the signature, and nothing else. lookup returns the trusted key with an id, or nil.
func Verify(jws string, lookup func(id string) ed25519.PublicKey) (grant lifecycle.Grant, keyID string, err error) {
	var read claims
	_, err = parser.ParseWithClaims(jws, &read, func(t *jwt.Token) (any, error) {
		keyID, _ = t.Header["kid"].(string)
		if key := lookup(keyID); len(key) == ed25519.PublicKeySize {
			return key, nil
		}
		return nil, ErrUnknownKey
	})
	switch {
	case err == nil:
		return read.grant, keyID, nil
	case errors.Is(err, ErrUnknownKey):
		return grant, keyID, ErrUnknownKey
	case errors.Is(err, jwt.ErrTokenSignatureInvalid):
		return grant, keyID, errors.New("the token's signature is wrong")
	}
	return grant, keyID, err
}
