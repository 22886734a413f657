package channels_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/wire"
)

const (
	hookSecret    = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
	oldHookSecret = "whsec_ZmVkY2JhOTg3NjU0MzIxMGZlZGNiYTk4NzY1NDMyMTA="
	hookToken     = "receiver-token-77"
)

// A receiver verifies each webhook with the specification's own library.
type receiver struct {
	tray[delivery]
	url string
	// answer, if set, may refuse a delivery by returning true.
	answer   atomic.Pointer[func(http.ResponseWriter, delivery) bool]
	attempts tray[delivery]
}

type delivery struct {
	wire.Webhook
	id, raw string
	request *http.Request
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{tray: tray[delivery]{t: t}, attempts: tray[delivery]{t: t}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		d := delivery{id: request.Header.Get("Webhook-Id"), raw: string(body), request: request}
		for _, secret := range []string{hookSecret, oldHookSecret} {
			if verifier, _ := standard.NewWebhook(secret); verifier.Verify(body, request.Header) != nil {
				t.Errorf("a webhook does not verify with %s", secret)
			}
		}
		if err := json.Unmarshal(body, &d.Webhook, json.RejectUnknownMembers(true)); err != nil {
			t.Error(err)
		}
		r.attempts.add(d)
		if answer := r.answer.Load(); answer == nil || !(*answer)(w, d) {
			r.add(d)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) config(more string) string {
	return fmt.Sprintf("  webhooks:\n    - {id: hook, url: '%s/hook?key=%s', secret: ['%s', '%s'], headers: {X-Key: %[2]s}, %[5]s}",
		r.url, hookToken, hookSecret, oldHookSecret, more)
}

// refuse answers with a status and headers, in pairs. Status 0 accepts again.
func (r *receiver) refuse(status int, headers ...string) {
	r.answer.Store(new(func(w http.ResponseWriter, d delivery) bool {
		if status == 0 {
			return false
		}
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		http.Error(w, fmt.Sprint(d.request.URL, d.request.Header), status)
		return true
	}))
}

func (r *receiver) of(id lifecycle.ID, occasion wire.Occasion) delivery {
	r.t.Helper()
	return r.await("a webhook says "+string(occasion), func(d delivery) bool { return d.Data.ID == id && d.Type == "proposal."+string(occasion) })
}

// story lists what was said of a proposal, as type/status.
func (r *receiver) story(id lifecycle.ID) (told string) {
	for _, d := range r.where(func(d delivery) bool { return d.Data.ID == id }) {
		told += fmt.Sprintf("%s/%s ", d.Type[len("proposal."):], d.Data.Status)
	}
	return told
}
