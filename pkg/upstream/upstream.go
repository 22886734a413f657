// Package upstream is what the log knows of the tools of MCP targets. The executor, which alone talks to those
// servers, publishes each tool that the policy uses. A kind whose tool is no longer as its owner accepted it is held.
package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/target"
)

// maxDefinition bounds what a server can put in the log and in every process's memory, for each tool.
const maxDefinition = 128 << 10

// pins are those of a tool when Paraph first saw it, and now. Now is empty while the server does not offer it.
type pins struct {
	First string `json:"first,omitempty"`
	Now   string `json:"now,omitempty"`
}

// The pins are a note of their own, since every call reads them.
var (
	pinned  = lifecycle.Note[pins]{By: lifecycle.ByExecutor, Topic: "tool_pin"}
	defined = lifecycle.Note[target.Tool]{By: lifecycle.ByExecutor, Topic: "tool"}
)

func keyOf(call target.Call) string { return call.Target + "/" + call.Tool }

// An Offer is a tool as a server defines it now. The zero Offer stands for a tool that the server does not have.
type Offer struct {
	Tool target.Tool
	// Pin names the whole definition, the description included, since a model acts on that too. The order of keys
	// and the layout do not change it.
	Pin   string
	large bool
}

// NewOffer pins a tool.
func NewOffer(tool target.Tool) (Offer, error) {
	const length = len("sha256:") + 32
	encoded, err := json.Marshal(tool)
	definition := jsontext.Value(encoded)
	if err == nil {
		err = definition.Canonicalize(jsontext.CanonicalizeRawInts(false))
	}
	if err != nil {
		return Offer{}, fmt.Errorf("tool %.60q: %w", tool.Name, err)
	}
	return Offer{Tool: tool, Pin: string(action.Sum(definition))[:length], large: len(definition) > maxDefinition}, nil
}

// Published reports whether the log has this offer for the call's tool.
func (o Offer) Published(v lifecycle.View, call target.Call, now time.Time) bool {
	known, ok := pinned.Get(v, keyOf(call), now)
	return ok && known.Now == o.Pin
}

// Publish records the offer for the call's tool, unless the log has it. tx must be the executor's.
func (o Offer) Publish(tx *lifecycle.Tx, call target.Call) error {
	if o.Published(tx.View, call, tx.Now) {
		return nil
	}
	key, tool := keyOf(call), o.Tool
	if o.large {
		tool = target.Tool{Name: tool.Name}
	}
	known, _ := pinned.Get(tx.View, key, tx.Now)
	return errors.Join(
		defined.Put(tx, "", key, tool, time.Time{}),
		pinned.Put(tx, "", key, pins{First: cmp.Or(known.First, o.Pin), Now: o.Pin}, time.Time{}))
}

// Definition returns the kind's tool as the executor last saw it, if it has looked.
func Definition(v lifecycle.View, kind *rules.Kind, now time.Time) (target.Tool, bool) {
	return defined.Get(v, keyOf(kind.Run.Call), now)
}

// Held says why nothing of this kind may run, or returns "".
func Held(v lifecycle.View, kind *rules.Kind, now time.Time) string {
	if kind.Run.Tool == "" {
		return ""
	}
	known, seen := pinned.Get(v, keyOf(kind.Run.Call), now)
	switch {
	case !seen || known.Now != "" && known.Now == known.First:
		return ""
	case known.Now == "":
		return fmt.Sprintf("%s is held: the MCP server %s does not offer the tool %s.", kind.Name, kind.Run.Target, kind.Run.Tool)
	}
	return fmt.Sprintf("%s is held: the MCP server %s has changed its tool %s. The policy's owner reads the new definition "+
		"with `paraph tools`, and accepts it with `tool_pin: %s` on this kind.", kind.Name, kind.Run.Target, kind.Run.Tool, known.Now)
}
