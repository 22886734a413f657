package triage

import (
	"bytes"
	"cmp"
	"io"
	"net/http"

	"golang.org/x/time/rate"

	"github.com/paraph/paraph/pkg/client"
	"github.com/paraph/paraph/pkg/host"
	"github.com/paraph/paraph/pkg/identity"
)

// agentOf returns the client with which triage proposes. The queue does the retrying.
func agentOf(h *host.Host) *client.Client {
	agent := client.New(cmp.Or(h.Config.Triage.URL, h.Config.PublicURL), h.Config.Triage.Key)
	if agent.RetryFor = 0; h.Bus.Alone {
		agent.HTTP.Transport = inProcess{h.API}
	}
	return agent
}

// paceOf keeps just under the agent's rate, since every refusal would be an entry in the audit log.
func paceOf(agent *identity.Caller) *rate.Limiter {
	return rate.NewLimiter(rate.Limit(agent.Limits.Rate)*0.95, max(1, agent.Limits.Rate/2))
}

// inProcess hands requests to this process's own API, key and all. The listener would not do: its certificate is
// for the public name, and it closes before triage stops.
type inProcess struct{ api http.Handler }

func (p inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	a := &answer{header: http.Header{}, status: http.StatusOK}
	p.api.ServeHTTP(a, request.WithContext(request.Context()))
	return &http.Response{StatusCode: a.status, Header: a.header, Body: io.NopCloser(&a.Buffer), Request: request}, nil
}

// An answer is an http.ResponseWriter in memory.
type answer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (a *answer) Header() http.Header    { return a.header }
func (a *answer) WriteHeader(status int) { a.status = status }
