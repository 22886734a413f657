// Package identity says who is calling. Identity and roles come from credentials, never from a request.
package identity

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
)

// A Kind is a sort of caller. A key belongs to exactly one caller, so an agent can never act as a person.
type Kind string

// The kinds of caller.
const (
	Agent  Kind = "agent"
	Person Kind = "person"
	Source Kind = "source"
	Worker Kind = "worker"
	// A Dashboard only follows the feed, and a TaskSystem reports the decisions of named people.
	Dashboard  Kind = "dashboard"
	TaskSystem Kind = "task_system"
)

// A Caller is someone whose credentials Paraph has checked. It is immutable.
type Caller struct {
	Kind Kind
	// ID is, for a worker, the name of its target.
	ID    string
	Name  string
	Email string
	// Roles are a person's roles as granted, without those that they include.
	Roles []lifecycle.Role
	// Relay is the task system that speaks for the person in this request, if one does.
	Relay string
	// Limits is set for an agent.
	Limits *Limits
}

// Limits are what an agent may do.
type Limits struct {
	// MayPropose lists kinds; * stands for any run of characters.
	MayPropose []string
	// OnBehalfOf is the person for whom the agent always acts, if there is one.
	OnBehalfOf string
	// Rate is in proposals a second.
	Rate    int
	MaxOpen int
}

// Allows reports whether the agent may propose a kind.
func (l *Limits) Allows(kind action.Kind) bool {
	return slices.ContainsFunc(l.MayPropose, func(pattern string) bool {
		matched, _ := path.Match(pattern, string(kind))
		return matched || pattern == "*"
	})
}

// Person returns the caller as the log names them.
func (c *Caller) Person() lifecycle.Person { return lifecycle.Person{ID: c.ID, Name: c.Name} }

// Holds reports whether the caller was granted any of the roles.
func (c *Caller) Holds(roles ...lifecycle.Role) bool {
	return slices.ContainsFunc(roles, func(role lifecycle.Role) bool { return slices.Contains(c.Roles, role) })
}

// A KeyHash is the SHA-256 of a caller's key. Keys are long and random, so a plain hash protects them.
type KeyHash [sha256.Size]byte

// NewKey returns a fresh key.
func NewKey() string { return "paraph_" + strings.ToLower(rand.Text()) }

// Hash returns the hash of a key.
func Hash(key string) KeyHash { return sha256.Sum256([]byte(key)) }

func (h KeyHash) String() string { return hex.EncodeToString(h[:]) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *KeyHash) UnmarshalText(text []byte) error {
	sum, err := hex.DecodeString(string(text))
	if err != nil || len(sum) != len(h) {
		return errors.New("write the SHA-256 of the key, as 64 hexadecimal digits; `paraph keys new` makes a key with its hash")
	}
	if copy(h[:], sum); *h == Hash("") {
		return errors.New("this is the SHA-256 of an empty key")
	}
	return nil
}

// A Member is a person whom a sign-in provider vouched for, as of their last sign-in.
type Member struct {
	Name  string           `json:"name,omitempty"`
	Email string           `json:"email,omitempty"`
	Roles []lifecycle.Role `json:"roles"`
}

// Members holds each Member under their id, so that every service knows when one loses a role.
var Members = lifecycle.Note[Member]{By: lifecycle.ByInbox, Topic: "member"}

func (m Member) caller(id string) *Caller {
	return &Caller{Kind: Person, ID: id, Name: m.Name, Email: m.Email, Roles: m.Roles}
}

// A Directory knows the callers of the config.
type Directory struct {
	byKey map[KeyHash]*Caller
	byID  map[Kind]map[string]*Caller
	// Provider, if set before the first request, checks a bearer credential that is not a known key.
	Provider func(ctx context.Context, bearer string) (*Caller, error)
}

// NewDirectory returns an empty directory.
func NewDirectory() *Directory {
	return &Directory{byKey: map[KeyHash]*Caller{}, byID: map[Kind]map[string]*Caller{}}
}

// Add registers a caller, who has no key if the hash is zero.
func (d *Directory) Add(c *Caller, key KeyHash) error {
	if d.byID[c.Kind][c.ID] != nil {
		return errors.New("another " + string(c.Kind) + " has the id " + c.ID)
	}
	if other := d.byKey[key]; other != nil {
		return errors.New("this key is also that of " + string(other.Kind) + " " + other.ID + ": each caller needs its own")
	}
	if d.byID[c.Kind] == nil {
		d.byID[c.Kind] = map[string]*Caller{}
	}
	if d.byID[c.Kind][c.ID] = c; key != (KeyHash{}) {
		d.byKey[key] = c
	}
	return nil
}

// ErrUnknown answers credentials that name nobody.
var ErrUnknown = problem.New(problem.Unauthenticated, "Paraph does not know this caller. Send the header Authorization: Bearer <key>.")

// Authenticate returns the caller to whom a key or other bearer credential belongs.
func (d *Directory) Authenticate(ctx context.Context, bearer string) (*Caller, error) {
	if c := d.byKey[Hash(bearer)]; c != nil {
		return c, nil
	}
	if d.Provider == nil || bearer == "" {
		return nil, ErrUnknown
	}
	return d.Provider(ctx, bearer)
}

// Lookup returns a caller of the config, or nil.
func (d *Directory) Lookup(kind Kind, id string) *Caller { return d.byID[kind][id] }

// Person returns a person of the config or else a member, or nil.
func (d *Directory) Person(v lifecycle.View, id string, now time.Time) *Caller {
	if c := d.byID[Person][id]; c != nil {
		return c
	}
	if m, ok := Members.Get(v, id, now); ok {
		return m.caller(id)
	}
	return nil
}

// People returns everyone whom Person would, by id.
func (d *Directory) People(v lifecycle.View, now time.Time) []*Caller {
	people := slices.Collect(maps.Values(d.byID[Person]))
	for id, m := range Members.All(v, now) {
		if d.byID[Person][id] == nil {
			people = append(people, m.caller(id))
		}
	}
	slices.SortFunc(people, func(a, b *Caller) int { return strings.Compare(a.ID, b.ID) })
	return people
}
