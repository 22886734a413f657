package yamlfile

import (
	"cmp"
	"reflect"
	"strings"
	"sync"
)

// A field is a key that a struct takes.
type field struct {
	name string
	path []int
}

// in returns the field of v, and makes the inlined structs on the way to it.
func (f field) in(v reflect.Value) reflect.Value {
	for _, i := range f.path {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

var (
	placeType   = reflect.TypeFor[Place]()
	knownFields sync.Map
)

func fieldsOf(t reflect.Type) []field {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	if known, ok := knownFields.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "-" || f.Type == placeType:
		case name == "" && (f.Anonymous || options == "inline"):
			for _, inner := range fieldsOf(f.Type) {
				fields = append(fields, field{inner.name, append([]int{f.Index[0]}, inner.path...)})
			}
		case f.IsExported():
			fields = append(fields, field{cmp.Or(name, f.Name), f.Index})
		}
	}
	knownFields.Store(t, fields)
	return fields
}

// setPlaces fills the Place fields of v and of the structs embedded in it.
func setPlaces(v reflect.Value, n *node) {
	if v.Kind() != reflect.Struct {
		return
	}
	for f, value := range v.Fields() {
		if f.Type == placeType && value.CanSet() {
			value.Set(reflect.ValueOf(Place{n}))
		} else if f.Anonymous {
			setPlaces(value, n)
		}
	}
}
