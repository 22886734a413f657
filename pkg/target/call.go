// Package target reads facts from outside systems and makes calls to them.
package target

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A Type is the protocol that a target speaks.
type Type string

// The types of target.
const (
	HTTP   Type = "http"
	OData  Type = "odata"
	MCP    Type = "mcp"
	Worker Type = "worker"
)

// Info is what the policy knows of a target. It holds no secret, and is recorded with each policy version.
type Info struct {
	Type Type `json:"type"`
	// Fingerprint changes when calls would go somewhere else, and not when credentials rotate.
	Fingerprint string `json:"fingerprint"`
}

// A Call is a request to a target as the policy writes it. Its strings are templates over action.Values.
type Call struct {
	Target string `json:"target"`
	Get    string `json:"get,omitempty"`
	Post   string `json:"post,omitempty"`
	Put    string `json:"put,omitempty"`
	Patch  string `json:"patch,omitempty"`
	Delete string `json:"delete,omitempty"`
	Tool   string `json:"tool,omitempty"`
}

// Check says what keeps the call from working on a target of this type.
func (c Call) Check(on Type) error {
	if on != Worker && c.Get+c.Post+c.Put+c.Patch+c.Delete+c.Tool == "" {
		return errors.New("name one of get, post, put, patch, delete or tool")
	}
	return nil
}

// Templates returns every string of the call that may hold placeholders.
func (c Call) Templates() []string { return []string{c.Get, c.Post, c.Put, c.Patch, c.Delete} }

// A Run is the call that carries out an action, and what the owner declares about repeating it.
type Run struct {
	Call `json:",inline"`
	// Deduplicates declares that the target acts once for each operation id, so the call may be repeated.
	Deduplicates bool `json:"deduplicates,omitzero"`
	// Lookup finds out whether a call with an unknown outcome took effect.
	Lookup *Lookup `json:"lookup,omitempty"`
}

// Check says what keeps the run from working on a target of this type.
func (r Run) Check(on Type) error { return r.Call.Check(on) }

// A Lookup is a read on the run's target that shows whether the operation happened.
type Lookup struct {
	Get string `json:"get,omitempty"`
}

// An Outcome is what is known about a call once it has ended.
type Outcome string

// The outcomes.
const (
	// Done: the target made the change.
	Done Outcome = "done"
	// Refused: the target answered that it made no change.
	Refused Outcome = "refused"
	// Busy: the target answered that it made no change and might later, as with 429.
	Busy Outcome = "busy"
	// NotSent: no byte of the call can have reached the target.
	NotSent Outcome = "not_sent"
	// Uncertain: the call may have taken effect.
	Uncertain Outcome = "uncertain"
)

// A Reply is how a call ended. It holds no credential.
type Reply struct {
	Outcome Outcome
	// Status is the HTTP status, if there was one.
	Status int
	// Body is the answer as valid JSON; any other answer becomes a JSON string.
	Body jsontext.Value
	// Detail says in words what went wrong.
	Detail     string
	RetryAfter time.Duration
}
