package action

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json/jsontext"
)

const maxNumberLength = 1000

// Canonical returns a copy of one JSON value in the form of RFC 8785, except that integers keep every digit.
// It refuses any other number whose value that form would change, duplicate keys, invalid UTF-8, and nesting
// deeper than MaxDepth.
func Canonical(data []byte) (jsontext.Value, error) {
	if err := check(data); err != nil {
		return nil, err
	}
	value := jsontext.Value(bytes.Clone(data))
	if err := value.Canonicalize(jsontext.CanonicalizeRawInts(false)); err != nil {
		return nil, err
	}
	return value, nil
}

func check(data []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	for {
		token, err := decoder.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case decoder.StackDepth() > MaxDepth:
			return fmt.Errorf("values are nested more than %d deep", MaxDepth)
		case token.Kind() == '0' && !survives(token.String()):
			return fmt.Errorf("the number %.40s at %.80q cannot be kept exactly: send it as a string", token, decoder.StackPointer())
		}
	}
}

// survives reports whether a JSON number has the same value in canonical form.
func survives(number string) bool {
	if len(number) > maxNumberLength {
		return false
	}
	if !bytes.ContainsAny([]byte(number), ".eE") {
		return true
	}
	double, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return false
	}
	written, _, err := apd.NewFromString(number)
	if err != nil {
		return false
	}
	kept, err := new(apd.Decimal).SetFloat64(double)
	return err == nil && written.Cmp(kept) == 0
}

// Shallow returns a JSON value as it is, or as a string if it is nested so deeply that an event which holds it could
// not be read back.
func Shallow(value jsontext.Value) jsontext.Value {
	const deepest = 1000
	if bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) <= deepest {
		return value
	}
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(value)); decoder.StackDepth() <= deepest; {
		if _, err := decoder.ReadToken(); err != nil {
			return value
		}
	}
	return Quote(string(value))
}
