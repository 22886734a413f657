package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/visible"
)

// The most characters of one value in a title or a reason, of a bundle's title, and of a subject.
const (
	longestValue   = 80
	longestTitle   = 200
	longestSubject = 120
)

// fill returns a template as one line for people. A placeholder without a value stays as written.
func fill(template string, values action.Values) string {
	if !strings.Contains(template, "{") {
		return template
	}
	text, _ := values.Expand(template, func(value string) string { return visible.Line(visible.Cut(value, longestValue)) })
	return text
}

func valuesOf(a action.Action, position int, facts []lifecycle.Fact) action.Values {
	return action.Values{Args: a.Args, Facts: lifecycle.FactValues(facts, position)}
}

// Titles says each action in plain words. Long values are cut, and none is sensitive.
func (p *Policy) Titles(actions []action.Action, facts []lifecycle.Fact) []string {
	titles := make([]string, len(actions))
	for i, a := range actions {
		if k, ok := p.Kind(a.Kind); ok {
			titles[i] = k.title(valuesOf(a, i, facts))
		} else {
			titles[i] = visible.Line(visible.Cut(string(a.Kind), longestValue))
		}
	}
	return titles
}

func (k *Kind) title(values action.Values) string {
	return cmp.Or(fill(k.Title, values), string(k.Name))
}

// joinTitles names as many actions of a bundle as fit, and counts the rest.
func joinTitles(titles []string) string {
	joined := ""
	for i, title := range titles {
		switch {
		case i == 0:
			joined = title
		case len(joined)+len(title) > longestTitle:
			return fmt.Sprintf("%s; and %d more", joined, len(titles)-i)
		default:
			joined += "; " + title
		}
	}
	return joined
}

// subject returns what the action is about, or nothing if a value is missing. Different long subjects stay different.
func (k *Kind) subject(values action.Values) string {
	if k.Subject == "" {
		return ""
	}
	name, err := values.Expand(k.Subject, strings.TrimSpace)
	if err != nil {
		return ""
	}
	if short := visible.Cut(name, longestSubject); short != name {
		return short + shortSum(name)
	}
	return name
}

// Changes returns the before-and-after rows of the action at a position, with their values whole. A row is left out
// if a value is missing. The values may be sensitive, and are not yet made visible.
func (p *Policy) Changes(a action.Action, position int, facts []lifecycle.Fact) []Change {
	k, ok := p.Kind(a.Kind)
	if !ok {
		return nil
	}
	var rows []Change
	values := valuesOf(a, position, facts)
	for _, row := range k.Changes {
		before, knownBefore := whole(row.Before, values)
		after, knownAfter := whole(row.After, values)
		if knownBefore && knownAfter {
			rows = append(rows, Change{Label: row.Label, Before: before, After: after})
		}
	}
	return rows
}

// whole fills a template. A lone placeholder whose value is null gives the empty text, as for an order with no owner.
func whole(template string, values action.Values) (string, bool) {
	if value, ok := values.Lookup(strings.Trim(template, "{}")); ok && value.Kind() == 'n' && strings.HasPrefix(template, "{") {
		return "", true
	}
	text, err := values.Expand(template, action.Verbatim)
	return text, err == nil
}
