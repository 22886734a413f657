package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/paraph/paraph/pkg/wire"
)

type substituteCmd struct {
	List listSubstitutesCmd `cmd:"" default:"withargs" help:"List who stands in for whom."`
	Name nameSubstituteCmd  `cmd:"" help:"Let someone use your roles for some days."`
	End  endSubstituteCmd   `cmd:"" help:"End a substitution now."`
}

func (r remote) substitutions(c *console, method, path string, in any) error {
	var list wire.Substitutions
	if err := r.call(c, method, "/v1/substitutes"+path, in, &list); err != nil {
		return err
	}
	return r.print(c, list, func(w io.Writer) {
		if len(list.Items) == 0 {
			say(w, "Nobody stands in.")
		}
		for _, s := range list.Items {
			say(w, "%s stands in for %s from %s until %s.", s.Substitute, s.Person, moment(s.From), moment(s.Until))
		}
	})
}

type listSubstitutesCmd struct{ remote }

func (l *listSubstitutesCmd) Run(c *console) error {
	return l.substitutions(c, http.MethodGet, "", nil)
}

type onSubstitute struct {
	remote
	Substitute string `arg:"" help:"The substitute's id."`
	For        string `help:"The absent person, if that is not you." placeholder:"PERSON"`
}

type nameSubstituteCmd struct {
	onSubstitute
	From  date `help:"The first day. The default is now." placeholder:"YYYY-MM-DD"`
	Until date `required:"" help:"The last day." placeholder:"YYYY-MM-DD"`
}

func (n *nameSubstituteCmd) Run(c *console) error {
	return n.substitutions(c, http.MethodPost, "", wire.Substitution{
		Person: n.For, Substitute: n.Substitute, From: time.Time(n.From), Until: time.Time(n.Until).AddDate(0, 0, 1),
	})
}

type endSubstituteCmd struct{ onSubstitute }

func (e *endSubstituteCmd) Run(c *console) error {
	return e.substitutions(c, http.MethodDelete, "/"+url.PathEscape(e.Substitute)+"?person="+url.QueryEscape(e.For), nil)
}

// A date is the start of a day in the local zone.
type date time.Time

func (d *date) UnmarshalText(text []byte) error {
	day, err := time.ParseInLocation(time.DateOnly, string(text), time.Local)
	if err != nil {
		return fmt.Errorf("%q is not a date such as 2027-01-31", text)
	}
	*d = date(day)
	return nil
}
