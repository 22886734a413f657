// Package rest is oversight's HTTP API.
package rest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/oversight/internal/export"
	"github.com/paraph/paraph/services/oversight/internal/figures"
)

var (
	sliceParams = []api.Param{
		{Name: "days", Description: "How many days, up to the last. The default is 30."},
		{Name: "from", Description: "The first day in UTC, such as 2030-01-31, in place of days."},
		{Name: "to", Description: "The last day. The default is today."},
		{Name: "kind", Description: "Only this kind."}, {Name: "role", Description: "Only decisions made in this role."},
		{Name: "approver", Description: "Only this approver, as the report names them."},
	}
	reasonParam = api.Param{Name: "reason", Description: "Only this reason code."}
)

func op(id, route, summary string, params ...api.Param) api.Op {
	return api.Op{ID: id, Route: route, Summary: summary, Params: params, Service: lifecycle.ByOversight, For: identity.Person, Roles: figures.Readers}
}

type door struct {
	*host.Host
	*figures.Reader
}

// Register declares the operations under /v1/oversight.
func Register(h *host.Host, reader *figures.Reader) {
	d := door{h, reader}
	api.Handle(h.API, op("report", "GET /v1/oversight/report", "Report on decisions by kind, role, approver, reason and day", sliceParams...), d.report)
	api.Handle(h.API, op("list_decisions", "GET /v1/oversight/decisions", "List single decisions, the latest first", slices.Concat(sliceParams, []api.Param{
		{Name: "class", Description: "Only decision, override, undo, drill or second_review."}, reasonParam,
		{Name: "limit", Description: "The size of a page: 50, or up to 1,000."}, {Name: "before", Description: "The next of the page before."},
	})...), d.decisions)
	api.Handle(h.API, op("show_decision", "GET /v1/oversight/decisions/{seq}", "Get one decision, with what the agent saw and advised"), d.decision)

	overrides := op("export_overrides", "GET /v1/oversight/overrides", "Export edits, rejections, returns and undos, the latest first",
		slices.Concat(sliceParams, []api.Param{reasonParam, {Name: "format", Description: "jsonl, the default, or csv."}})...)
	overrides.Produces = export.Formats["jsonl"].ContentType
	api.Handle(h.API, overrides, d.overrides)

	resolve := op("resolve_pseudonym", "POST /v1/oversight/approvers/{approver}/resolve", "Say who is behind a pseudonym. The log records who asked")
	resolve.Roles = []lifecycle.Role{lifecycle.Overseer}
	api.Handle(h.API, resolve, func(call *api.Call, _ *api.None) (*wire.Identity, error) {
		return d.Resolve(call.Ctx, call.Caller, call.PathValue("approver"))
	})
}

func (d door) report(call *api.Call, _ *api.None) (*wire.Report, error) {
	q, err := d.Query(call.Ctx, call.URL.Query())
	if err != nil {
		return nil, err
	}
	return d.Report(call.Ctx, q.Slice)
}

func (d door) decisions(call *api.Call, _ *api.None) (*wire.DecisionRecords, error) {
	q, err := d.Query(call.Ctx, call.URL.Query())
	if err != nil {
		return nil, err
	}
	return d.Records(call.Ctx, q)
}

func (d door) decision(call *api.Call, _ *api.None) (*wire.Override, error) {
	return d.Decision(call.Ctx, call.PathValue("seq"))
}

func (d door) overrides(call *api.Call, _ *api.None) (*api.Streamed, error) {
	query := call.URL.Query()
	q, err := d.Query(call.Ctx, query)
	if err != nil {
		return nil, err
	}
	q.Limit = 0
	return &api.Streamed{}, export.Serve(call.Writer, d.Log, strings.ToLower(cmp.Or(query.Get("format"), "jsonl")), d.Overrides(call.Ctx, q))
}
