package cli

import (
	"fmt"
	"io"

	"github.com/paraph/paraph/internal/doctor"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/visible"
)

type doctorCmd struct {
	configFlag
	output
	Only []lifecycle.Service `help:"Check for a process that runs only these services." enum:"proposal,policy,inbox,executor,audit,oversight,triage" placeholder:"SERVICE"`
}

func (d *doctorCmd) Run(c *console) error {
	if len(d.Only) == 0 {
		d.Only = lifecycle.Services
	}
	findings, failures := doctor.Examine(c.ctx, d.Config, d.Only), 0
	var rows [][]string
	for _, f := range findings {
		if f.Result == doctor.Failed {
			failures++
		}
		for _, line := range visible.Lines(f.Detail) {
			rows = append(rows, []string{string(f.Result), f.Check, line})
		}
	}
	if err := d.print(c, findings, func(w io.Writer) { table(w, rows) }); err != nil || failures == 0 {
		return err
	}
	return fmt.Errorf("%d of %d checks failed", failures, len(findings))
}
