package token_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paraph/paraph/pkg/keys"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/token"
)

var (
	key    = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, 32))
	public = key.Public().(ed25519.PublicKey)
	grant  = lifecycle.Grant{
		Proposal: "p", Digest: "sha256:d", Revision: 2, Seal: "sha256:s", Mode: lifecycle.ActWithApproval, Policy: "v", Expires: 1_800_000_000,
		Approvers: []lifecycle.Approver{{Person: "sam", For: "lea", Role: "LEAD"}}, Seq: 1<<53 + 1,
	}
	encode = base64.RawURLEncoding.EncodeToString
)

func trusted(id string) ed25519.PublicKey {
	return map[string]ed25519.PublicKey{keys.ID(public): public}[id]
}

func sign(t *testing.T, key ed25519.PrivateKey) *lifecycle.Token {
	signer, err := token.NewSigner(key)
	if err != nil {
		t.Fatal(err)
	}
	signed, err := signer(grant)
	if err != nil {
		t.Fatal(err)
	}
	return signed
}

func TestATokenSaysExactlyItsGrantAndIsAPlainEd25519JWS(t *testing.T) {
	signed := sign(t, key)
	got, id, err := token.Verify(signed.JWS, trusted)
	want := grant
	want.Nonce = got.Nonce
	if diff := cmp.Diff(want, got); err != nil || diff != "" || id != signed.Key || signed.Expires.Unix() != grant.Expires {
		t.Errorf("%v, key %s, %s", err, id, diff)
	}
	dot := strings.LastIndex(signed.JWS, ".")
	if signed.JWS[dot+1:] != encode(ed25519.Sign(key, []byte(signed.JWS[:dot]))) {
		t.Error("the signature is not that of the header and the claims")
	}
	if sign(t, key).JWS == signed.JWS {
		t.Error("two tokens for one grant are the same")
	}
}

func TestNoAlteredOrForeignTokenVerifies(t *testing.T) {
	parts, other := strings.Split(sign(t, key).JWS, "."), strings.Split(sign(t, key).JWS, ".")
	with := func(algorithm string) string {
		return encode([]byte(`{"alg":"`+algorithm+`","kid":"`+keys.ID(public)+`"}`)) + "." + parts[1]
	}
	mac := hmac.New(sha256.New, public)
	mac.Write([]byte(with("HS256")))
	extra := parts[0] + "." + encode([]byte(`{"sub":"p","only_if":"later"}`))
	for name, jws := range map[string]string{
		"empty":                  "",
		"cut":                    parts[0] + "." + parts[1],
		"another's claims":       parts[0] + "." + other[1] + "." + parts[2],
		"unsigned":               with("none") + ".",
		"keyed with the public":  with("HS256") + "." + encode(mac.Sum(nil)),
		"with an unknown member": extra + "." + encode(ed25519.Sign(key, []byte(extra))),
	} {
		if _, _, err := token.Verify(jws, trusted); err == nil {
			t.Errorf("%s verifies", name)
		}
	}
	foreign := sign(t, ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, 32)))
	if _, id, err := token.Verify(foreign.JWS, trusted); !errors.Is(err, token.ErrUnknownKey) || id != foreign.Key {
		t.Errorf("got key %s, %v", id, err)
	}
}
