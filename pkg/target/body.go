package target

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
)

// rewrite passes each key and each scalar of a JSON value through change, and keeps the bytes between them.
func rewrite(value jsontext.Value, change func(scalar jsontext.Value, isKey bool) (jsontext.Value, error)) (jsontext.Value, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
	var out jsontext.Value
	for copied := 0; ; {
		switch decoder.PeekKind() {
		case '{', '}', '[', ']', 0:
			if _, err := decoder.ReadToken(); errors.Is(err, io.EOF) {
				return append(out, value[copied:]...), nil
			} else if err != nil {
				return nil, err
			}
			continue
		default:
		}
		container, length := decoder.StackIndex(decoder.StackDepth())
		scalar, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		changed, err := change(scalar, container == '{' && length%2 == 0)
		if err != nil {
			return nil, err
		}
		end := int(decoder.InputOffset())
		out = append(append(out, value[copied:end-len(scalar)]...), changed...)
		copied = end
	}
}

// texts returns the string values in a JSON template.
func texts(template jsontext.Value) (all []string) {
	if template.Kind() == '"' {
		return []string{action.Text(template)}
	}
	for _, member := range action.Members(template) {
		all = append(all, texts(member)...)
	}
	return all
}

// fill replaces the placeholders in a JSON template's string values. The result is canonical, like the arguments.
func fill(template jsontext.Value, values action.Values) (jsontext.Value, error) {
	filled, err := rewrite(template, func(scalar jsontext.Value, isKey bool) (jsontext.Value, error) {
		if isKey || scalar.Kind() != '"' {
			return scalar, nil
		}
		text := action.Text(scalar)
		if names := action.Placeholders(text); len(names) == 1 && len(names[0])+2 == len(text) {
			value, ok := values.Lookup(names[0])
			if !ok {
				return nil, fmt.Errorf("%s has no value", text)
			}
			return value, nil
		}
		expanded, err := values.Expand(text, verbatim)
		return quote(expanded), err
	})
	if err != nil {
		return nil, err
	}
	return action.Canonical(filled)
}

func verbatim(text string) string { return text }

// quote returns text as a JSON string, with U+FFFD for bytes that are not UTF-8.
func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}
