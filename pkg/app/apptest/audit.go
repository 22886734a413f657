package apptest

import (
	"bytes"
	"io"
	"net/http"

	"github.com/paraph/paraph/pkg/auditlog"
	"github.com/paraph/paraph/pkg/auditor"
	"github.com/paraph/paraph/pkg/keys"
)

// Export returns the audit log with every event so far.
func (s *Server) Export() []byte {
	s.t.Helper()
	response, err := s.Client(Admin).Send(s.t.Context(), http.MethodGet, "/v1/audit/export", nil, nil)
	s.Must(err)
	defer response.Body.Close()
	export, err := io.ReadAll(response.Body)
	s.Must(err)
	return export
}

// Trust returns the public keys of the audit log.
func (s *Server) Trust() auditlog.Trust {
	s.t.Helper()
	lineage, err := s.Keys.Lineage(keys.Audit)
	s.Must(err)
	return auditlog.Trust{Keys: lineage}
}

// VerifyLog fails the test unless the log is intact and every call in it had a valid approval.
func (s *Server) VerifyLog() auditor.Counts {
	s.t.Helper()
	_, opinion, err := auditor.VerifyExport(bytes.NewReader(s.Export()), s.Trust(), func(uint64) {})
	s.Must(err)
	if opinion.Unsound > 0 {
		s.t.Fatalf("the audit log has %d findings: %+v", opinion.Unsound, opinion.Findings)
	}
	return opinion.Counts
}
