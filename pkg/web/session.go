package web

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"time"

	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
)

const (
	sessionCookie = "session"
	csrfField     = "csrf"
)

// A session is the record of a sign-in. The browser holds a random secret, and the log only its hash: so every
// process can check a session, none needs a key for that, and only the inbox can open one.
type session struct {
	Person string `json:"person"`
	// Method is key, link or oidc.
	Method string `json:"method"`
	// Seal breaks when the person's key or the provider changes, or a backup is restored that may predate their sign-out.
	Seal string `json:"seal"`
}

var sessions = lifecycle.Note[session]{By: lifecycle.ByInbox, Topic: "session"}

// derive returns a value for one purpose, from which the secret cannot be found.
func derive(purpose, secret string) string {
	sum := sha256.Sum256([]byte(purpose + "\x00" + secret))
	return hex.EncodeToString(sum[:16])
}

func (v *Visit) seal(state lifecycle.View, person, secret string) string {
	var key identity.KeyHash
	for _, p := range v.site.h.Config.People {
		if p.ID == person {
			key = p.KeySHA256
		}
	}
	var issuer string
	if o := v.site.h.Config.SignIn.OIDC; o != nil {
		issuer = o.Issuer
	}
	return derive(fmt.Sprintln("seal", key, issuer, state.Control().RestoredSeq), secret)
}

// signedIn returns the person whose session the browser holds, or nil.
func (v *Visit) signedIn() (person *identity.Caller, err error) {
	secret, h := v.Secret(sessionCookie), v.site.h
	if secret == "" {
		return nil, nil
	}
	// Another replica may have opened or ended the session a moment ago.
	if err := h.Bus.Sync(v.Context()); err != nil {
		return nil, err
	}
	now := h.Bus.Now()
	h.Bus.View(func(state lifecycle.View) {
		if s, ok := sessions.Get(state, derive("id", secret), now); ok && s.Seal == v.seal(state, s.Person, secret) {
			person = h.Config.Callers.Person(state, s.Person, now)
		}
	})
	return person, nil
}

// SignIn opens a session for a person whose credentials the inbox has checked, in place of any that the browser has.
func (v *Visit) SignIn(person, method string) error {
	secret, life := rand.Text(), v.site.h.Config.SignIn.Session
	err := v.site.h.Bus.Do(v.Context(), v.site.service, func(tx *lifecycle.Tx) error {
		v.endSession(tx)
		return sessions.Put(tx, "", derive("id", secret), session{person, method, v.seal(tx.View, person, secret)}, life.After(tx.Now))
	})
	if err == nil {
		v.SetSecret(sessionCookie, secret, time.Duration(life))
	}
	return err
}

// SignOut ends the session on every replica.
func (v *Visit) SignOut() error {
	err := v.site.h.Bus.Do(v.Context(), v.site.service, func(tx *lifecycle.Tx) error {
		v.endSession(tx)
		return nil
	})
	if err == nil {
		v.SetSecret(sessionCookie, "", -time.Second)
	}
	return err
}

func (v *Visit) endSession(tx *lifecycle.Tx) {
	sessions.Remove(tx, derive("id", v.Secret(sessionCookie)))
}

func (v *Visit) csrf() string { return derive("csrf", v.Secret(sessionCookie)) }

// cookieName keeps a neighbouring host from setting the cookie, where the browser can be told so.
func (v *Visit) cookieName(name string) string {
	if v.site.https() {
		return "__Host-paraph-" + name
	}
	return "paraph-" + name
}

// Secret returns what SetSecret stored in the browser, or "".
func (v *Visit) Secret(name string) string {
	cookie, err := v.Cookie(v.cookieName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// SetSecret stores a cookie that no script can read. A negative life removes it.
func (v *Visit) SetSecret(name, value string, life time.Duration) {
	http.SetCookie(v.Writer, &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(life / time.Second),
		Secure: v.site.https(), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}
