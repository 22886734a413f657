// Package rest is the audit service's HTTP API.
package rest

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/auditlog"
	"github.com/paraph/paraph/pkg/identity"
	"github.com/paraph/paraph/pkg/keys"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
	"github.com/paraph/paraph/services/audit/internal/scribe"
)

const (
	maxExports = 4
	// stallTimeout ends an export whose reader has stopped.
	stallTimeout = 2 * time.Minute
	jsonLines    = "application/jsonl"
)

type door struct {
	*scribe.Scribe
	exports chan struct{}
}

// Register declares the operations under /v1/audit. Each answer covers every event acknowledged before the request.
func Register(s *scribe.Scribe) {
	d := door{s, make(chan struct{}, maxExports)}
	op := func(o api.Op, roles ...lifecycle.Role) api.Op {
		o.Service, o.For, o.Roles = lifecycle.ByAudit, identity.Person, roles
		return o
	}
	api.Handle(s.API, op(api.Op{
		ID: "audit_key", Route: "GET /v1/audit/key", Summary: "Get the public keys of the audit log",
	}, lifecycle.Auditor, lifecycle.Operator), d.keys)
	api.Handle(s.API, op(api.Op{
		ID: "audit_checkpoint", Route: "GET /v1/audit/checkpoint", Summary: "Get the latest signed checkpoint",
	}, lifecycle.Auditor, lifecycle.Operator), d.checkpoint)
	api.Handle(s.API, op(api.Op{
		ID: "audit_export", Route: "GET /v1/audit/export", Summary: "Export the log", Produces: jsonLines,
		Description: "Entry n is on line n, and the last line has the signed checkpoint.",
	}, lifecycle.Auditor), d.export)
	api.Handle(s.API, op(api.Op{
		ID: "backup", Route: "GET /v1/audit/backup", Summary: "Take a backup, which is an export of the log", Produces: jsonLines,
	}, lifecycle.Operator), d.export)
	api.Handle(s.API, op(api.Op{
		ID: "audit_search", Route: "GET /v1/audit/search", Summary: "Search proposals, newest first", Params: searchParams,
	}, lifecycle.Auditor), d.search)
	api.Handle(s.API, op(api.Op{
		ID: "audit_receipt", Route: "GET /v1/audit/receipts/{id}", Summary: "Get one proposal's entries, with proofs that they are in the log",
	}, lifecycle.Auditor), d.receipt)
}

func (d door) checkpoint(call *api.Call, _ *api.None) (*wire.Checkpoint, error) {
	export, err := d.upToDate(call)
	if err != nil {
		return nil, err
	}
	c := export.Checkpoint
	return &wire.Checkpoint{Origin: c.Origin, Entries: c.Size, Note: c.Note}, nil
}

func (d door) keys(call *api.Call, _ *api.None) (*wire.AuditKeys, error) {
	export, err := d.upToDate(call)
	if err != nil {
		return nil, err
	}
	lineage, err := d.Keys.Lineage(keys.Audit)
	if err != nil {
		return nil, err
	}
	answer := &wire.AuditKeys{Keys: make([]string, len(lineage))}
	for i, key := range lineage {
		if answer.Keys[i], err = auditlog.FormatKey(export.Checkpoint.Origin, key); err != nil {
			return nil, err
		}
	}
	return answer, nil
}

func (d door) upToDate(call *api.Call) (*auditlog.Export, error) {
	if err := d.CatchUp(call.Ctx); err != nil {
		return nil, err
	}
	export, err := d.Reader.Export(call.Ctx)
	return export, unreadable(err)
}

// unreadable tells the caller what kept the log from being read.
func unreadable(err error) error {
	switch {
	case err == nil:
		return nil
	case auditlog.IsTampering(err):
		return problem.New(problem.Internal, "The stored audit log is not intact: %v.", err)
	case errors.Is(err, auditlog.ErrEmpty):
		return problem.New(problem.Unavailable, "The audit log has no entries yet. Try again once a policy is in force.")
	}
	return errors.Join(problem.New(problem.Unavailable, "Paraph cannot read the audit log now. Try again shortly."), err)
}

func (d door) export(call *api.Call, _ *api.None) (*api.Streamed, error) {
	select {
	case d.exports <- struct{}{}:
		defer func() { <-d.exports }()
	default:
		return nil, problem.New(problem.OverLimit, "%d exports are under way, which is the limit. Try again when one has ended.", maxExports)
	}
	export, err := d.upToDate(call)
	if err != nil {
		return nil, err
	}
	d.Log.InfoContext(call.Ctx, "exporting the audit log", "to", call.Caller.ID, "entries", export.Checkpoint.Size)
	out := &stream{call: call, entries: export.Checkpoint.Size}
	defer out.deadline(time.Time{})
	if err = export.Write(call.Ctx, out); err != nil && out.begun {
		d.Log.WarnContext(call.Ctx, "an export broke off", "to", call.Caller.ID, "error", err)
		panic(http.ErrAbortHandler) // so that the reader sees a failure and not an end
	}
	return &api.Streamed{}, unreadable(err)
}

// A stream sends its headers with its first bytes, so that an earlier failure can still be answered as a problem.
type stream struct {
	call    *api.Call
	entries uint64
	begun   bool
}

func (s *stream) Write(data []byte) (int, error) {
	if !s.begun {
		header := s.call.Writer.Header()
		header.Set("Content-Type", jsonLines)
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set(wire.EntriesHeader, strconv.FormatUint(s.entries, 10))
		s.begun = true
	}
	s.deadline(time.Now().Add(stallTimeout))
	return s.call.Writer.Write(data)
}

func (s *stream) deadline(at time.Time) {
	_ = http.NewResponseController(s.call.Writer).SetWriteDeadline(at) // a closed connection shows in the next write
}
