package upstream_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/paraph/paraph/pkg/target"
	"github.com/paraph/paraph/pkg/upstream"
)

func TestAPinFollowsEveryPartOfADefinitionButNotItsLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pin := func(tool target.Tool) string {
			offer, err := upstream.NewOffer(tool)
			if err != nil {
				t.Fatal(err)
			}
			return offer.Pin
		}
		var members []string
		for i, bound := range rapid.SliceOfN(rapid.Int64(), 1, 6).Draw(t, "bounds") {
			members = append(members, fmt.Sprintf(`"p%d":{"maximum":%d}`, i, bound))
		}
		tool := target.Tool{Name: "write", Description: rapid.String().Draw(t, "description"), InputSchema: []byte("{" + strings.Join(members, ",") + "}")}
		moved := tool
		moved.InputSchema = []byte("{\n" + strings.Join(rapid.Permutation(members).Draw(t, "order"), " ,\n") + "}")
		if pin(moved) != pin(tool) {
			t.Fatal("the layout changed the pin")
		}
		for part, change := range map[string]func(*target.Tool){
			"description": func(c *target.Tool) { c.Description += "\u200b" },
			"title":       func(c *target.Tool) { c.Title = "Write" },
			"output":      func(c *target.Tool) { c.OutputSchema = []byte("{}") },
			"annotations": func(c *target.Tool) { c.Annotations = []byte(`{"readOnlyHint":true}`) },
			"input":       func(c *target.Tool) { c.InputSchema = []byte("{" + strings.Join(members[1:], ",") + "}") },
		} {
			changed := tool
			if change(&changed); pin(changed) == pin(tool) {
				t.Fatalf("a change of the %s kept the pin", part)
			}
		}
	})
}
