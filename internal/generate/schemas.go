package main

import (
	"encoding"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"

	"github.com/paraph/paraph/pkg/bus"
	"github.com/paraph/paraph/pkg/config"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/rehearse"
	"github.com/paraph/paraph/pkg/rules"
)

// A file is a YAML file that people write.
type file struct {
	name string
	root reflect.Type
}

var (
	configFile      = file{"paraph.yaml", reflect.TypeFor[config.Config]()}
	policyFile      = file{"policy.yaml", reflect.TypeFor[rules.File]()}
	policyTestsFile = file{"policy_test.yaml", reflect.TypeFor[rehearse.Suite]()}
)

// A catalog collects the schemas of named types.
type catalog struct {
	reflector   *jsonschema.Reflector
	definitions jsonschema.Definitions
}

// newCatalog describes JSON on the wire, or, if written is set, YAML as people may write it.
func (s *source) newCatalog(written bool) *catalog {
	return &catalog{definitions: jsonschema.Definitions{}, reflector: &jsonschema.Reflector{
		Anonymous: true, RequiredFromJSONSchemaTags: written, LookupComment: s.describe,
		Mapper: func(t reflect.Type) *jsonschema.Schema { return s.special(t, written) },
		Namer: func(t reflect.Type) string {
			if t.Kind() != reflect.Struct && t.Kind() != reflect.String || t.Name() == "" {
				return ""
			}
			return strings.TrimPrefix(path.Base(t.PkgPath())+"."+t.Name(), "wire.")
		},
	}}
}

// of returns a reference to a type's schema.
func (c *catalog) of(t reflect.Type) *jsonschema.Schema {
	schema := c.reflector.ReflectFromType(t)
	maps.Copy(c.definitions, schema.Definitions)
	schema.Definitions, schema.Version = nil, ""
	return schema
}

func anyOf(types ...string) *jsonschema.Schema {
	schema := &jsonschema.Schema{}
	for _, name := range types {
		schema.AnyOf = append(schema.AnyOf, &jsonschema.Schema{Type: name})
	}
	return schema
}

// special returns the schema of a type whose JSON form is not that of its fields, or nil.
func (s *source) special(t reflect.Type, written bool) *jsonschema.Schema {
	text := reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	switch {
	case t == reflect.TypeFor[time.Time]():
		return nil
	case t == reflect.TypeFor[jsontext.Value]():
		return &jsonschema.Schema{Comments: "any JSON value"}
	case t == reflect.TypeFor[lifecycle.Confidence](), written && (text || t.Kind() == reflect.String):
		return anyOf("string", "number")
	case text:
		return &jsonschema.Schema{Type: "string"}
	case written && t.Kind() == reflect.Slice && s.special(t.Elem(), true) != nil:
		one := s.special(t.Elem(), true)
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "array", Items: one}, one}}
	case t == reflect.TypeFor[lifecycle.Mode]():
		return &jsonschema.Schema{Type: "string", Enum: append(slices.Clone(s.constants[keyOf(t)]), "")} // empty until routed
	case t.Kind() == reflect.String && t != reflect.TypeFor[lifecycle.Role]():
		return &jsonschema.Schema{Type: "string", Enum: s.constants[keyOf(t)]}
	}
	return nil
}

func (s *source) fileSchema(f file) *jsonschema.Schema {
	c := s.newCatalog(true)
	schema := c.of(f.root)
	for _, definition := range c.definitions {
		// A key with nothing after it is null.
		definition.Type, definition.Extras = "", map[string]any{"type": []string{"object", "null"}}
	}
	schema.Version, schema.Title, schema.Definitions = jsonschema.Version, f.name, c.definitions
	return schema
}

// eventsSchema describes an event's envelope. Each type's data has its own entry, whose $id is the event's dataschema.
func (s *source) eventsSchema() *jsonschema.Schema {
	const id = "urn:paraph:events"
	c := s.newCatalog(false)
	envelope := &jsonschema.Schema{
		Version: jsonschema.Version, ID: id, Title: "An event on the working stream and in the audit log", Type: "object",
		Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema, Definitions: c.definitions,
		Required: []string{"specversion", "id", "source", "type", "time", "datacontenttype", "dataschema", "data"},
	}
	for _, name := range slices.Concat(envelope.Required, []string{"subject", "correlationid", "causationid", "traceparent"}) {
		envelope.Properties.Set(name, &jsonschema.Schema{Type: "string"})
	}
	var names []any
	for _, t := range lifecycle.Catalog {
		names = append(names, t.Name)
		urn := bus.SchemaURN(t.Name)
		c.definitions[t.Name] = &jsonschema.Schema{ID: jsonschema.ID(urn), Ref: id + c.of(t.Payload).Ref}
		when, then := &jsonschema.Schema{Properties: jsonschema.NewProperties()}, &jsonschema.Schema{Properties: jsonschema.NewProperties()}
		when.Properties.Set("type", &jsonschema.Schema{Const: t.Name})
		then.Properties.Set("dataschema", &jsonschema.Schema{Const: urn})
		then.Properties.Set("data", &jsonschema.Schema{Ref: urn})
		if t.InHistory() {
			then.Required = []string{"subject", "correlationid"}
		}
		envelope.AllOf = append(envelope.AllOf, &jsonschema.Schema{If: when, Then: then})
	}
	envelope.Properties.Set("specversion", &jsonschema.Schema{Const: "1.0"})
	envelope.Properties.Set("type", &jsonschema.Schema{Enum: names})
	envelope.Properties.Set("time", &jsonschema.Schema{Type: "string", Format: "date-time"})
	envelope.Properties.Set("data", &jsonschema.Schema{Type: "object"})
	return envelope
}
