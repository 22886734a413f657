// Package pages is oversight in the web app: from the whole, to one approver, to one decision.
package pages

import (
	"embed"
	"net/http"
	"net/url"
	"strconv"

	"github.com/a-h/templ"

	"github.com/paraph/paraph/pkg/action"
	"github.com/paraph/paraph/pkg/history"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/web"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/oversight/internal/detect"
	"github.com/paraph/paraph/services/oversight/internal/export"
	"github.com/paraph/paraph/services/oversight/internal/figures"
)

//go:generate go tool templ generate -log-level warn

//go:embed assets
var assets embed.FS

// The paths.
const (
	overviewPath    = string(web.Oversight)
	overridesPath   = overviewPath + "/overrides"
	exportPath      = overviewPath + "/export"
	decisionsPath   = overviewPath + "/decisions"
	approverPath    = overviewPath + "/approver"
	suggestionsPath = overviewPath + "/suggestions"
)

type site struct {
	*host.Host
	reader *figures.Reader
}

// Register serves the pages under /oversight.
func Register(h *host.Host, reader *figures.Reader) error {
	pages, err := web.New(h, lifecycle.ByOversight, assets)
	if err != nil {
		return err
	}
	s := site{h, reader}
	for pattern, handler := range map[string]web.Handler{
		"GET " + overviewPath: s.overview, "GET " + overridesPath: s.overrides, "GET " + exportPath: s.export,
		"GET " + decisionsPath: s.decisions, "GET " + decisionsPath + "/{seq}": s.decision,
		"GET " + approverPath: s.approver, "GET " + suggestionsPath: s.suggestions,
	} {
		pages.Handle(pattern, handler, figures.Readers...)
	}
	pages.Handle("POST "+approverPath, s.approver, lifecycle.Overseer)
	return nil
}

// A view is what a page is drawn from.
type view struct {
	*wire.Report
	path    string
	params  url.Values
	query   history.DecisionQuery
	choices figures.Choices
}

// look reads the filters, and the summary of what they select. days is the period if they name none.
func (s site) look(v *web.Visit, days int) (*view, error) {
	page := &view{path: v.URL.Path, params: v.URL.Query()}
	if page.params.Get("days") == "" && page.params.Get("from") == "" {
		page.params.Set("days", strconv.Itoa(days))
	}
	var err error
	if page.query, err = s.reader.Query(v.Context(), page.params); err != nil {
		return nil, err
	}
	if page.Report, err = s.reader.Summary(v.Context(), page.query.Slice); err != nil {
		return nil, err
	}
	page.choices, err = s.reader.Choices(v.Context())
	return page, err
}

// link returns a page's address with the present period, kind, role and approver, changed by pairs of name and value.
func (p *view) link(path string, changes ...string) string {
	var kept []string
	for _, name := range []string{"days", "from", "to", "kind", "role", "approver"} {
		kept = append(kept, name, p.params.Get(name))
	}
	return web.Address(path, append(kept, changes...)...)
}

func (p *view) linkTo(approver string, kind action.Kind) string {
	return p.link(approverPath, "approver", approver, "kind", string(kind))
}

func decisionLink(seq uint64) string { return decisionsPath + "/" + strconv.FormatUint(seq, 10) }

func render(v *web.Visit, title string, content templ.Component) error {
	return v.Render(web.Page{Title: title, Section: web.Oversight}, content)
}

func (s site) overview(v *web.Visit) error {
	page, err := s.look(v, figures.DefaultDays)
	if err != nil {
		return err
	}
	return render(v, "Oversight", overview(page))
}

func (s site) overrides(v *web.Visit) error {
	const week = 7
	page, err := s.look(v, week)
	if err == nil {
		err = s.reader.Quote(v.Context(), page.query.Slice, page.Report)
	}
	if err != nil {
		return err
	}
	return render(v, "Override review", overrides(page))
}

func (s site) export(v *web.Visit) error {
	q, err := s.reader.Query(v.Context(), v.URL.Query())
	if err != nil {
		return err
	}
	q.Limit = 0
	return export.Serve(v.Writer, s.Log, v.URL.Query().Get("format"), s.reader.Overrides(v.Context(), q))
}

func (s site) suggestions(v *web.Visit) error {
	page, err := s.look(v, figures.DefaultDays)
	if err == nil {
		err = s.reader.Rehearse(v.Context(), page.query.Slice, page.Suggestions)
	}
	if err != nil {
		return err
	}
	return render(v, "What review is worth", suggestions(page))
}

func (s site) decisions(v *web.Visit) error {
	page, err := s.look(v, figures.DefaultDays)
	if err != nil {
		return err
	}
	records, err := s.reader.Records(v.Context(), page.query)
	if err != nil {
		return err
	}
	return render(v, "Decisions", decisions(page, records))
}

func (s site) decision(v *web.Visit) error {
	made, err := s.reader.Decision(v.Context(), v.PathValue("seq"))
	if err != nil {
		return err
	}
	return render(v, made.Title, decision(made))
}

// A profile is one approver's work on one kind.
type profile struct {
	wire.ApproverReport
	latest []wire.DecisionRecord
	// person is set once an overseer has asked, and resolvable says that this reader may.
	person     string
	resolvable bool
}

func (s site) approver(v *web.Visit) error {
	page, err := s.look(v, figures.DefaultDays)
	if err != nil {
		return err
	}
	if page.query.Person == "" || page.query.Kind == "" {
		return problem.New(problem.NotFound, "Choose an approver and a kind on the oversight page.")
	}
	who := profile{resolvable: !s.Config.Oversight.Names && v.Person.Holds(lifecycle.Overseer)}
	if who.ApproverReport, err = s.reader.Approver(v.Context(), page.query.Slice, page.Total); err != nil {
		return err
	}
	latest, err := s.reader.Records(v.Context(), history.DecisionQuery{Slice: page.query.Slice, Class: history.Ordinary, Limit: detect.WindowSize})
	if err != nil {
		return err
	}
	if who.latest = latest.Items; v.Method == http.MethodPost {
		identity, err := s.reader.Resolve(v.Context(), v.Person, who.Approver)
		if err != nil {
			return err
		}
		who.person = identity.Person
	}
	return render(v, who.Approver, approver(page, who))
}
