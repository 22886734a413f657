package action

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Rewrite passes each key and each scalar of a JSON value through change, and keeps the bytes between them.
func Rewrite(value jsontext.Value, change func(scalar jsontext.Value, isKey bool) (jsontext.Value, error)) (jsontext.Value, error) {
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

// Texts returns the string values in a JSON template.
func Texts(template jsontext.Value) (all []string) {
	if template.Kind() == '"' {
		return []string{Text(template)}
	}
	for _, member := range Members(template) {
		all = append(all, Texts(member)...)
	}
	return all
}

// Fill replaces the placeholders in a JSON template's string values. A string that is one placeholder takes that
// value, with its type. The result is canonical.
func (v Values) Fill(template jsontext.Value) (jsontext.Value, error) {
	filled, err := Rewrite(template, func(scalar jsontext.Value, isKey bool) (jsontext.Value, error) {
		if isKey || scalar.Kind() != '"' {
			return scalar, nil
		}
		text := Text(scalar)
		if names := Placeholders(text); len(names) == 1 && len(names[0])+2 == len(text) {
			value, ok := v.Lookup(names[0])
			if !ok {
				return nil, fmt.Errorf("%s has no value", text)
			}
			return value, nil
		}
		expanded, err := v.Expand(text, Verbatim)
		return Quote(expanded), err
	})
	if err != nil {
		return nil, err
	}
	return Canonical(filled)
}

// Verbatim is the escape for Expand that changes nothing.
func Verbatim(text string) string { return text }

// Quote returns text as a JSON string, with U+FFFD for bytes that are not UTF-8.
func Quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}
