package lifecycle

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
)

// Content is what an agent asks for, and what it says about it.
type Content struct {
	Actions []action.Action `json:"actions"`
	Claims  Claims          `json:"claims,omitzero"`
}

// Claims are the agent's own words. They are shown as such and can only raise oversight.
type Claims struct {
	Evidence       []Evidence `json:"evidence,omitempty"`
	Recommendation string     `json:"recommendation,omitempty"`
	Confidence     Confidence `json:"confidence,omitempty"`
	// Flags are warnings that rules can read, such as conflicting_evidence.
	Flags []string `json:"flags,omitempty"`
}

// Evidence is one thing that the agent says it saw.
type Evidence struct {
	Source string `json:"source,omitempty"`
	Text   string `json:"text"`
}

// Confidence is a word such as "high", or a number kept as its text.
type Confidence string

// UnmarshalJSON accepts a string, a number or null.
func (c *Confidence) UnmarshalJSON(data []byte) error {
	value := jsontext.Value(data)
	if kind := value.Kind(); kind == '"' || kind == '0' {
		*c = Confidence(action.Text(value))
	} else if kind != 'n' {
		return errors.New(`confidence must be a word such as "high", or a number`)
	}
	return nil
}

// size approximates the memory that the content takes.
func (c *Content) size() int {
	const overhead = 32
	n := len(c.Claims.Recommendation) + len(c.Claims.Confidence)
	for _, a := range c.Actions {
		n += len(a.Args) + overhead
	}
	for _, e := range c.Claims.Evidence {
		n += len(e.Source) + len(e.Text) + overhead
	}
	for _, flag := range c.Claims.Flags {
		n += len(flag) + overhead
	}
	return n
}
