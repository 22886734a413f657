package cli

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/rules"
	"github.com/paraph/paraph/pkg/target"
	"github.com/paraph/paraph/pkg/upstream"
	"github.com/paraph/paraph/pkg/visible"
)

//go:embed starter/tools.yaml
var toolsPolicy string

// A draftKind is one kind of a drafted policy. Its strings are YAML.
type draftKind struct {
	Comment, Kind, Title, Tool, Pin, Args string
	ReadOnly                              bool
}

var notInKind = regexp.MustCompile(`^[.-]|[^A-Za-z0-9_.-]`)

// draftPolicy returns a policy in which each tool needs approval, whatever the server says of it.
func draftPolicy(tools []target.Tool) (string, error) {
	if len(tools) == 0 {
		return "", errors.New("the MCP server offers no tools")
	}
	var kinds []draftKind
	taken := map[string]bool{}
	for _, tool := range tools {
		name := fmt.Sprintf("%.100s", cmp.Or(notInKind.ReplaceAllString(tool.Name, "_"), "_"))
		for base, n := name, 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprint(base, "_", n)
		}
		taken[strings.ToLower(name)] = true
		kind, err := draftOf(name, tool)
		if err != nil {
			return "", err
		}
		// The policy takes only a schema that stands alone. Without one, the server does the checking.
		if _, err := renderPolicy(kind); err != nil {
			kind.Args, kind.Title = "", ""
		}
		kinds = append(kinds, kind)
	}
	return renderPolicy(kinds...)
}

func draftOf(name string, tool target.Tool) (draftKind, error) {
	offer, err := upstream.NewOffer(tool)
	sentence, _, _ := strings.Cut(strings.Join(strings.Fields(tool.Description), " "), ". ")
	readOnly, _ := action.Field(tool.Annotations, "readOnlyHint")
	kind := draftKind{
		Comment: visible.Line(visible.Cut(cmp.Or(sentence, "No description"), 110)),
		Kind:    yamlWord(name), Tool: yamlWord(tool.Name), Pin: offer.Pin, ReadOnly: string(readOnly) == "true",
	}
	if schema := tool.InputSchema.Clone(); schema.Compact() == nil {
		kind.Args = visible.JSON(string(schema))
	}
	// The first required argument usually says what a call is about, such as a path.
	first, _ := action.Field(tool.InputSchema, "required", "0")
	argument := action.Text(first)
	if is, _ := action.Field(tool.InputSchema, "properties", argument, "type"); action.Text(is) == "string" && variableName.MatchString(argument) {
		kind.Title = strconv.Quote(name + " {" + argument + "}")
	}
	return kind, err
}

func renderPolicy(kinds ...draftKind) (string, error) {
	var policy strings.Builder
	if err := template.Must(template.New("").Parse(toolsPolicy)).Execute(&policy, kinds); err != nil {
		return "", err
	}
	_, err := rules.Parse("the drafted policy", []byte(policy.String()), nil)
	return policy.String(), err
}

// yamlWord quotes a name unless YAML is sure to read it as that text.
func yamlWord(name string) string {
	if variableName.MatchString(name) && !strings.EqualFold(name, "null") {
		return name
	}
	return strconv.Quote(name)
}
