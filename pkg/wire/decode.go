package wire

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/problem"
)

// Decode reads a request strictly: unknown and repeated keys are refused. An empty body is an empty object.
func Decode(body []byte, into any) error {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	err := json.Unmarshal(body, into, json.RejectUnknownMembers(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + bytes.Count(body[:min(int(syntax.ByteOffset), len(body))], []byte("\n"))
		return problem.New(problem.Malformed, "This is not valid JSON, on line %d%s: %v.", line, within(syntax.JSONPointer), syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, json.ErrUnknownName):
		return problem.New(problem.Invalid, "There is no field %.80q%s. Names are in lower case; /openapi.json lists them.",
			semantic.JSONPointer.LastToken(), within(semantic.JSONPointer.Parent()))
	case semantic.Err != nil:
		return problem.New(problem.Invalid, "The value%s is wrong: %.200v.", within(semantic.JSONPointer), semantic.Err)
	}
	return problem.New(problem.Invalid, "The value%s must be %s.", within(semantic.JSONPointer), shape(semantic.GoType))
}

func within(pointer jsontext.Pointer) string {
	if pointer == "" {
		return ""
	}
	return fmt.Sprintf(" at %.80q", pointer)
}

func shape(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "a list"
	case reflect.Bool:
		return "true or false"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a number"
	}
}
