package action

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// A Change is one argument that differs between two versions of a proposal. A side is absent where the argument is.
type Change struct {
	Action int            `json:"action"`
	Name   string         `json:"name"`
	From   jsontext.Value `json:"from,omitzero"`
	To     jsontext.Value `json:"to,omitzero"`
}

// Diff lists the top-level arguments that differ, comparing actions by position.
func Diff(before, after []Action) []Change {
	var changes []Change
	for i := range max(len(before), len(after)) {
		from, to := argsAt(before, i), argsAt(after, i)
		old := map[string]jsontext.Value{}
		for name, value := range Members(from) {
			old[name] = value
		}
		for name, value := range Members(to) {
			if !bytes.Equal(old[name], value) {
				changes = append(changes, Change{Action: i, Name: name, From: old[name], To: value})
			}
			delete(old, name)
		}
		for name, value := range Members(from) {
			if old[name] != nil {
				changes = append(changes, Change{Action: i, Name: name, From: value})
			}
		}
	}
	return changes
}

func argsAt(actions []Action, position int) jsontext.Value {
	if position >= len(actions) {
		return nil
	}
	return actions[position].Args
}
