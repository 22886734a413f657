// Peer is the approval lifecycle as a Restate workflow. It waits on an awakeable, whose id the approver gets from
// this process's memory, so Restate stores no inbox.
//
// Usage: peer SERVICE_ADDRESS INBOX_ADDRESS SHOP_URL
package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"sync"

	restate "github.com/restatedev/sdk-go"
	"github.com/restatedev/sdk-go/server"

	"github.com/paraph/paraph/bench/load"
)

// Refund is the workflow, keyed by order.
type Refund struct {
	shop  string
	slips *sync.Map
}

type request struct {
	Args json.RawMessage `json:"args"`
}

func (r Refund) slip(order string) chan string {
	slip, _ := r.slips.LoadOrStore(order, make(chan string, 1))
	return slip.(chan string)
}

// Run waits for a yes, then calls the shop.
func (r Refund) Run(ctx restate.WorkflowContext, proposed request) (string, error) {
	order, answer := restate.Key(ctx), restate.Awakeable[bool](ctx)
	select {
	case r.slip(order) <- answer.Id():
	default: // a replay
	}
	if yes, err := answer.Result(); !yes {
		return "", err
	}
	return restate.Run(ctx, func(restate.RunContext) (string, error) {
		result, err := load.Send(http.MethodPost, r.shop+"/refunds/"+order, "", proposed.Args)
		return string(result), err
	})
}

func main() {
	refund := Refund{shop: os.Args[3], slips: &sync.Map{}}
	http.HandleFunc("GET /{order}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, <-refund.slip(r.PathValue("order")))
		refund.slips.Delete(r.PathValue("order"))
	})
	go func() { log.Fatal(http.ListenAndServe(os.Args[2], nil)) }()
	log.Fatal(server.NewRestate().WithLogger(slog.DiscardHandler, true).Bind(restate.Reflect(refund)).Start(context.Background(), os.Args[1]))
}
