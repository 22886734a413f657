package target

import (
	"bytes"
	"cmp"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
)

const (
	hidden = "[credential]"
	// A shorter secret is hidden only where it stands as a word, since it turns up inside others by chance.
	distinctiveLength = 8
)

var xmlNames = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;")

// secrets are texts that must not leave this package, longest first.
type secrets []string

// with returns a copy that also has these values, as they are and as an error, a URL or a page would quote them.
func (s secrets) with(values ...string) secrets {
	all := slices.Clone(s)
	for _, value := range values {
		if value != "" {
			quoted := strconv.Quote(value)
			all = append(all, value, quoted[1:len(quoted)-1], url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value), xmlNames.Replace(value))
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(all)
}

func (s secrets) hide(text string) string {
	for _, secret := range s {
		if len(secret) >= distinctiveLength {
			text = strings.ReplaceAll(text, secret, hidden)
		} else {
			text = hideWord(text, secret)
		}
	}
	return text
}

func hideWord(text, word string) string {
	parts := strings.Split(text, word)
	var b strings.Builder
	for i, part := range parts[:len(parts)-1] {
		b.WriteString(part)
		next := parts[i+1]
		if (part != "" && alphanumeric(part[len(part)-1])) || (next != "" && alphanumeric(next[0])) {
			b.WriteString(word)
		} else {
			b.WriteString(hidden)
		}
	}
	return b.String() + parts[len(parts)-1]
}

func alphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// json returns an answer as valid JSON without secrets. JSON that holds none keeps its bytes.
func (s secrets) json(answer []byte) jsontext.Value {
	value := jsontext.Value(bytes.TrimSpace(bytes.TrimPrefix(answer, []byte("\uFEFF"))))
	if len(value) == 0 {
		return nil
	}
	if !value.IsValid() {
		return action.Quote(s.hide(string(answer)))
	}
	if value = action.Shallow(value); !s.mayBeIn(value) {
		return value
	}
	clean, _ := action.Rewrite(value, func(scalar jsontext.Value, _ bool) (jsontext.Value, error) {
		text := action.Text(scalar)
		if without := s.hide(text); without != text && (scalar.Kind() == '"' || slices.Contains(s, text) && len(text) >= distinctiveLength) {
			return action.Quote(without), nil
		}
		return scalar, nil
	})
	if !clean.IsValid() {
		// Two keys became the same.
		return action.Quote(string(clean))
	}
	return clean
}

// mayBeIn errs towards yes. A \u escape can spell anything; the others only put backslashes into a secret's quoted form.
func (s secrets) mayBeIn(value jsontext.Value) bool {
	if len(s) == 0 {
		return false
	}
	bare := strings.ReplaceAll(string(value), `\`, "")
	return bytes.Contains(value, []byte(`\u`)) ||
		slices.ContainsFunc(s, func(secret string) bool { return strings.Contains(bare, strings.ReplaceAll(secret, `\`, "")) })
}
