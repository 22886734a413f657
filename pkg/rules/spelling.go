package rules

import (
	"fmt"
	"slices"
	"strings"
)

// misspelt says which argument differs from one that the policy reads in letter case alone, if any. Many servers match
// keys in any case, and would act on a value that no rule has seen.
func (it *item) misspelt() string {
	k := it.kind
	if len(k.Rules)+len(k.Limits) == 0 && k.Amount == nil || len(k.arguments) == 0 {
		return ""
	}
	args, _ := it.decodedArgs().(map[string]any)
	for key, value := range args {
		if _, read := k.arguments[key]; read {
			if cause := k.misspeltIn(value); cause != "" {
				return cause
			}
			continue
		}
		for name := range k.arguments {
			if strings.EqualFold(key, name) && !k.declares(key) {
				return spellAs(key, name)
			}
		}
	}
	return ""
}

// misspeltIn is misspelt for the inside of an argument.
func (k *Kind) misspeltIn(value any) (cause string) {
	switch value := value.(type) {
	case []any:
		for _, inner := range value {
			if cause = k.misspeltIn(inner); cause != "" {
				return cause
			}
		}
	case map[string]any:
		for key, inner := range value {
			if slices.Contains(k.fields, key) {
				cause = k.misspeltIn(inner)
			} else if i := slices.IndexFunc(k.fields, func(name string) bool { return strings.EqualFold(key, name) }); i >= 0 {
				cause = spellAs(key, k.fields[i])
			}
			if cause != "" {
				return cause
			}
		}
	}
	return ""
}

func spellAs(key, name string) string {
	return fmt.Sprintf("%q could be taken for %q, which is how the policy spells it", key, name)
}

func (k *Kind) declares(argument string) bool {
	return k.schema != nil && (k.schema.Properties[argument] != nil || slices.Contains(k.schema.Required, argument))
}

// noteFields keeps the names by which a chain goes into an argument.
func (k *Kind) noteFields(path []string) {
	switch {
	case path[0] == "args" && len(path) > 2:
		path = path[2:]
	case !slices.Contains(variables, path[0]):
		// An item of some list, as in args.lines.exists(l, l.count > 10).
		path = path[1:]
	default:
		return
	}
	for _, name := range path {
		if !slices.Contains(k.fields, name) {
			k.fields = append(k.fields, name)
		}
	}
}
