package cli

import (
	"cmp"
	"io"
	"regexp"
	"strings"

	"github.com/paraph/paraph/pkg/rules"
)

type policyTableCmd struct {
	policyArg
	output
	Markdown bool `help:"Print one Markdown table, for a wiki or a review."`
}

func (p *policyTableCmd) Run(c *console) error {
	policy, err := c.readPolicy(p.Policy, nil)
	if err != nil {
		return err
	}
	kinds := policy.Table()
	if p.Markdown {
		return p.print(c, kinds, func(w io.Writer) { writeMarkdownTable(w, kinds) })
	}
	return p.print(c, kinds, func(w io.Writer) {
		for i, kind := range kinds {
			if i > 0 {
				say(w, "")
			}
			say(w, "%s", strings.TrimSuffix(string(kind.Kind)+": "+kind.Title, ": "))
			var rows [][]string
			for _, row := range kind.Rows {
				rows = append(rows, []string{modeWords[row.Mode], row.Who, conditionOf(row)})
			}
			indented(w, rows)
			for _, note := range kind.Notes {
				say(w, "  %s", note)
			}
		}
	})
}

func conditionOf(row rules.Row) string {
	if row.Because == "" {
		return row.When
	}
	return "if " + row.When + " (" + row.Because + ")"
}

var markdownSign = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$]")

func writeMarkdownTable(w io.Writer, kinds []rules.Summary) {
	say(w, "| Action | When | What happens | Who | Notes |")
	say(w, "|---|---|---|---|---|")
	for _, kind := range kinds {
		name, notes := cmp.Or(kind.Title, string(kind.Kind)), strings.Join(kind.Notes, " ")
		for _, row := range kind.Rows {
			cells := []string{name, conditionOf(row), modeWords[row.Mode], row.Who, notes}
			for i, cell := range cells {
				cells[i] = markdownSign.ReplaceAllString(cell, `\$0`)
			}
			say(w, "| %s |", strings.Join(cells, " | "))
			name, notes = "", ""
		}
	}
}
