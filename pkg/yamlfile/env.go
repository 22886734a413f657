package yamlfile

import (
	"os"
	"reflect"
	"regexp"
	"strings"
)

// DecodeEnv is Decode, and also replaces each ${NAME} inside a value with that environment variable; $${NAME} stays as
// ${NAME}. An unset variable is an error. A variable's value is never read as YAML, and no error quotes it.
func DecodeEnv(name string, src []byte, v any) error {
	root, err := parse(name, src, os.LookupEnv)
	if err != nil {
		return err
	}
	return root.decode("the file", reflect.ValueOf(v).Elem())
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
func (n *node) expand(lookup func(string) (string, bool)) (err error) {
	n.written = unmask(n.text)
	n.text = maskedVariable.ReplaceAllStringFunc(n.text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return unmask(match[1:])
		}
		name := strings.Trim(unmask(match), "${}")
		value, set := lookup(name)
		if name == "" {
			err = n.errorf("write a variable as ${NAME}, with letters, digits and _ only, or write $${ to keep these characters")
		} else if !set {
			err = n.errorf("the environment variable %s is not set", name)
		}
		return value
	})
	return err
}
