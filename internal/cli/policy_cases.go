package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/paraph/paraph/pkg/rehearse"
	"github.com/paraph/paraph/pkg/rules"
)

type policyTestCmd struct {
	policyArg
	output
	Tests string `arg:"" optional:"" help:"The file of tests. The default is policy_test.yaml beside the policy."`
}

func (p *policyTestCmd) Run(c *console) error {
	if p.Tests == "" && strings.HasSuffix(p.Policy, "_test.yaml") {
		p.Policy, p.Tests = filepath.Dir(p.Policy), p.Policy
	}
	if p.Tests == "" {
		p.Tests = filepath.Join(filepath.Dir(policyFile(p.Policy)), "policy_test.yaml")
	}
	policy, err := c.readPolicy(p.Policy, nil)
	if err != nil {
		return err
	}
	src, err := c.readYAML("file of tests", p.Tests)
	if err != nil {
		return err
	}
	suite, err := rehearse.ReadSuite(p.Tests, src)
	if err != nil {
		return err
	}
	results, err := suite.Run(policy)
	if err != nil {
		return err
	}
	return p.report(c, results, rehearse.Untried(policy, results))
}

func (p *policyTestCmd) report(c *console, results []rehearse.Result, untried []rules.Row) error {
	report := struct {
		Failed  int               `json:"failed"`
		Results []rehearse.Result `json:"results"`
		Untried []rules.Row       `json:"untried"`
	}{Results: results, Untried: untried}
	for _, result := range results {
		if result.Failures != nil {
			report.Failed++
		}
	}
	err := p.print(c, report, func(w io.Writer) {
		for _, result := range results {
			p.writeResult(w, result)
		}
		for _, row := range untried {
			say(w, "note  no test tries %s (%s:%d)", row.Because, policyFile(p.Policy), row.Line)
		}
		say(w, "%d of %s passed.", len(results)-report.Failed, counted(len(results), "test"))
	})
	if err == nil && report.Failed > 0 {
		return fmt.Errorf("%s failed", counted(report.Failed, "test"))
	}
	return err
}

func (p *policyTestCmd) writeResult(w io.Writer, result rehearse.Result) {
	if result.Failures == nil {
		say(w, "ok    %s", result.Name)
		return
	}
	say(w, "FAIL  %s (%s:%d)", result.Name, p.Tests, result.Line)
	for _, failure := range result.Failures {
		say(w, "      %s", failure)
	}
	for _, row := range stepRows(result.Explanation) {
		say(w, "      %s: %s", row[0], row[1])
	}
}
