package target

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/action"
)

func checkPath(template string, on Type) error {
	bare := template
	for _, name := range action.Placeholders(template) {
		bare = strings.Replace(bare, "{"+name+"}", "x", 1)
	}
	path, query, _ := strings.Cut(bare, "?")
	switch _, err := url.PathUnescape(bare); {
	case !strings.HasPrefix(template, "/"):
		return fmt.Errorf("the path %q must start with /: it is added to the target's url", template)
	case strings.ContainsAny(bare, "{}"):
		return fmt.Errorf("the path %q has a brace outside a placeholder: write one as {name}, without spaces", template)
	case err != nil || strings.Contains(bare, "#"):
		return fmt.Errorf("in the path %q, write %% as %%25 and # as %%23", template)
	case climbs(path):
		return fmt.Errorf("the path %q has a . or .. segment", template)
	case on == OData && (strings.Count(path, "'")%2 != 0 || strings.Count(query, "'")%2 != 0):
		return fmt.Errorf("the path %q has a quote that is not closed", template)
	}
	return nil
}

// climbs reports whether some server would read a part of the decoded path as . or ..
func climbs(path string) bool {
	return strings.Contains(path, ".") && slices.ContainsFunc(
		strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' }),
		func(segment string) bool {
			segment, _, _ = strings.Cut(segment, ";")
			return segment == "." || segment == ".."
		})
}

// expandPath fills a path template, so that no value can change the structure of the URL. The result is escaped.
func expandPath(template string, values action.Values, on Type) (path, query string, err error) {
	path, query, _ = strings.Cut(template, "?")
	path, pathErr := expandPart(path, values, on, true)
	query, queryErr := expandPart(query, values, on, false)
	if decoded, _ := url.PathUnescape(path); pathErr == nil && climbs(decoded) {
		pathErr = errors.New("a value would put . or .. in the path")
	}
	return path, query, cmp.Or(pathErr, queryErr)
}

// bareLiteral matches what may stand outside quotes in an OData URL.
var bareLiteral = regexp.MustCompile(`^(-?[0-9]+(\.[0-9]+)?|true|false)$`)

func expandPart(template string, values action.Values, on Type, inPath bool) (string, error) {
	if template == "" {
		return "", nil
	}
	pieces := []string{template}
	if on == OData {
		pieces = strings.Split(template, "'")
	}
	for i, piece := range pieces {
		var unsafe error
		expanded, err := values.Expand(piece, func(text string) string {
			switch quoted := i%2 == 1; {
			case quoted:
				text = strings.ReplaceAll(text, "'", "''")
			case on == OData && !bareLiteral.MatchString(text):
				unsafe = errors.New("only a number, true or false may stand outside quotes in an OData URL: write '{name}'")
			case inPath && text == "":
				unsafe = errors.New("an empty value cannot stand in the path")
			}
			return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
		})
		if err := cmp.Or(err, unsafe); err != nil {
			return "", err
		}
		pieces[i] = expanded
	}
	return escapeLiterals(strings.Join(pieces, "'")), nil
}

// escapeLiterals escapes what a policy's author may type but a URL may not hold, such as the spaces in a $filter.
func escapeLiterals(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, c := range []byte(text) {
		if alphanumeric(c) || strings.IndexByte("-._~!$&'()*+,;=:@/?%", c) >= 0 {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}
