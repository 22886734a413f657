package yamlfile

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// decode stores n in v. what names the value in errors.
func (n *node) decode(what string, v reflect.Value) error {
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return n.decode(what, v.Elem())
	}
	switch into := v.Addr().Interface().(type) {
	case json.Unmarshaler, json.UnmarshalerFrom, *any:
		return n.decodeJSON(what, into)
	case encoding.TextUnmarshaler:
		if n.shape != mapping || len(fieldsOf(v.Type())) == 0 {
			setPlaces(v, n)
			return n.decodeText(what, into)
		}
	}
	switch v.Kind() {
	case reflect.Struct:
		return n.decodeStruct(what, v)
	case reflect.Map:
		return n.decodeMap(what, v)
	case reflect.Slice:
		return n.decodeSlice(what, v)
	default:
		return n.decodeScalar(what, v)
	}
}

func (n *node) decodeJSON(what string, into any) error {
	data, err := n.appendJSON(nil)
	if err != nil {
		return err
	}
	switch into := into.(type) {
	case *jsontext.Value:
		*into = data
	case json.Unmarshaler:
		err = into.UnmarshalJSON(data)
	default:
		err = json.Unmarshal(data, into, json.RejectUnknownMembers(true))
	}
	return n.refused(what, err)
}

func (n *node) decodeText(what string, into encoding.TextUnmarshaler) error {
	if n.shape != scalar {
		return n.notScalar(what)
	}
	return n.refused(what, into.UnmarshalText([]byte(n.text)))
}

// refused places a type's own error, unless it might quote a variable's value.
func (n *node) refused(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case n.expanded():
		return n.errorf("%s cannot take the value that the environment gives it", what)
	}
	return n.errorf("%s: %v", what, err)
}

func (n *node) expanded() bool {
	return n.text != n.written || slices.ContainsFunc(n.items, (*node).expanded)
}

func (n *node) wantKeys(what string) error {
	switch n.shape {
	case list:
		return n.errorf("%s takes keys with values, not a list: remove the - or [ ]", what)
	case scalar:
		return n.errorf(`%s takes keys with values, each written as "key: value" with a space after the colon`, what)
	default:
		return nil
	}
}

func (n *node) decodeStruct(what string, v reflect.Value) error {
	if err := n.wantKeys(what); err != nil {
		return err
	}
	setPlaces(v, n)
	fields := fieldsOf(v.Type())
	seen := make([]*node, len(fields))
	for i, key := range n.keys {
		value := n.items[i]
		f := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.name, key) })
		if f < 0 {
			return value.unknownKey(what, key, fields)
		}
		if seen[f] != nil {
			return value.errorf("%q is written twice, here and on line %d: keep one", key, seen[f].line)
		}
		seen[f] = value
		if err := value.decode(fields[f].name, fields[f].in(v)); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) unknownKey(what, key string, fields []field) error {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	if len(names) == 0 {
		return n.errorf("%s takes no keys: write {}", what)
	}
	return n.errorf("%s has no key %.60q%s", what, key, Suggest(key, names))
}

func (n *node) decodeMap(what string, v reflect.Value) error {
	if err := n.wantKeys(what); err != nil {
		return err
	}
	if v.IsNil() {
		v.Set(reflect.MakeMapWithSize(v.Type(), len(n.keys)))
	}
	seen := make(map[any]int, len(n.keys))
	for i, name := range n.keys {
		item := n.items[i]
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		written := &node{file: n.file, line: item.line, shape: scalar, text: name, written: name}
		if err := written.decode(what, key); err != nil {
			return err
		}
		if line, twice := seen[key.Interface()]; twice {
			return item.errorf("%q is written twice, here and on line %d: keep one", name, line)
		}
		seen[key.Interface()] = item.line
		if err := item.decode(fmt.Sprintf("%.60q", name), value); err != nil {
			return err
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func (n *node) decodeSlice(what string, v reflect.Value) error {
	items := n.items
	// Where any text would do as an item, "a, b" would be misread as one.
	_, parsesText := reflect.New(v.Type().Elem()).Interface().(encoding.TextUnmarshaler)
	switch {
	case n.shape == scalar && (parsesText || !strings.ContainsAny(n.text, ", \t\n")):
		items = []*node{n}
	case n.shape == scalar || n.shape == mapping:
		return n.errorf(`%s takes a list: write [first, second], or start each item on its own line with "- "`, what)
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if item.shape == nothing {
			return item.errorf("an item of %s is empty", what)
		}
		if err := item.decode("an item of "+what, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}
