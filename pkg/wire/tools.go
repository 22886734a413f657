package wire

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
)

// Tools lists the kinds that run on MCP targets.
type Tools struct {
	Items []Tool `json:"items"`
}

// A Tool is the tool of an MCP server behind one kind.
type Tool struct {
	Kind   action.Kind `json:"kind"`
	Target string      `json:"target"`
	Tool   string      `json:"tool"`
	// Pin names Definition, which is what the server offers now. Both are absent if it has not been seen to offer the tool.
	Pin        string         `json:"pin,omitempty"`
	Definition jsontext.Value `json:"definition,omitzero"`
	// Held says why nothing of the kind may run, and Before is then the definition that last could.
	Held   string         `json:"held,omitempty"`
	Before jsontext.Value `json:"before,omitzero"`
}
