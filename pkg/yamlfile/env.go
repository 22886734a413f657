package yamlfile

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// DecodeEnv is Decode, and also replaces each ${NAME} inside a value with that environment variable; $${NAME} stays as
// ${NAME}. A variable's value is never read as YAML, and no error quotes it. An unset variable is an error, except at or
// below the optional paths, such as targets.*.credentials, where it stands for the empty text.
func DecodeEnv(name string, src []byte, v any, optional ...string) error {
	root, err := parse(name, src, func(variable string, path []string) (string, bool) {
		value, set := os.LookupEnv(variable)
		return value, set || slices.ContainsFunc(optional, func(pattern string) bool { return below(path, pattern) })
	})
	if err != nil {
		return err
	}
	return root.decode("the file", reflect.ValueOf(v).Elem())
}

// A lookup returns the value of a variable that stands at a path of keys and list positions.
type lookup func(variable string, path []string) (value string, set bool)

func below(path []string, pattern string) bool {
	steps := strings.Split(pattern, ".")
	return len(path) >= len(steps) && slices.EqualFunc(steps, path[:len(steps)], func(step, key string) bool {
		return step == "*" || strings.EqualFold(step, key)
	})
}

// While the file is parsed, two characters that Unicode reserves for internal use stand in for a variable's braces.
// YAML would otherwise take them for structure in {key: ${NAME}}.
const openBrace, closeBrace = "\uFDD0", "\uFDD1"

var (
	variable       = regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`)
	maskedVariable = regexp.MustCompile(`\$?\$` + openBrace + `\w+` + closeBrace + `|\$?\$\{`)
	unmask         = strings.NewReplacer(openBrace, "{", closeBrace, "}").Replace
)

func mask(text string) string {
	return variable.ReplaceAllString(text, "$$"+openBrace+"${1}"+closeBrace)
}

// expand fills in the variables of a scalar.
func (n *node) expand(find lookup, path []string) (err error) {
	n.written = unmask(n.text)
	n.text = maskedVariable.ReplaceAllStringFunc(n.text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return unmask(match[1:])
		}
		name := strings.Trim(unmask(match), "${}")
		value, set := find(name, path)
		if name == "" {
			err = n.errorf("write a variable as ${NAME}, with letters, digits and _ only, or write $${ to keep these characters")
		} else if !set {
			err = n.errorf("the environment variable %s is not set", name)
		}
		return value
	})
	return err
}
