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
	"github.com/paraph/paraph/pkg/wire"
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
	// replaced has the last accepted definition that a change replaced.
	replaced = lifecycle.Note[target.Tool]{By: lifecycle.ByExecutor, Topic: "tool_replaced"}
)

func keyOf(kind *rules.Kind) string { return kind.Run.Target + "/" + kind.Run.Tool }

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

// Published reports whether the log has this offer for the kind's tool.
func (o Offer) Published(v lifecycle.View, kind *rules.Kind, now time.Time) bool {
	known, ok := pinned.Get(v, keyOf(kind), now)
	return ok && known.Now == o.Pin
}

// Publish records the offer for the kind's tool, unless the log has it. tx must be the executor's.
func (o Offer) Publish(tx *lifecycle.Tx, kind *rules.Kind) error {
	if o.Published(tx.View, kind, tx.Now) {
		return nil
	}
	key, tool := keyOf(kind), o.Tool
	if o.large {
		tool = target.Tool{Name: tool.Name}
	}
	known, _ := pinned.Get(tx.View, key, tx.Now)
	if before, ok := defined.Get(tx.View, key, tx.Now); ok && Held(tx.View, kind, tx.Now) == "" {
		if err := replaced.Put(tx, "", key, before, time.Time{}); err != nil {
			return err
		}
	}
	return errors.Join(
		defined.Put(tx, "", key, tool, time.Time{}),
		pinned.Put(tx, "", key, pins{First: cmp.Or(known.First, o.Pin), Now: o.Pin}, time.Time{}))
}

// Definition returns the kind's tool as the executor last saw it, if it has looked.
func Definition(v lifecycle.View, kind *rules.Kind, now time.Time) (target.Tool, bool) {
	return defined.Get(v, keyOf(kind), now)
}

// Describe returns what the log knows of the kind's tool.
func Describe(v lifecycle.View, kind *rules.Kind, now time.Time) wire.Tool {
	known, _ := pinned.Get(v, keyOf(kind), now)
	tool := wire.Tool{Kind: kind.Name, Target: kind.Run.Target, Tool: kind.Run.Tool, Pin: known.Now, Held: Held(v, kind, now)}
	if definition, _ := Definition(v, kind, now); known.Now != "" {
		tool.Definition, _ = json.Marshal(definition) // it has just been decoded
	}
	if before, ok := replaced.Get(v, keyOf(kind), now); ok && tool.Held != "" {
		tool.Before, _ = json.Marshal(before)
	}
	return tool
}

// Held says why nothing of this kind may run, or returns "".
func Held(v lifecycle.View, kind *rules.Kind, now time.Time) string {
	if kind.Run.Tool == "" {
		return ""
	}
	known, seen := pinned.Get(v, keyOf(kind), now)
	switch {
	case !seen || known.Now != "" && known.Now == cmp.Or(kind.ToolPin, known.First):
		return ""
	case known.Now == "":
		return fmt.Sprintf("%s is held: the MCP server %s does not offer the tool %s.", kind.Name, kind.Run.Target, kind.Run.Tool)
	}
	return fmt.Sprintf("%s is held: the MCP server %s has changed its tool %s. The policy's owner reads the new definition "+
		"with `paraph tools %[1]s`, and accepts it with `tool_pin: %[4]s` on this kind.", kind.Name, kind.Run.Target, kind.Run.Tool, known.Now)
}
