package schemas_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/paraph/paraph/pkg/app/apptest"
	"github.com/paraph/paraph/schemas"
)

func validate(t *testing.T, name string, text []byte) error {
	t.Helper()
	schema, err := apptest.Schema(name)
	if err != nil {
		t.Fatal(err)
	}
	converted, err := yaml.YAMLToJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(converted))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

func TestTheExamplesMatchTheirSchemas(t *testing.T) {
	for file, schema := range map[string]string{
		"paraph.yaml": "config.schema.json", "policy.yaml": "policy.schema.json", "policy_test.yaml": "policy-tests.schema.json",
	} {
		examples, _ := filepath.Glob("../examples/*/" + file)
		if len(examples) == 0 {
			t.Errorf("no example has a %s", file)
		}
		for _, example := range examples {
			text, err := os.ReadFile(example)
			if err != nil {
				t.Fatal(err)
			}
			if err := validate(t, schema, text); err != nil {
				t.Errorf("%s: %v", example, err)
			}
		}
		if validate(t, schema, []byte("misspelt: 1")) == nil {
			t.Errorf("%s allows any key", schema)
		}
	}
}

func TestAnEventsDataMustMatchItsType(t *testing.T) {
	const event = `{specversion: "1.0", id: "1.w", source: /paraph/inbox, type: paraph.switch.resumed.v1, time: "2027-01-02T08:00:00Z",
 datacontenttype: application/json, dataschema: "urn:paraph:switch.resumed.v1", data: `
	if err := validate(t, "events.schema.json", []byte(event+`{scope: {}, by: {id: ada}}}`)); err != nil {
		t.Error(err)
	}
	if validate(t, "events.schema.json", []byte(event+`{scope: {}}}`)) == nil {
		t.Error("an event without a required field passed")
	}
}

func TestEverySchemaThatOpenAPINamesCompiles(t *testing.T) {
	text, err := schemas.Files.ReadFile(schemas.OpenAPI)
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource(schemas.OpenAPI, document) != nil {
		t.Fatal(err)
	}
	references := regexp.MustCompile(`#/components/schemas/[^"]+`).FindAll(text, -1)
	for _, reference := range references {
		if _, err := compiler.Compile(schemas.OpenAPI + string(reference)); err != nil {
			t.Error(err)
		}
	}
	if len(references) == 0 {
		t.Error("the document names no schema")
	}
}
