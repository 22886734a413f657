package apptest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// A Target stands in for a system that Paraph changes, and records every request but a GET.
type Target struct {
	*httptest.Server

	mu    sync.Mutex
	calls []Call
}

// A Call is one request that reached a Target.
type Call struct{ Method, Path, Body, Operation string }

// NewTarget serves until the test ends. A nil handler answers {"ok":true}.
func NewTarget(t testing.TB, handler http.HandlerFunc) *Target {
	target := &Target{}
	target.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a cut body shows in the call
		r.Body = io.NopCloser(bytes.NewReader(body))
		if r.Method != http.MethodGet {
			target.mu.Lock()
			target.calls = append(target.calls, Call{r.Method, r.URL.RequestURI(), string(body), r.Header.Get("Idempotency-Key")})
			target.mu.Unlock()
		}
		w.Header().Set("Content-Type", "application/json")
		if handler == nil {
			_, _ = io.WriteString(w, `{"ok":true}`)
		} else {
			handler(w, r)
		}
	}))
	t.Cleanup(func() {
		target.CloseClientConnections()
		target.Close()
	})
	return target
}

// Calls returns the calls so far, in order.
func (t *Target) Calls() []Call {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.calls)
}
