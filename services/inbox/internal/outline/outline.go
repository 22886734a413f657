// Package outline breaks JSON into labelled parts, for reading and for editing. It never drops or shortens anything:
// what is too deep or too plentiful to break up stays one part, written as JSON.
package outline

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/web"
)

const deepest = 4

// A Part is a value with its name.
type Part struct {
	// Label is the schema's title or the name in plain words. If Verbatim is set it is the name, exactly.
	Label    string
	Verbatim bool
	// Hint is the schema's description.
	Hint string
	// Value is nil for a property that the schema offers and the object lacks.
	Value jsontext.Value
	// Parts is nil unless the value has been broken up.
	Parts []*Part
	// Field names the part in a form. It depends only on where the part stands in the value.
	Field string

	name     string
	schema   jsontext.Value
	required bool
}

// Of breaks a value into at most room parts. The schema may be nil. Different values on one form need different names.
func Of(name string, value, schema jsontext.Value, room int) *Part {
	b := breaker{root: schema, room: room}
	whole := &Part{Label: "All arguments", Value: value, Field: name, schema: b.resolve(schema)}
	b.breakUp(whole, 0)
	return whole
}

type breaker struct {
	root jsontext.Value
	room int
}

func field(value jsontext.Value, path ...string) jsontext.Value {
	found, _ := action.Field(value, path...)
	return found
}

func (b *breaker) resolve(schema jsontext.Value) jsontext.Value {
	if path, ok := strings.CutPrefix(action.Text(field(schema, "$ref")), "#/"); ok {
		return field(b.root, strings.Split(path, "/")...)
	}
	return schema
}

func (b *breaker) breakUp(p *Part, depth int) {
	var parts []*Part
	for name, value := range action.Members(p.Value) {
		if len(parts) >= b.room || depth == deepest {
			return
		}
		parts = append(parts, &Part{name: name, Value: value})
	}
	switch p.Value.Kind() {
	case '{':
		parts = b.properties(p, parts)
	case '[':
		items := b.resolve(field(p.schema, "items"))
		for i, part := range parts {
			part.Label, part.schema, part.required = "No. "+strconv.Itoa(i+1), items, true
		}
	default:
	}
	p.Parts, b.room = parts, b.room-len(parts)
	for _, part := range parts {
		sum := sha256.Sum256([]byte(p.Field + "/" + part.name))
		part.Field = "f" + hex.EncodeToString(sum[:16])
		b.breakUp(part, depth+1)
	}
}

// properties returns an object's members in the schema's order, with those that it lacks, and then the undeclared.
func (b *breaker) properties(object *Part, members []*Part) (parts []*Part) {
	var required []string
	for _, name := range action.Members(field(object.schema, "required")) {
		required = append(required, action.Text(name))
	}
	for name, schema := range action.Members(field(object.schema, "properties")) {
		part := &Part{name: name}
		if i := slices.IndexFunc(members, func(m *Part) bool { return m.name == name }); i >= 0 {
			part = members[i]
			members = slices.Delete(members, i, i+1)
		}
		part.schema, part.required = b.resolve(schema), slices.Contains(required, name)
		part.Label, part.Hint = action.Text(field(schema, "title")), action.Text(field(schema, "description"))
		parts = append(parts, part)
	}
	for _, member := range members {
		member.required = true // nothing says that it may go
	}
	parts = append(parts, members...)
	label(parts)
	return parts
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*$`)
	word      = regexp.MustCompile(`[A-Z][a-z]+`)
)

// words spells out a name in snake case or camel case: SDDocumentCategory becomes "SD document category".
func words(name string) string {
	spaced := word.ReplaceAllStringFunc(name, func(w string) string { return " " + strings.ToLower(w) })
	return web.Words(strings.Join(strings.Fields(strings.ReplaceAll(spaced, "_", " ")), " "))
}

// label puts names in plain words, except where one could then pass for another.
func label(parts []*Part) {
	uses := map[string]int{}
	for _, p := range parts {
		if p.Label == "" && plainName.MatchString(p.name) {
			p.Label = words(p.name)
		}
		uses[strings.ToLower(cmp.Or(p.Label, p.name))]++
	}
	for _, p := range parts {
		if p.Label == "" || uses[strings.ToLower(p.Label)] > 1 {
			p.Label, p.Verbatim = cmp.Or(p.name, `""`), true
		}
	}
}

// LabelOf returns the label of an object's member, or else the name itself.
func (p *Part) LabelOf(name string) string {
	if i := slices.IndexFunc(p.Parts, func(part *Part) bool { return part.name == name }); i >= 0 {
		return p.Parts[i].Label
	}
	return name
}
