// Package load drives approval lifecycles on loopback, and measures the processes that serve them.
package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// mostLifecycles bounds one run, whatever its length.
const mostLifecycles = 300_000

// A Shop is the target. It refuses an order that is not approved, or that it has refunded already.
type Shop struct {
	*httptest.Server
	approved sync.Map
	orders   atomic.Int64
}

// NewShop starts a shop on an address.
func NewShop(address string) (*Shop, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Shop{}
	s.Server = &httptest.Server{Listener: listener, Config: &http.Server{}}
	s.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		order := strings.TrimPrefix(r.URL.Path, "/refunds/")
		_, _ = io.Copy(io.Discard, r.Body) // a cut body fails the lifecycle anyway
		if _, once := s.approved.LoadAndDelete(order); !once {
			http.Error(w, "not approved, or refunded before", http.StatusConflict)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"refunded":%q}`, "paid "+order)
	})
	s.Start()
	return s, nil
}

// NewOrder returns an order number that has not been used.
func (s *Shop) NewOrder() string {
	return fmt.Sprintf("R%d-%d", time.Now().Unix()%1e5, s.orders.Add(1))
}

// Approve lets the shop refund an order once. A lifecycle calls it just before it sends the approval.
func (s *Shop) Approve(order string) { s.approved.Store(order, true) }

// Request returns a proposal of about 600 bytes.
func Request(order string) []byte {
	return fmt.Appendf(nil, `{"kind":"refund","args":{"order":%q,"account":"acct-20417-de","amount_cents":18400,"currency":"EUR",`+
		`"cause":"parcel lost in transit"},"evidence":[`+
		`{"source":"helpdesk/7731","text":"The buyer wrote twice that the parcel never came, and the delivery address matches the one on the account."},`+
		`{"source":"carrier/tracking","text":"The last scan was at the sorting centre nineteen days ago. The carrier has since declared the shipment lost."},`+
		`{"source":"handbook/refunds","text":"A lost shipment is refunded in full once a person agrees."}]}`, order)
}

var client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 1024}}

// Send makes a request and returns the body of a successful answer.
func Send(method, url, key string, body []byte) ([]byte, error) {
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, url, response.Status, answer)
	}
	return answer, err
}

// A Lifecycle proposes a refund of an order, approves it in a second call, and returns the result.
type Lifecycle func(shop *Shop, order string) ([]byte, error)

// A Run is what one closed loop achieved.
type Run struct {
	Lifecycles int
	Elapsed    time.Duration
	Median     time.Duration
}

// Drive has each client run one lifecycle after another for a time.
func Drive(shop *Shop, lifecycle Lifecycle, clients int, length time.Duration) (Run, error) {
	start, took := time.Now(), make([][]time.Duration, clients)
	group, ctx := errgroup.WithContext(context.Background())
	for i := range clients {
		group.Go(func() error {
			for ctx.Err() == nil && time.Since(start) < length && len(took[i]) < mostLifecycles/clients {
				order, began := shop.NewOrder(), time.Now()
				result, err := lifecycle(shop, order)
				if err != nil || !bytes.Contains(result, []byte("paid "+order)) {
					return errors.Join(fmt.Errorf("order %s was not refunded exactly once: %s", order, result), err)
				}
				took[i] = append(took[i], time.Since(began))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Run{}, err
	}
	all := slices.Concat(took...)
	return Run{Lifecycles: len(all), Elapsed: time.Since(start), Median: Median(all)}, nil
}

// Median sorts values and returns the middle one.
func Median[T float64 | time.Duration](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}
