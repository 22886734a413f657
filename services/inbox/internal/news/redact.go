package news

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/money"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/wire"
)

// redact leaves codes, roles and times. A fact, another argument, the agent's evidence, a target's error or a comment
// can repeat a sensitive value in any spelling, so all such text goes.
func redact(b *wire.Brief, policy *rules.Policy, p *lifecycle.Proposal, content *lifecycle.Content) {
	Withhold(b, wire.Sensitive)
	// The route was made from other arguments, or when other arguments were sensitive.
	outdated := p.RoutedAt != p.Revision || p.Route.Version != policy.Version(p.Kinds) || !p.Route.Terms.Sensitive
	if outdated {
		b.Amounts = nil
	}
	secrets := secretsOf(policy, content.Actions)
	if outdated || echoes(b.Title, secrets) {
		b.Title = Kinds(p.Kinds)
	}
	if slices.ContainsFunc(b.Amounts, func(a money.Amount) bool { return echoes(a.Value.String(), secrets) }) {
		b.Amounts = nil
	}
	if echoes(b.OnBehalfOf, secrets) {
		b.OnBehalfOf = ""
	}
}

// Withhold takes the details and all free text but the title out of a brief.
func Withhold(b *wire.Brief, why wire.Withheld) {
	b.Withheld, b.Approvable, b.Details, b.Detail = why, false, nil, ""
	because := make([]lifecycle.Reason, len(b.Because))
	for i, reason := range b.Because {
		because[i].Code = reason.Code
	}
	b.Because = because
	if b.Notice != nil {
		b.Notice = &lifecycle.Notice{Code: b.Notice.Code}
	}
	if b.Decision != nil {
		b.Decision = &wire.Verdict{Verdict: b.Decision.Verdict, Reason: b.Decision.Reason}
	}
}

// Kinds names a proposal in the policy's words alone.
func Kinds(kinds []action.Kind) string {
	var names []string
	for _, kind := range kinds {
		if !slices.Contains(names, string(kind)) {
			names = append(names, string(kind))
		}
	}
	return strings.Join(names, ", ")
}

// secretsOf returns the text of every string and number inside a sensitive argument.
func secretsOf(policy *rules.Policy, actions []action.Action) (secrets []string) {
	var collect func(jsontext.Value)
	collect = func(value jsontext.Value) {
		if kind := value.Kind(); kind == '"' || kind == '0' {
			secrets = append(secrets, action.Text(value))
		}
		for _, member := range action.Members(value) {
			collect(member)
		}
	}
	for _, a := range actions {
		kind, known := policy.Kind(a.Kind)
		for name, value := range action.Members(a.Args) {
			if !known || kind.IsSensitive(name) {
				collect(value)
			}
		}
	}
	return secrets
}

// telling is the shortest run of letters and digits that counts as part of a longer secret.
const telling = 6

// echoes reports whether a short text holds a secret, or a telling part of one, whatever its case and separators.
func echoes(text string, secrets []string) bool {
	letters, runs := bare(text), map[string]bool{}
	for i := range letters {
		for n := 1; n <= telling && i+n <= len(letters); n++ {
			runs[string(letters[i:i+n])] = true
		}
	}
	return slices.ContainsFunc(secrets, func(secret string) bool {
		letters := bare(secret)
		for i, n := 0, min(telling, len(letters)); n > 0 && i+n <= len(letters); i++ {
			if runs[string(letters[i:i+n])] {
				return true
			}
		}
		return false
	})
}

func bare(text string) []rune {
	return slices.DeleteFunc([]rune(strings.ToLower(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
