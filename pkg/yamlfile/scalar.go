package yamlfile

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	// looseNumber matches what some version of YAML reads as a number, and JSON does not.
	looseNumber = regexp.MustCompile(`^[-+]?(\d[\d_]*\.?\d*|\.\d+|0x[\da-fA-F]+|0o[0-7]+|\.(?i:inf|nan))([eE][-+]?\d+)?$`)
	truth       = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
)

func (n *node) notScalar(what string) error {
	if n.shape == nothing {
		return n.errorf("%s has no value: give one or remove it (a value that starts with # must be put in quotes)", what)
	}
	return n.errorf("%s takes one value, not several: put a value that starts with { or [ in quotes", what)
}

func (n *node) decodeScalar(what string, v reflect.Value) error {
	switch {
	case n.shape != scalar:
		return n.notScalar(what)
	case v.Kind() == reflect.String:
		v.SetString(n.text)
	case v.Kind() == reflect.Bool:
		value, ok := truth[strings.ToLower(n.text)]
		if !ok {
			return n.errorf("%s must be true or false, not %.40q", what, n.written)
		}
		v.SetBool(value)
	case !jsonNumber.MatchString(n.text):
		return n.errorf("%s must be a number without separators or leading zeros, not %.40q", what, n.written)
	case !setNumber(v, n.text):
		return n.errorf("%s cannot be %.40s: it takes a whole number of ordinary size", what, n.written)
	}
	return nil
}

func setNumber(v reflect.Value, text string) bool {
	switch {
	case v.CanInt():
		number, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(number)
		return err == nil
	case v.CanUint():
		number, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(number)
		return err == nil
	}
	number, err := strconv.ParseFloat(text, v.Type().Bits())
	v.SetFloat(number)
	return err == nil
}

func (n *node) appendJSON(data []byte) (_ []byte, err error) {
	brackets := "[]"
	switch n.shape {
	case nothing:
		return append(data, "null"...), nil
	case scalar:
		return n.appendScalar(data)
	case mapping:
		brackets = "{}"
	case list:
	}
	data = append(data, brackets[0])
	for i, item := range n.items {
		if i > 0 {
			data = append(data, ',')
		}
		if n.shape == mapping {
			if data, err = item.appendQuoted(data, n.keys[i]); err != nil {
				return nil, err
			}
			data = append(data, ':')
		}
		if data, err = item.appendJSON(data); err != nil {
			return nil, err
		}
	}
	return append(data, brackets[1]), nil
}

func (n *node) appendScalar(data []byte) ([]byte, error) {
	word := strings.ToLower(n.text)
	_, isTruth := truth[word]
	switch {
	case n.quoted || n.expanded():
	case word == "true" || word == "false":
		return append(data, word...), nil
	case jsonNumber.MatchString(n.text):
		return append(data, n.text...), nil
	case isTruth:
		return nil, n.errorf("%s can be read in two ways: write %t, or %q in quotes for the word", n.text, truth[word], n.text)
	case looseNumber.MatchString(n.text):
		return nil, n.errorf("%.40s can be read in two ways: write a plain number such as 10 or 0.5, or %.40q in quotes for the text", n.text, n.text)
	}
	return n.appendQuoted(data, n.text)
}

func (n *node) appendQuoted(data []byte, text string) ([]byte, error) {
	data, err := jsontext.AppendQuote(data, text)
	if err != nil {
		return nil, n.errorf("this value is not valid Unicode text")
	}
	return data, nil
}
