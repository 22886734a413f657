//go:build conformance

package triage_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/paraph/paraph/pkg/app/apptest"
)

func TestSAPsPublicSampleEventsAreAccepted(t *testing.T) {
	s := open(t, withRules, "")
	// The sample of a created order names order 1.
	s.blocked("1")
	for _, name := range []string{"event-salesorder-created.json", "event-businesspartner-changed.json"} {
		sample, err := os.ReadFile(filepath.Join(os.Getenv("PARAPH_TEST_DATA"), "sap", name))
		s.Must(err)
		for _, label := range []string{"application/json", "application/cloudevents+json"} {
			if status := s.post(http.DefaultClient, "", string(sample), "Authorization", "Bearer "+apptest.Key(mesh), "Content-Type", label); status != http.StatusAccepted {
				t.Errorf("%s as %s: %d", name, label, status)
			}
		}
	}
	s.drain()
	if p := s.expect(pending); p.Title != "Release the credit block on order 1" || s.parked().Total != 0 {
		t.Error(p.Title, s.parked())
	}
}
