package apptest

import (
	"bytes"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/schemas"
)

var eventSchema = sync.OnceValues(func() (*jsonschema.Schema, error) { return Schema("events.schema.json") })

// Schema compiles a file of the schemas package.
func Schema(name string) (*jsonschema.Schema, error) {
	file, err := schemas.Files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	document, err := jsonschema.UnmarshalJSON(file)
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}

// checkEvents fails the test if an event so far cannot be read back, or does not match the published schema. Stop calls it.
func (s *Server) checkEvents() {
	const most = 3000 // the rest of a load test would only repeat these
	if s.Forged || s.Bus.Seq() > most || s.t.Failed() {
		return
	}
	schema, err := eventSchema()
	s.Must(err)
	for _, r := range s.Records() {
		if r.Stray() {
			continue
		}
		if _, err := bus.Decode(r.Seq, r.Raw); err != nil {
			s.t.Errorf("no other process could read %.500s: %v", r.Raw, err)
		}
		event, err := jsonschema.UnmarshalJSON(bytes.NewReader(r.Raw))
		s.Must(err)
		if err := schema.Validate(event); err != nil {
			s.t.Errorf("%s: %v\nIf the test made this event up, set Server.Forged.", r.Raw, err)
		}
	}
}
