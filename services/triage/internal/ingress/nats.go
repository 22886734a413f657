package ingress

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/paraph/paraph/pkg/api"
	"github.com/paraph/paraph/pkg/cloudevent"
	"github.com/paraph/paraph/pkg/lifecycle"
	"github.com/paraph/paraph/pkg/problem"
	"github.com/paraph/paraph/pkg/wire"
)

// Listen answers each request on a source's subject, where no other may publish, as POST /v1/events would.
// Every source has its own subscription, so a flood slows only its sender.
func (in *Ingress) Listen() error {
	for _, source := range in.Config.Sources {
		subscription, err := in.JS.Conn().QueueSubscribeSync(wire.EventSubject+source.ID, string(lifecycle.ByTriage))
		if err == nil {
			err = subscription.SetPendingLimits(4096, 8<<20)
		}
		if err != nil {
			return err
		}
		in.Go("business events on NATS", func(ctx context.Context) error {
			var storing errgroup.Group
			storing.SetLimit(32)
			for ctx.Err() == nil && subscription.IsValid() {
				// What a slow consumer drops is not acknowledged, so its sender repeats it.
				if message, err := subscription.NextMsgWithContext(ctx); err == nil {
					storing.Go(func() error { return in.answer(context.WithoutCancel(ctx), message) })
				}
			}
			_ = storing.Wait() // a sender who got no answer asks again
			return subscription.Unsubscribe()
		})
	}
	return in.JS.Conn().Flush()
}

func (in *Ingress) answer(ctx context.Context, message *nats.Msg) error {
	sender := strings.TrimPrefix(message.Subject, wire.EventSubject)
	var answer any
	e, err := cloudevent.FromNATS(message.Header, message.Data)
	if err == nil {
		answer, err = in.store(ctx, sender, e)
	}
	contentType := "application/json"
	if err != nil {
		err = in.Refused(ctx, api.Refusal{Service: lifecycle.ByTriage, By: sender, Attempt: "send_events"}, err)
		answer, contentType = problem.From(err), "application/problem+json"
	}
	data, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	return message.RespondMsg(&nats.Msg{Header: nats.Header{"Content-Type": {contentType}}, Data: data})
}
